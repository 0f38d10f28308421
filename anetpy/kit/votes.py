"""Votes, such as to pause or to end a game.

The host opens a vote and fixes who takes part. Ballots are LOCKSTEP messages, so every machine
counts for itself and sees the result at the same point among the game's own LOCKSTEP messages.
One vote is open at a time. A voter who leaves no longer counts, and a change of host fails the
vote, since the new host may have joined after it opened.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from anetpy.errors import InvalidArgument, NotJoined
from anetpy.events import Event, HostChanged, Joined, Message, PlayerLeft
from anetpy.session.handles import ALL, HOST, Delivery, Player

if TYPE_CHECKING:
    from anetpy.node.session import Session

Needs = Literal["all", "majority"]


class VoteProposal(Struct, frozen=True, array_like=True):
    topic: str


class VoteCall(Struct, frozen=True, array_like=True):
    number: int
    topic: str
    proposer: int
    voters: tuple[int, ...]
    needs: Needs


class VoteBallot(Struct, frozen=True, array_like=True):
    number: int
    yes: bool


class VoteExpiry(Struct, frozen=True, array_like=True):
    number: int


MESSAGES = (VoteProposal, VoteCall, VoteBallot, VoteExpiry)


class Vote(Struct):
    """A question before the players, who are named by their ids."""

    number: int
    topic: str
    proposer: int
    needs: Needs
    ballots: dict[int, bool | None]
    """Each voter's answer, or None until it comes. The proposer's is yes."""

    @property
    def passed(self) -> bool | None:
        """The result, or None while it could go either way."""
        answers = list(self.ballots.values())
        needed = max(1, len(answers)) if self.needs == "all" else len(answers) // 2 + 1
        if answers.count(True) >= needed:
            return True
        return False if len(answers) - answers.count(False) < needed else None


class VoteOpened(Event, frozen=True):
    """Someone has proposed something, and the voters may answer."""

    vote: Vote


class VoteClosed(Event, frozen=True):
    """A vote is decided, alike on every machine."""

    vote: Vote
    passed: bool


class Votes:
    """Votes on `topics`, each of which needs "all" or a "majority" of the `voters`."""

    def __init__(
        self,
        session: Session,
        topics: Mapping[str, Needs],
        *,
        voters: Callable[[], Iterable[Player]] | None = None,
        timeout: float = 30.0,
    ) -> None:
        self.open: Vote | None = None
        self._session = session
        self._topics = topics
        self._voters = voters or (lambda: session.players.values())
        self._timeout = timeout
        self._host = HOST.machine
        self._called = 0
        self._is_calling = False
        self._deadline = 0.0

    def propose(self, topic: str, player: Player | None = None) -> None:
        """Ask for a vote. Nothing happens if one is open, or if the player is no voter."""
        if topic not in self._topics:
            raise InvalidArgument(f"{topic!r} is not one of the topics {list(self._topics)}")
        self._send(VoteProposal(topic), player)

    def answer(self, yes: bool, player: Player | None = None) -> None:
        """Vote, once, for a local player: by default the first."""
        if self.open:
            self._send(VoteBallot(self.open.number, yes), player)

    def process(self, events: Iterable[Event]) -> Iterator[Event]:
        """Pass events on, with `VoteOpened` and `VoteClosed` in place of the votes' messages."""
        for event in events:
            if isinstance(event, Message) and isinstance(event.data, MESSAGES):
                if event.delivery is Delivery.LOCKSTEP and event.to is ALL:
                    yield from self._receive(event.sender, event.data)
            else:
                yield event
                yield from self._follow(event)
            if self.open and self.open.passed is not None:
                yield from self._close(self.open.passed)
        self._expire()

    def _follow(self, event: Event) -> Iterator[Event]:
        # `Player.is_host` tells of the present, but a message is judged as of its place in order.
        match event:
            case Joined():
                self._host = (self._session.host_player or HOST).machine
            case HostChanged(player):
                self._host = (player or HOST).machine
                yield from self._close(False)
            case PlayerLeft(player) if self.open:
                self.open.ballots.pop(player.id, None)

    def _receive(self, sender: Player, message: object) -> Iterator[Event]:
        from_host = sender is HOST or sender.machine == self._host
        vote = self.open
        match message:
            case VoteProposal(topic) if self._session.is_host:
                self._call(sender, topic)
            case VoteCall(number, topic, proposer, voters, needs) if from_host and not vote:
                self.open = Vote(number, topic, proposer, needs, dict.fromkeys(voters))
                self.open.ballots[proposer] = True
                self._deadline = self._session.clock + self._timeout
                yield VoteOpened(self.open)
            case VoteBallot(number, yes) if vote and vote.number == number:
                if vote.ballots.get(sender.id, False) is None:
                    vote.ballots[sender.id] = yes
            case VoteExpiry(number) if from_host and vote and vote.number == number:
                yield from self._close(False)

    def _call(self, proposer: Player, topic: str) -> None:
        voters = tuple(voter.id for voter in self._voters())
        if topic in self._topics and proposer.id in voters and not (self.open or self._is_calling):
            self._called += 1
            self._is_calling = True
            self._send(VoteCall(self._called, topic, proposer.id, voters, self._topics[topic]))

    def _expire(self) -> None:
        if self.open and self._session.is_host and self._session.clock >= self._deadline:
            self._deadline += self._timeout
            self._send(VoteExpiry(self.open.number))

    def _close(self, passed: bool) -> Iterator[Event]:
        vote, self.open, self._is_calling = self.open, None, False
        if vote:
            yield VoteClosed(vote, passed)

    def _send(self, message: Struct, sender: Player | None = None) -> None:
        with suppress(NotJoined):
            self._session.send(ALL, message, delivery=Delivery.LOCKSTEP, sender=sender)
