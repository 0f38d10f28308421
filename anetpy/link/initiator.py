"""The joining side of a handshake."""

from copy import copy

from anetpy.errors import Reason
from anetpy.link import handshake
from anetpy.link.crypto import KEY, KeyPair
from anetpy.link.handshake import COOKIE_SIZE, ID_SIZE, PASSWORD_DELAY, PasswordExchange, Step
from anetpy.link.keyring import Keyring
from anetpy.link.link import Link
from anetpy.link.noise import Noise
from anetpy.link.owner import Outgoing, Path, Shared
from anetpy.link.wire import TOKEN, VERSION

_RETRY_SECONDS = 0.2
_EXCHANGE_BYTES = 300
_MOST_PROOFS = 3
"""Each FINISH lets a false host test one guess at the password, and it may ask to start again."""
_REFUSALS = {
    Reason.WRONG_VERSION.value: "the host runs another version of anetpy's protocol",
    Reason.WRONG_PASSWORD.value: "the password is not the one that the host set",
    Reason.NOT_HOSTING.value: "that machine is not hosting a game",
}


class Initiator:
    """Repeats each message until it is answered, and gives its link the keys."""

    def __init__(
        self,
        shared: Shared,
        static: KeyPair,
        link: Link,
        path: Path,
        now: float,
        *,
        password: str | None,
        host_key: bytes | None,
        patience: float,
    ) -> None:
        self.link = link
        self._shared = shared
        self._static = static
        self._path = path
        self._password = password
        self._host_key = host_key
        self._patience = patience
        self._give_up_at = now + patience
        self._round_trip = self._began_at = self._send_at = 0.0
        self._restarted = False
        self._proofs = 0
        self._noise: Noise
        self._exchange: PasswordExchange | None = None
        self._knock(now)

    @property
    def is_done(self) -> bool:
        """Whether the link has opened or ended."""
        return self.link.heard or self.link.is_closed

    @property
    def deadline(self) -> float:
        """When `transmit` next has something to do."""
        return min(self._send_at, self._give_up_at)

    def excuse(self, seconds: float) -> None:
        """Don't count time in which this machine did not run."""
        self._give_up_at += seconds

    def receive(self, step: int, body: bytes, now: float) -> None:
        """Take a message that carries this attempt's token. Raises BadMessage."""
        if step == Step.REFUSAL and body and body[0] in _REFUSALS:
            self.link.lifecycle.fail(Reason(body[0]), _REFUSALS[body[0]], now)
        elif step == Step.COOKIE and self._step is Step.KNOCK and len(body) == COOKIE_SIZE:
            self._hello(body, now)
        elif step == Step.REPLY and self._step is Step.HELLO:
            self._finish(body, now)
        elif step == Step.RESTART and self._step is not Step.KNOCK and self._proofs < _MOST_PROOFS:
            self._restarted = True
            self._knock(now)

    def transmit(self, out: Outgoing, now: float) -> None:
        """Send the current message if it is due, or give up."""
        if now >= self._give_up_at:
            self.link.lifecycle.fail(Reason.NO_ANSWER, "nobody answered", now)
        elif now >= self._send_at:
            speed = self._shared.owner.path_capabilities(self._path).bytes_per_second
            copies = 2 if self._tries >= 2 and not speed else 1
            out.append((self._path, [self._message] * copies))
            self._tries += 1
            wait = max(_RETRY_SECONDS, 1.25 * self._round_trip, min(1.0, self._tries / 100))
            self._send_at = now + wait + (_EXCHANGE_BYTES / speed if speed else 0.0)

    def _knock(self, now: float) -> None:
        self.token = self._shared.entropy(TOKEN)
        body = bytes((VERSION, self._password is not None))
        self._begin(Step.KNOCK, body.ljust(COOKIE_SIZE, b"\0"), now)

    def _hello(self, cookie: bytes, now: float) -> None:
        entropy = self._shared.entropy
        if self._password is not None:
            self._exchange = PasswordExchange(self._password, entropy, initiator=True)
        self._noise = Noise(
            self._static,
            KeyPair(entropy(KEY)),
            handshake.prologue(self.token),
            psk=self._exchange is not None,
        )
        message = self._noise.write_first(self._exchange.message if self._exchange else b"")
        self._note_answer(now)
        self._begin(Step.HELLO, cookie + message, now)

    def _finish(self, reply: bytes, now: float) -> None:
        noise = copy(self._noise)
        payload = noise.read_second(reply)
        remote_id = handshake.read_link_id(payload)
        if self._host_key not in (None, noise.remote_static):
            self.link.lifecycle.fail(
                Reason.WRONG_HOST, "another host answered than the one listed", now
            )
            return
        psk = self._exchange.finish(payload[ID_SIZE:]) if self._exchange else b""
        self._proofs += self._exchange is not None
        message = noise.write_third(self.link.id.to_bytes(ID_SIZE), psk)
        sending, receiving = noise.split()
        self._note_answer(now)
        keyring = Keyring(remote_id, noise.remote_static, sending, receiving, self._static)
        self.link.install(keyring, round_trip=self._round_trip)
        self._begin(Step.FINISH, message, now)

    def _note_answer(self, now: float) -> None:
        if self._tries == 1:
            self._round_trip = now - self._began_at
        if not self._restarted:  # Or a host that keeps forgetting us would keep us forever.
            self._give_up_at = now + self._patience

    def _begin(self, step: Step, body: bytes, now: float) -> None:
        self._step = step
        self._message = handshake.wrap(step, self.token, body)
        self._tries = 0
        self._began_at = self._send_at = now + (PASSWORD_DELAY if self._exchange else 0.0)
