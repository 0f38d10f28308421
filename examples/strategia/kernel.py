"""The kernel: it gathers the players, runs one game, and answers every question.

Pausing and ending at a player's wish need everyone's consent. One such vote is open at a time, and
silence counts as no.
"""

from collections.abc import Container
from random import Random

from msgspec import Struct

import anetpy
from anetpy import Message, Player, kit
from strategia import protocol as p
from strategia.rules import MOST_PLAYERS, Board, Forbidden
from strategia.switchboard import Switchboard


class Terms(Struct, frozen=True):
    turns: int = 40
    turn_seconds: float = 8.0
    seed: int | None = None
    debug: bool = False


class _Poll(Struct, frozen=True):
    vote: kit.Vote
    asked: Message
    deadline: float


class _Outside(Container[Player]):
    """Everyone who is not in a collection, whatever it holds by now."""

    def __init__(self, inside: Container[Player]) -> None:
        self._inside = inside

    def __contains__(self, player: object) -> bool:
        return player not in self._inside


class Kernel:
    def __init__(self, session: anetpy.Session, terms: Terms) -> None:
        self.session = session
        self.board: Board | None = None
        self.result: p.Result | None = None
        self.paused: p.Paused | None = None
        self._players: dict[Player, int] = {}
        """The seats of those who are in the game, or wait for it."""
        self._openings: dict[Player, Message] = {}
        self.roster = kit.Roster(session, minimum=2, observers=_Outside(self._players))
        self._terms = terms
        self._switchboard = Switchboard(session, debug=terms.debug)
        self._ticker = kit.Ticker(session, 1 / terms.turn_seconds, catch_up=0)
        self._poll: _Poll | None = None
        self._votes = 0
        self._grace_until = 0.0

    def poll(self, timeout: float = 0) -> None:
        for event in self._switchboard.poll(timeout):
            if self.result:
                continue
            if isinstance(event, Message):
                self._hear(event)
            else:
                self._drop(event.player)
            self._count_votes()
        self._count_votes()
        is_due = self._ticker.due() and self.session.clock >= self._grace_until
        if is_due and self.board and not (self.paused or self.result):
            self._end_turn(self.board)

    # What the kernel does of its own accord.

    def pause(self) -> None:
        self._check_running()
        self.paused = p.Paused()
        self._tell_all(self.paused)

    def resume(self) -> None:
        if not self.paused:
            raise Forbidden("the game is not paused")
        if self._poll and self._poll.vote.topic == "pause":
            raise Forbidden("the players are still deciding whether to pause")
        self.paused = None
        self._give_grace()
        self._tell_all(p.Resumed())

    def stop(self) -> p.Result:
        """End the game, unless it has ended."""
        return self.result or self._finish("stopped")

    def _give_grace(self) -> None:
        """Ticks keep to the clock, so play that starts just before one must not lose its turn."""
        self._grace_until = self.session.clock + self._terms.turn_seconds / 2

    def _end_turn(self, board: Board) -> None:
        board.end_turn()
        if board.is_decided:
            self._finish("decided")
        else:
            self._tell_all(p.NewTurn(board.turn))

    def _finish(self, ending: p.Ending) -> p.Result:
        standings = self.board.standings() if self.board else []
        leaders = [each.name for each in standings if each.score == standings[0].score]
        self.result = p.Result(ending, leaders[0] if len(leaders) == 1 else None, standings)
        self._tell_all(p.QuitNow(self.result))
        return self.result

    # What players ask.

    def _hear(self, event: Message) -> None:
        match event.data:
            case p.Quit():
                self._drop(event.sender)
            case p.Ballot(number, yes):
                self._take_ballot(event.sender, number, yes)
            case question:
                try:
                    answer: p.Answer | None = self._consider(event)
                except Forbidden as refusal:
                    answer = p.REFUSALS[type(question)](str(refusal))
                if answer:
                    self._switchboard.answer(event, answer)

    def _consider(self, asked: Message) -> p.Answer | None:
        """Return the answer, or None if it has to wait for the other players."""
        if isinstance(asked.data, p.Open):
            self._open(asked, asked.data.others)
            return None
        if not self.board or asked.sender not in self._players:
            raise Forbidden("you are not in a game")
        match asked.data:
            case p.Pause():
                self._check_running()
                self.paused = p.Paused(asked.sender.name, self._call_vote("pause", asked))
                self._tell_all(self.paused)
            case p.End():
                self._tell_all(p.EndAsk(asked.sender.name, self._call_vote("end", asked)))
            case p.Resume():
                if self.paused and self.paused.by is None:
                    raise Forbidden("the kernel has paused the game, and only it can resume")
                self.resume()
                return p.ResumeAck()
            case order:
                return self._play(self.board, self._players[asked.sender], order)
        return None

    def _play(self, board: Board, seat: int, order: p.Question) -> p.Answer:
        if isinstance(order, p.Move | p.Work | p.Build) and self.paused:
            raise Forbidden("the game is paused")
        match order:
            case p.Field(place):
                return p.FieldAck(board.scout(seat, place))
            case p.Move(start, end, soldiers):
                return p.MoveAck(board.move(seat, start, end, soldiers))
            case p.Work(jobs):
                board.work(seat, jobs)
                return p.WorkAck()
            case p.Build(place, building):
                board.build(seat, place, building)
                return p.BuildAck()
        return p.StatusAck(board.report(seat))

    def _check_running(self) -> None:
        if not self.board or self.paused:
            raise Forbidden("the game is already paused" if self.board else "no game has begun")

    # Coming and going.

    def _open(self, asked: Message, others: list[str]) -> None:
        name, roster = asked.sender.name, self.roster
        names = tuple(dict.fromkeys([name, *others]))
        if self.board:
            raise Forbidden("a game is in progress")
        if not 2 <= len(names) <= MOST_PLAYERS:
            raise Forbidden(f"name from 1 to {MOST_PLAYERS - 1} others to play with")
        if roster.names and name not in roster.names:
            raise Forbidden(f"others are waiting for a game without {name}")
        if asked.sender in self._players or name in self._seated():
            raise Forbidden(f"{name} is already here")
        roster.names = roster.names or names
        self._players[asked.sender] = roster.names.index(name)
        self._openings[asked.sender] = asked
        if roster.gathered:
            self._begin(list(roster.names))

    def _seated(self) -> list[str]:
        """The names that were given at opening, whatever their players are called by now."""
        return [self.roster.names[seat] for seat in self._players.values()]

    def _begin(self, names: list[str]) -> None:
        self.board = Board(names, self._terms.turns, Random(self._terms.seed))
        self._give_grace()
        while self._openings:
            self._switchboard.answer(self._openings.popitem()[1], p.OpenAck(names))

    def _drop(self, player: Player) -> None:
        if (seat := self._players.pop(player, None)) is None:
            return
        self._openings.pop(player, None)
        if self._poll:
            self._poll.vote.ballots.pop(player.id, None)
        if self.board:
            self.board.fall(seat)
            self._tell_all(p.Quitted(self.roster.names[seat]))
            if not self._players:
                self._finish("abandoned")
        elif not self._players:
            self.roster.names = ()

    # Votes.

    def _call_vote(self, topic: str, asked: Message) -> int:
        if self._poll:
            raise Forbidden(f"the players are still deciding whether to {self._poll.vote.topic}")
        self._votes += 1
        ballots: dict[int, bool | None] = {player.id: None for player in self._players}
        ballots[asked.sender.id] = True
        vote = kit.Vote(self._votes, topic, asked.sender.id, "all", ballots)
        self._poll = _Poll(vote, asked, self.session.clock + p.VOTE_SECONDS)
        return vote.number

    def _take_ballot(self, player: Player, number: int, yes: bool) -> None:
        if self._poll and self._poll.vote.number == number:
            ballots = self._poll.vote.ballots
            if ballots.get(player.id, False) is None:
                ballots[player.id] = yes

    def _count_votes(self) -> None:
        poll = self._poll
        if not poll or self.result:
            return
        if (passed := poll.vote.passed) is None and self.session.clock < poll.deadline:
            return
        self._poll = None
        why_not = "not everyone answered" if passed is None else "not everyone agrees"
        answer: p.Answer
        if poll.vote.topic == "end":
            answer = p.EndAck() if passed else p.NoEndAck(why_not)
            if passed:
                self._finish("agreed")
        else:
            answer = p.PauseAck() if passed else p.NoPauseAck(why_not)
            if not passed:
                self.resume()
        self._switchboard.answer(poll.asked, answer)

    def _tell_all(self, notice: p.Notice) -> None:
        for player in self._players:
            self._switchboard.tell(player, notice)
