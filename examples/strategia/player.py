"""A player's end of the dialogue, whether a person or a bot decides what to say."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

import anetpy
from anetpy import HOST, kit
from anetpy_games.command import explain
from strategia import protocol as p
from strategia.rules import Forbidden, Report

PATIENCE: dict[type, float] = {
    p.Open: math.inf,
    p.Pause: 2 * p.VOTE_SECONDS,
    p.End: 2 * p.VOTE_SECONDS,
}
"""Seconds, for the questions whose answers wait for other players."""


class Seat:
    """Opens a game with `others`, by name, and keeps `report` fresh once it has begun."""

    def __init__(self, session: anetpy.Session, others: list[str]) -> None:
        self.session = session
        self.others = others
        self.report: Report | None = None
        self.is_paused = False
        self.vote: int | None = None
        """The number of a vote that waits for this player."""
        self.result: p.Result | None = None
        self.trouble: str | None = None
        """Why there will be no result."""
        self.has_quit = False
        self._line = p.Line(says=p.FromPlayer, hears=p.ToPlayer)
        self._requests = kit.Requests(session)

    @property
    def is_done(self) -> bool:
        return bool(self.result or self.trouble or self.has_quit)

    @property
    def is_waiting(self) -> bool:
        """Whether a question has yet to be answered."""
        return bool(self._requests.pending)

    def say(self, message: p.FromPlayer) -> p.FromPlayer:
        """Send a message, and return it as sent. A pointless pause or resume is `Forbidden`."""
        if isinstance(message, p.Pause if self.is_paused else p.Resume):
            raise Forbidden(f"the game is {'already' if self.is_paused else 'not'} paused")
        message = self._line.number(message)
        self.has_quit |= isinstance(message, p.Quit)
        if isinstance(message, p.Ballot):
            self.vote = None
        with suppress(anetpy.NotJoined):
            if isinstance(message, p.Question):
                return self._requests.ask(HOST, message, timeout=PATIENCE.get(type(message)))
            self.session.send(HOST, message)
        return message

    def poll(self, timeout: float = 0) -> list[p.Notice | kit.Answered | kit.Unanswered]:
        """Return the kernel's notices, and how this player's questions ended."""
        news: list[p.Notice | kit.Answered | kit.Unanswered] = []
        for event in self._requests.process(self._screen(self.session.poll(timeout))):
            match event:
                case anetpy.Joined():
                    self.say(p.Open(self.others))
                case anetpy.Message(_, p.Notice() as notice):
                    self._note(notice)
                    news.append(notice)
                case kit.Answered(_, _, answer):
                    self._learn(answer)
                    news.append(event)
                case kit.Unanswered():
                    news.append(event)
                case anetpy.SessionLost(reason, detail) if not self.is_done:
                    self.trouble = explain(reason, detail)
        return news

    def _screen(self, events: Iterable[anetpy.Event]) -> Iterator[anetpy.Event]:
        for event in events:
            if not isinstance(event, anetpy.Message) or not self._line.objection(event.data):
                yield event

    def _note(self, notice: p.Notice) -> None:
        match notice:
            case p.NewTurn() | p.Quitted():
                self.say(p.Status())
            case p.Paused(by, vote):
                self.is_paused = True
                self._expect_ballot(by, vote)
            case p.Resumed():
                self.is_paused = False
            case p.EndAsk(by, vote):
                self._expect_ballot(by, vote)
            case p.QuitNow(result):
                self.result = result

    def _expect_ballot(self, by: str | None, vote: int | None) -> None:
        if vote and self.session.me and by != self.session.me.name:
            self.vote = vote

    def _learn(self, answer: kit.Reply) -> None:
        match answer:
            case p.NoOpenAck(reason):
                self.trouble = reason
            case p.OpenAck() | p.MoveAck() | p.WorkAck() | p.BuildAck():
                self.say(p.Status())
            case p.StatusAck(report):
                self.report = report
