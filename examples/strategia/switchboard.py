"""The kernel's end of every line: it screens and numbers messages, and shows them to debuggers.

A debugger sees everything and can speak for anyone, so one gets in only if the kernel allows it.
"""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import structs

import anetpy
from anetpy import Message, Player, kit
from strategia import protocol as p


class Switchboard:
    def __init__(self, session: anetpy.Session, *, debug: bool) -> None:
        self._session = session
        self._requests = kit.Requests(session)
        self._debuggers = kit.Observers(
            session, admit=lambda _: debug or "the kernel was started without --debug"
        )
        self._lines: dict[Player, p.Line] = {}

    def poll(self, timeout: float) -> Iterator[Message | anetpy.PlayerLeft]:
        """Yield the players' messages that are not to be ignored, and their departures."""
        for event in self._debuggers.process(self._session.poll(timeout)):
            match event:
                case anetpy.PlayerJoined(player) if player in self._debuggers:
                    self._lines[player] = p.Line(says=p.Trace, hears=p.Inject)
                case anetpy.PlayerJoined(player):
                    self._lines[player] = p.Line(says=p.ToPlayer, hears=p.FromPlayer)
                case anetpy.PlayerLeft(player):
                    del self._lines[player]
                    yield event
                case Message(sender, data) if sender in self._lines and not isinstance(data, bytes):
                    yield from self._screen(event)

    def tell(self, player: Player, notice: p.Notice) -> None:
        self._send(player, notice, partial(self._session.send, player))

    def answer(self, asked: Message, answer: p.Answer) -> None:
        self._send(asked.sender, answer, partial(self._requests.reply, asked))

    def _send(self, player: Player, message: p.Numbered, by: Callable[..., None]) -> None:
        if player not in self._lines:
            return
        message = self._lines[player].number(message)
        try:
            by(message)
        except anetpy.SendQueueFull:
            self._session.kick(player, "too far behind")
        if isinstance(message, p.ToPlayer):
            self._show(p.Trace(player.name, False, message))

    def _show(self, trace: p.Trace) -> None:
        for debugger in self._debuggers.members:
            self._send(debugger, trace, partial(self._session.send, debugger))

    def _screen(self, event: Message) -> Iterator[Message]:
        sender, message = event.sender, event.data
        objection = self._lines[sender].objection(message)
        if not isinstance(message, p.Inject | p.Trace):
            self._show(p.Trace(sender.name, True, message, objection and f"ignored: {objection}"))
        if objection:
            return
        if isinstance(message, p.Inject):
            yield from self._impersonate(event, message.name, message.message)
        else:
            yield event

    def _impersonate(self, event: Message, name: str, message: p.FromPlayer) -> Iterator[Message]:
        players = (each for each in self._lines if each not in self._debuggers)
        player = next((each for each in players if each.name == name), None)
        self._show(
            p.Trace(name, True, message, "injected" if player else "ignored: no such player")
        )
        if player:
            yield structs.replace(event, sender=player, data=message)
