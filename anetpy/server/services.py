"""Passes each call to its handler, and the outcome back. No exception gets past it.

A handler with slow work is a coroutine that awaits `Hub.wait`. All the rest of it runs on the
packet loop, so handlers need no locks.
"""

import logging
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Raw

from anetpy.errors import Problem, Reason, ServerError
from anetpy.lobby import envelope
from anetpy.lobby.envelope import MALFORMED, NOTHING, Reply, decoder, encode
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.server.clients import Client
    from anetpy.server.hub import Hub

_log = logging.getLogger("anetpy.server")

_MOST_WORKING = 2 * envelope.CALLS_IN_FLIGHT
_decode_asking = decoder(envelope.Asking)


class Services:
    """The handlers, by the name of their request."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self.handlers: dict[str, tuple[type, Callable[[Client, Any], Any]]] = {}

    def take_call(self, client: Client, channel: int, record: bytes) -> None:
        """Start on a client's call."""
        self._hub.counters["calls"] += 1
        try:
            asking = _decode_asking(record)
        except MALFORMED:
            self._hub.clients.drop(client, Reason.PROTOCOL_ERROR, "that was not a call")
            return
        reply = partial(self._reply, client, channel, asking.id)
        try:
            outcome = self._handle(client, asking)
        except Exception as error:
            reply(None, error)
            return
        client.working += isinstance(outcome, Coroutine)
        if isinstance(outcome, Coroutine):
            self.run(outcome, partial(_after_work, client, reply))
        else:
            reply(outcome, None)

    def run(
        self, work: Coroutine[Future[Any], None, Any], end: Callable[[Any, Exception | None], None]
    ) -> None:
        """Take a coroutine as far as it goes, and give `end` its result or its exception."""
        try:
            future = work.send(None)
        except StopIteration as stop:
            end(stop.value, None)
        except Exception as error:
            end(None, error)
        else:
            future.add_done_callback(lambda _: self._hub.soon(partial(self.run, work, end)))

    def _handle(self, client: Client, asking: envelope.Asking) -> Any:
        if asking.name not in self.handlers:
            raise ServerError(Problem.UNSUPPORTED, f"this server does not offer {asking.name}")
        if client.working >= _MOST_WORKING or not client.allowance.take(self._hub.now):
            raise ServerError(Problem.BUSY, "too many calls at once; try again shortly")
        kind, handler = self.handlers[asking.name]
        try:
            request = decoder(kind)(asking.request)
        except MALFORMED as error:
            raise ServerError(Problem.BAD_REQUEST, f"{asking.name}: {error}") from None
        return handler(client, request)

    def _reply(
        self, client: Client, channel: int, id: int, result: Any, error: Exception | None
    ) -> None:
        if error is None:
            reply = Reply(id, Raw(encode(result)))
        elif isinstance(error, ServerError):
            self._hub.counters["refused"] += 1
            reply = Reply(id, NOTHING, error.problem.value, checks.detail(error.detail))
        else:
            self._hub.counters["failed"] += 1
            _log.error("a call failed", exc_info=error)
            reply = Reply(id, NOTHING, Problem.FAILED.value, "the server failed; see its log")
        client.send(channel, envelope.REPLY, encode(reply))


def _after_work(
    client: Client,
    reply: Callable[[Any, Exception | None], None],
    result: Any,
    error: Exception | None,
) -> None:
    client.working -= 1
    reply(result, error)
