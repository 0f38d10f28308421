"""The hosting side of handshakes.

Until an address has echoed a cookie, nothing is stored for it, and no answer is longer than its
question. After that it gets a place in a bounded table, where the oldest attempt makes way. One
address may leave only so many attempts unfinished, so that it cannot turn the table over alone.
"""

import hmac
import math
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from copy import copy

from anetpy.errors import Reason
from anetpy.link import handshake
from anetpy.link.allowance import Allowance
from anetpy.link.crypto import KEY, KeyPair, derive
from anetpy.link.handshake import COOKIE_SIZE, ID_SIZE, PASSWORD_DELAY, PasswordExchange, Step
from anetpy.link.keyring import Keyring
from anetpy.link.link import Link
from anetpy.link.noise import BadMessage, Noise, WrongPsk
from anetpy.link.owner import RELAY, Outgoing, Path, Shared
from anetpy.link.wire import VERSION

_MAX_ATTEMPTS = 1024
_ATTEMPT_SECONDS = 30.0
_COOKIE_SECONDS = 30.0
_MAX_WAITING = 32
_MAX_WAITING_PER_SOURCE = 4


class _Attempt:
    __slots__ = ("began_at", "link", "link_id", "noise", "path", "psk", "refused", "reply")

    def __init__(self, path: Path, noise: Noise, link_id: int, now: float) -> None:
        self.path = path
        self.noise = noise
        self.link_id = link_id
        self.began_at = now
        self.psk = self.reply = b""
        self.refused = False
        self.link: Link | None = None

    def write_reply(self, token: bytes, password_message: bytes) -> bytes:
        payload = self.link_id.to_bytes(ID_SIZE) + password_message
        return handshake.wrap(Step.REPLY, token, self.noise.write_second(payload))


def _source(path: Path) -> Hashable:
    """Return the machine behind a path, whichever port it uses."""
    remote = path[1]
    return remote[:1] if isinstance(remote, tuple) else remote


class Responder:
    """Answers handshakes, and makes a link for each that finishes."""

    def __init__(
        self,
        shared: Shared,
        static: KeyPair,
        new_id: Callable[[], int],
        new_link: Callable[[int, float], Link | None],
    ) -> None:
        self.accepting = False
        self.password: str | None = None
        self.deadline = math.inf
        """When `transmit` next has something to do."""
        self._shared = shared
        self._static = static
        self._new_id = new_id
        self._new_link = new_link
        self._cookie_secret = shared.entropy(KEY)
        self._attempts: dict[bytes, _Attempt] = {}
        self._password_work: deque[tuple[Hashable, Iterator[Outgoing]]] = deque()
        self._wrong_guesses = Allowance(burst=10, per_second=1)
        self._unfinished = Allowance(burst=_MAX_ATTEMPTS // 2, per_second=50)

    def receive(self, path: Path, step: int, token: bytes, body: bytes, now: float) -> bytes:
        """Return the answer to a message, which may be empty. Raises BadMessage."""
        if step == Step.KNOCK:
            return self._on_knock(path, token, body, now)
        attempt = self._attempts.get(token)
        if attempt is None and step == Step.HELLO:
            return self._on_hello(path, token, body, now)
        if attempt is None or (attempt.path != path and attempt.link is None):
            return handshake.wrap(Step.RESTART, token, b"")
        if step == Step.HELLO:
            return attempt.reply if attempt.path == path else b""
        return self._on_finish(attempt, token, body, now)

    def transmit(self, out: Outgoing, now: float) -> None:
        """Do one step of password work, if any waits, and forget old attempts."""
        self.deadline = math.inf
        if self._password_work:
            self.deadline = now + PASSWORD_DELAY
            replies = next(self._password_work[0][1], None)
            if replies is None or replies:
                self._password_work.popleft()
            out += replies or []
        while self._attempts:
            token = next(iter(self._attempts))
            expiry = self._attempts[token].began_at + _ATTEMPT_SECONDS
            if expiry > now:
                self.deadline = min(self.deadline, expiry)
                break
            del self._attempts[token]

    def _cookie(self, path: Path, token: bytes, now: float) -> bytes:
        subject = repr((path, token, now // _COOKIE_SECONDS)).encode()
        return derive(self._cookie_secret, subject)[:COOKIE_SIZE]

    def _on_knock(self, path: Path, token: bytes, body: bytes, now: float) -> bytes:
        if len(body) < COOKIE_SIZE:
            raise BadMessage
        if body[0] != VERSION:
            return _refusal(token, Reason.WRONG_VERSION)
        if not self.accepting:
            return _refusal(token, Reason.NOT_HOSTING)
        if body[1] != (self.password is not None):
            return _refusal(token, Reason.WRONG_PASSWORD)
        return handshake.wrap(Step.COOKIE, token, self._cookie(path, token, now))

    def _on_hello(self, path: Path, token: bytes, body: bytes, now: float) -> bytes:
        cookies = (self._cookie(path, token, time) for time in (now, now - _COOKIE_SECONDS))
        if not any(hmac.compare_digest(cookie, body[:COOKIE_SIZE]) for cookie in cookies):
            return handshake.wrap(Step.RESTART, token, b"")
        source = _source(path)
        if not self._may_begin(source, now):
            self._shared.stats.drop("too many handshakes")
            return b""
        self._unfinished.charge(source, now)
        ephemeral = KeyPair(self._shared.entropy(KEY))
        prologue = handshake.prologue(token)
        noise = Noise(self._static, ephemeral, prologue, psk=self.password is not None)
        payload = noise.read_first(body[COOKIE_SIZE:])
        attempt = _Attempt(path, noise, self._new_id(), now)
        if self.password is None:
            attempt.reply = attempt.write_reply(token, b"")
        else:
            if not self._password_work:
                self.deadline = now
            steps = self._check_password(attempt, token, self.password, payload)
            self._password_work.append((source, steps))
        self._attempts[token] = attempt
        if len(self._attempts) > _MAX_ATTEMPTS:
            del self._attempts[next(iter(self._attempts))]
        self.deadline = min(self.deadline, now + _ATTEMPT_SECONDS)
        return attempt.reply

    def _may_begin(self, source: Hashable, now: float) -> bool:
        waiting = [other for other, _ in self._password_work]
        return (
            len(waiting) < _MAX_WAITING
            and waiting.count(source) < _MAX_WAITING_PER_SOURCE
            and self._wrong_guesses.permits(source, now)
            and self._unfinished.permits(source, now)
        )

    def _check_password(
        self, attempt: _Attempt, token: bytes, password: str, message: bytes
    ) -> Iterator[Outgoing]:
        """Yield after each slow step, and last of all yield the reply."""
        exchange = PasswordExchange(password, self._shared.entropy, initiator=False)
        yield []
        try:
            attempt.psk = exchange.finish(message)
            reply = attempt.write_reply(token, exchange.message)
        except BadMessage:
            self._shared.stats.drop("bad handshake")
            return
        yield []
        attempt.reply = reply
        yield [(attempt.path, [reply])]

    def _on_finish(self, attempt: _Attempt, token: bytes, body: bytes, now: float) -> bytes:
        if attempt.link is not None:
            attempt.link.ping()
            return b""
        if not self.accepting:
            return _refusal(token, Reason.NOT_HOSTING)
        if attempt.refused:
            return _refusal(token, Reason.WRONG_PASSWORD)
        if not attempt.reply:
            raise BadMessage
        noise, source = copy(attempt.noise), _source(attempt.path)
        if not self._wrong_guesses.permits(source, now):  # Or attempts could be saved up.
            self._shared.stats.drop("too many handshakes")
            return b""
        try:
            remote_id = handshake.read_link_id(noise.read_third(body, attempt.psk))
        except WrongPsk:
            attempt.refused = True
            self._wrong_guesses.charge(source, now)
            return _refusal(token, Reason.WRONG_PASSWORD)
        attempt.link = link = self._new_link(attempt.link_id, now)
        if link is None:
            return handshake.wrap(Step.RESTART, token, b"")
        self._unfinished.refund(source)
        receiving, sending = noise.split()
        keyring = Keyring(remote_id, noise.remote_static, sending, receiving, self._static)
        link.install(keyring, round_trip=min(now - attempt.began_at, 0.5))
        link.paths.trust(attempt.path)
        link.heard, link.heard_directly = True, attempt.path[0] != RELAY
        link.lifecycle.open_after_handshake(now)
        return b""


def _refusal(token: bytes, reason: Reason) -> bytes:
    return handshake.wrap(Step.REFUSAL, token, bytes((reason.value,)))
