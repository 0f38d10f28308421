"""All the links of one machine: sorts datagrams to them, and visits those that have work."""

from collections.abc import Mapping
from heapq import heappop, heappush
from itertools import count
from math import inf

from anetpy import limits
from anetpy.link import handshake
from anetpy.link.crypto import KEY, KeyPair, hkdf
from anetpy.link.frozen import FrozenEndpoint, freeze_link, thaw_link
from anetpy.link.handshake import Step
from anetpy.link.initiator import Initiator
from anetpy.link.keyring import Keyring
from anetpy.link.lifecycle import State
from anetpy.link.link import Link
from anetpy.link.noise import BadMessage
from anetpy.link.owner import Entropy, Outgoing, Owner, Path, Shared
from anetpy.link.responder import Responder
from anetpy.link.runs import runs
from anetpy.link.tapping import Tap
from anetpy.link.wire import (
    FIRST_MARKER,
    HANDSHAKE,
    HEADER,
    LINK_IDS,
    PACKET_OVERHEAD,
    PAIR_IDS,
    PART,
    PART_HEAD,
    RESET,
    SIGNAL,
    STRAY,
)

_MAX_ANSWERS = 4096
_SOON = 1e-6
_number = int.from_bytes


class Endpoint:
    """Is handed datagrams and the time, and hands back datagrams and its next deadline."""

    def __init__(
        self,
        owner: Owner,
        *,
        entropy: Entropy,
        timeout: float,
        now: float,
        private_key: bytes | None = None,
        tap: Tap | None = None,
    ) -> None:
        self._shared = Shared(owner, entropy, tap)
        self.stats = self._shared.stats
        self.links: Mapping[int, Link] = self._shared.links
        """The links that have not ended, by id."""
        self._timeout = timeout
        self._now = now
        self._known: dict[int, Link] = {}
        """Those, and the ones that ended lately."""
        self._timers: list[tuple[float, int, Link]] = []
        self._tiebreak = count()
        self._deadline = inf
        self._initiators: list[Initiator] = []
        self._answers: Outgoing = []
        self._resets: dict[int, tuple[Path, int]] = {}
        """By the peer's link id, so that a flood of them costs one pass over the links."""
        self._paired: set[int] = set()
        self._was_thawed = False
        self._pausing = False
        self._static = KeyPair(private_key or entropy(KEY))
        self.public_key = self._static.public
        self._responder = Responder(self._shared, self._static, self._new_id, self._accept)

    @property
    def accepting(self) -> bool:
        """Whether handshakes are accepted."""
        return self._responder.accepting

    @accepting.setter
    def accepting(self, accepting: bool) -> None:
        self._responder.accepting = accepting

    @property
    def password(self) -> str | None:
        """What those who shake hands with us must know."""
        return self._responder.password

    @password.setter
    def password(self, password: str | None) -> None:
        self._responder.password = password

    @property
    def queued(self) -> int:
        """Reliable bytes held for sending, over all links."""
        return self._shared.queued

    def connect(
        self,
        path: Path,
        now: float,
        *,
        password: str | None,
        host_key: bytes | None,
        patience: float,
    ) -> Link:
        """Start a handshake, which fails after `patience` seconds without progress."""
        link = self._known_link(Link(self._shared, self._new_id(), self._timeout, now))
        link.liveness.eager = True
        link.paths.trust(path)
        self._deadline = -inf
        self._initiators.append(
            Initiator(
                self._shared,
                self._static,
                link,
                path,
                now,
                password=password,
                host_key=host_key,
                patience=patience,
            )
        )
        return link

    def pair(
        self, *, local_id: int, remote_id: int, remote_key: bytes, secret: bytes, now: float
    ) -> Link:
        """Make a link, without a handshake, to a machine whose static key is vouched for.

        Raises ValueError if the key is malformed, or if this pair was made before: its keys would
        be the same, and its packet numbers would start again.
        """
        if remote_id in self._paired or remote_key == self.public_key:
            raise ValueError(f"machine {remote_id} cannot be paired with")
        low, high = sorted([self.public_key, remote_key])
        ids = sorted([local_id, remote_id])
        material = self._static.agree(remote_key) + low + high + repr(ids).encode()
        secrets = hkdf(secret, material, 2)
        sending, receiving = secrets if low == self.public_key else secrets[::-1]
        keyring = Keyring(local_id, remote_key, sending, receiving, self._static)
        if self._was_thawed:
            keyring.renew(KeyPair(self._shared.entropy(KEY)))
        self._paired.add(remote_id)
        link = self._known_link(Link(self._shared, remote_id, None, now))
        link.install(keyring, round_trip=0.0)
        link.lifecycle.open()
        if self._pausing:
            link.signals.request_hold(int(limits.PAUSE_SECONDS))
        return link

    def unpair(self, remote_id: int) -> None:
        """Forget a machine that the owner will never ask to pair with again."""
        self._paired.discard(remote_id)

    def ended_link(self, now: float) -> Link:
        """Return a link that is over, to stand for one that ended before a freeze."""
        link = Link(self._shared, self._new_id(), None, now)
        link.abort()
        return link

    def receive(self, path: Path, datagrams: list[bytes], now: float) -> None:
        """Take datagrams that came in a row by one path. Never raises, whatever they hold."""
        stats = self.stats
        stats.datagrams_received += len(datagrams)
        if len(datagrams) == 1:
            stats.bytes_received += len(datagrams[0])
            self._receive_run(path, datagrams, now)
        else:
            stats.bytes_received += sum(map(len, datagrams))
            for run in runs(datagrams):
                self._receive_run(path, run, now)
        if self._shared.buffered > limits.SESSION_BUDGET:
            greediest = max(self._known.values(), key=lambda link: link.buffered)
            greediest.lifecycle.reject("too much is half received, over all links", now)

    def transmit(self, now: float) -> Outgoing:
        """Run the timers that are due, and return the datagrams to send."""
        self._now = now
        out: Outgoing = []
        if now >= self._deadline:
            self._run_timers(out, now)
        awake = self._shared.awake
        while awake:
            link = awake.popitem()[0]
            wake_at = link.transmit(out, now)
            if wake_at < link.wake_at:
                self._set_timer(link, wake_at, now)
            elif link.is_closed and link.lifecycle.state is State.FORGOTTEN:
                link.wake_at = inf
                self._known.pop(link.id, None)
        if out:
            self.stats.count_sent(out)
        return out

    def next_deadline(self) -> float:
        """Return when `transmit` must next be called, even if nothing arrives."""
        return self._now if self._shared.awake or self._deadline < self._now else self._deadline

    def excuse(self, seconds: float, now: float) -> None:
        """This machine did not run for that long: hold it against no peer."""
        for initiator in self._initiators:
            initiator.excuse(seconds)
        for link in self.links.values():
            link.liveness.excuse(seconds, now)

    def stall_heartbeats(self, now: float) -> Outgoing:
        """Return datagrams that ask every peer to wait a few seconds more for a stalled game."""
        links = [] if self._pausing else self._active()
        out = [(link.path, [link.signals.heartbeat()]) for link in links if link.path]
        self.stats.count_sent(out)
        return out

    def pause(self, now: float) -> None:
        """Before a freeze: ask every peer to wait for `limits.PAUSE_SECONDS`."""
        self._pausing = True
        for link in self._active():
            link.signals.request_hold(int(limits.PAUSE_SECONDS))

    @property
    def pause_acknowledged(self) -> bool:
        """Whether every peer that can be expected to has heard `pause`."""
        return all(link.signals.is_settled for link in self._active() if link.is_open)

    def unpause(self, now: float) -> None:
        """Tell every peer that there will be no freeze after all."""
        self._pausing = False
        for link in self._active():
            link.signals.request_hold(0)

    def rule_out_freezing(self) -> None:
        """Before leaving: tell peers that freeze not to take our later silence for a freeze."""
        self._shared.is_leaving = True

    def freeze(self) -> FrozenEndpoint:
        """Return the keys and the open links. After a thaw, this endpoint must not be used."""
        return FrozenEndpoint(
            private_key=self._static.private,
            accepting=self.accepting,
            password=self.password,
            timeout=self._timeout,
            paired=sorted(self._paired),
            links=[freeze_link(link, self._now) for link in self.links.values() if link.is_open],
        )

    @classmethod
    def thaw(
        cls,
        owner: Owner,
        frozen: FrozenEndpoint,
        *,
        entropy: Entropy,
        now: float,
        tap: Tap | None = None,
    ) -> Endpoint:
        """Carry on from `freeze`, perhaps in another process and at another address."""
        endpoint = cls(
            owner,
            entropy=entropy,
            timeout=frozen.timeout,
            now=now,
            private_key=frozen.private_key,
            tap=tap,
        )
        endpoint.accepting, endpoint.password = frozen.accepting, frozen.password
        endpoint._paired = set(frozen.paired)
        endpoint._was_thawed = True
        for link in frozen.links:
            endpoint._known_link(thaw_link(endpoint._shared, link, now))
        return endpoint

    def _active(self) -> list[Link]:
        return [link for link in self.links.values() if link.lifecycle.is_active]

    def _new_id(self) -> int:
        while True:
            link_id = int.from_bytes(self._shared.entropy(3))
            if PAIR_IDS <= link_id < LINK_IDS and link_id not in self._known:
                return link_id

    def _known_link(self, link: Link) -> Link:
        self._known[link.id] = link
        return link

    def _accept(self, link_id: int, now: float) -> Link | None:
        if link_id in self._known:
            return None
        return self._known_link(Link(self._shared, link_id, self._timeout, now))

    def _answer(self, path: Path, datagram: bytes) -> None:
        if datagram and len(self._answers) < _MAX_ANSWERS:
            self._answers.append((path, [datagram]))
            self._deadline = -inf

    def _receive_run(self, path: Path, run: list[bytes], now: float) -> None:
        first = run[0]
        if len(first) > PACKET_OVERHEAD and first[0] < FIRST_MARKER:
            link = self._known.get(_number(first[:3]))
            if link is not None and (link.receive(path, run, now) or len(run) == 1):
                return
        elif len(first) > PART_HEAD and first[0] == PART:
            link = self._known.get(_number(first[1:4]))
            if link is not None:
                link.receive_parts(path, run, now)
                return
        if len(run) == 1:
            self._receive_other(path, first, now)
        else:
            for datagram in run:
                self._receive_run(path, [datagram], now)

    def _receive_other(self, path: Path, datagram: bytes, now: float) -> None:
        marker = datagram[0] if datagram else 0
        if marker < FIRST_MARKER and len(datagram) > PACKET_OVERHEAD:
            link_id = _number(datagram[:3])
            if link := self._wanted(link_id, now):
                link.receive(path, [datagram], now)
            elif link_id >= PAIR_IDS:
                self._answer(path, RESET.to_bytes() + datagram[:HEADER])
        elif marker == STRAY:
            self._shared.owner.stray_datagram(path, datagram, now)
        elif marker == HANDSHAKE:
            self._receive_handshake(path, datagram, now)
        elif marker == SIGNAL and len(datagram) > PACKET_OVERHEAD:
            self._receive_signal(path, datagram, now)
        elif marker == RESET and len(datagram) == 1 + HEADER:
            if len(self._resets) < _MAX_ANSWERS:
                self._resets[_number(datagram[1:4])] = path, _number(datagram[4:])
                self._deadline = -inf
        else:
            self.stats.drop("malformed")

    def _wanted(self, link_id: int, now: float) -> Link | None:
        link = None
        if link_id < PAIR_IDS and link_id not in self._paired:
            link = self._shared.owner.link_wanted(link_id, now)
        if link is None:
            self.stats.drop("unknown link")
        return link

    def _receive_signal(self, path: Path, datagram: bytes, now: float) -> None:
        link_id = _number(datagram[1:4])
        link = self._known.get(link_id) or self._wanted(link_id, now)
        if link is not None and link.lifecycle.is_active:
            link.signals.receive(path, datagram, now)

    def _receive_handshake(self, path: Path, datagram: bytes, now: float) -> None:
        message = handshake.unwrap(datagram)
        self._deadline = -inf
        try:
            if message is None:
                raise BadMessage
            step, token, body = message
            for initiator in self._initiators:
                if initiator.token == token and not initiator.is_done:
                    initiator.receive(step, body, now)
                    return
            if step in (Step.KNOCK, Step.HELLO, Step.FINISH) and not self._pausing:
                self._answer(path, self._responder.receive(path, step, token, body, now))
        except BadMessage:
            self.stats.drop("bad handshake")

    def _set_timer(self, link: Link, time: float, now: float) -> None:
        link.wake_at = time = time if time > now else now + _SOON
        heappush(self._timers, (time, next(self._tiebreak), link))
        if time < self._deadline:
            self._deadline = time

    def _run_timers(self, out: Outgoing, now: float) -> None:
        """A link's timer only ever moves earlier; the entry that it leaves behind is skipped."""
        timers, awake = self._timers, self._shared.awake
        while timers and (timers[0][0] <= now or timers[0][0] != timers[0][2].wake_at):
            time, _, link = heappop(timers)
            if time == link.wake_at:
                link.wake_at = inf
                awake[link] = None
        for link in self._active() if self._resets else ():
            if reset := self._resets.get(link.signals.keyring.remote_id):
                link.liveness.on_reset(*reset, now)
        self._resets.clear()
        out += self._answers
        self._answers.clear()
        for initiator in list(self._initiators):
            if not initiator.is_done:
                initiator.transmit(out, now)
        self._initiators = [each for each in self._initiators if not each.is_done]
        if now >= self._responder.deadline:
            self._responder.transmit(out, now)
        handshakes = [self._responder.deadline, *(each.deadline for each in self._initiators)]
        self._deadline = min(timers[0][0] if timers else inf, *handshakes)
