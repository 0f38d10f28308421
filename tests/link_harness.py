"""Bare endpoints on virtual time, for what the public API cannot reach or see."""

import heapq
import itertools
import random

from anetpy.driver import Capabilities
from anetpy.link import RELAY, Endpoint

UDP = Capabilities(overhead=28, mesh=True)


class Peer:
    """An endpoint, and an owner that writes down what it is told."""

    def __init__(self, net, address, frozen=None):
        self.net, self.address = net, address
        self.records, self.unreliable, self.events, self.opened = [], [], [], []
        self.running = True
        entropy = random.Random(net.random.random()).randbytes
        if frozen is None:
            self.endpoint = Endpoint(self, entropy=entropy, timeout=15, now=net.now)
        else:
            self.endpoint = Endpoint.thaw(self, frozen, entropy=entropy, now=net.now)
        net.peers[address] = self

    @property
    def link(self):
        (link,) = self.endpoint.links.values()
        return link

    def connect(self, address, password=None, host_key=None):
        return self.endpoint.connect(
            (0, address), self.net.now, password=password, host_key=host_key, patience=5
        )

    def payloads(self, channel=0):
        return [payload for number, _, payload in self.records if number == channel]

    def path_capabilities(self, path):
        return Capabilities(datagram_size=110) if path[0] == RELAY else self.net.capabilities

    def path_busy_until(self, path):
        return 0.0

    def link_wanted(self, link_id, now):
        return None

    def link_opened(self, link, now):
        self.opened.append(link)

    def link_records(self, link, channel, records, now):
        self.records += [(channel, kind, payload) for kind, payload in records]

    def link_unreliable(self, link, records, now):
        self.unreliable += records

    def link_quiet(self, link, quiet, now):
        self.events.append("quiet" if quiet else "heard")

    def link_timed_out(self, link, now):
        self.events.append("timed out")

    def link_closed(self, link, reason, detail, now):
        self.events.append((reason, detail))

    def stray_datagram(self, path, datagram, now):
        self.events.append(datagram)


class Net:
    """Carries datagrams between peers. `tap(source, path, datagram)` returns what gets through."""

    def __init__(self, seed=0, *, loss=0.0, delay=0.02, jitter=0.0, capabilities=UDP):
        self.random = random.Random(seed)
        self.loss, self.delay, self.jitter = loss, delay, jitter
        self.capabilities = capabilities
        self.now = 1000.0
        self.peers = {}
        self.tap = lambda source, path, datagram: [datagram]
        self.log = []
        self._queue = []
        self._order = itertools.count()

    def joined(self, password=None):
        host, guest = Peer(self, "host"), Peer(self, "guest")
        host.endpoint.accepting, host.endpoint.password = True, password
        guest.connect("host", password)
        self.run_until(lambda: host.opened and guest.opened)
        self.run(0.5)
        return host, guest

    def paired(self):
        one, two = Peer(self, "one"), Peer(self, "two")
        for peer, other, ids in ((one, two, (1, 2)), (two, one, (2, 1))):
            key = other.endpoint.public_key
            peer.endpoint.pair(
                local_id=ids[0], remote_id=ids[1], remote_key=key, secret=b"s", now=self.now
            )
        return one, two

    def send(self, source, outgoing):
        for path, datagrams in outgoing:
            assert (
                max(map(len, datagrams)) <= self.peers[source].path_capabilities(path).datagram_size
            )
            self.log += [(source, datagram) for datagram in datagrams]
            for datagram in [d for sent in datagrams for d in self.tap(source, path, sent)]:
                if self.random.random() >= self.loss:
                    time = self.now + self.delay + self.random.random() * self.jitter
                    entry = time, next(self._order), path[1], (path[0], source), datagram
                    heapq.heappush(self._queue, entry)

    def run(self, seconds):
        self._run(lambda: False, self.now + seconds)

    def run_until(self, done, timeout=60):
        assert self._run(done, self.now + timeout), "it never happened"

    def _run(self, done, end):
        hasty = 0
        while True:
            due = []
            while self._queue and self._queue[0][0] <= self.now:
                due.append(heapq.heappop(self._queue))
            running = {name: peer for name, peer in self.peers.items() if peer.running}
            for (address, path), group in itertools.groupby(due, lambda entry: entry[2:4]):
                if address in running:
                    running[address].endpoint.receive(path, [each[4] for each in group], self.now)
            for address, peer in running.items():
                self.send(address, peer.endpoint.transmit(self.now))
                assert peer.endpoint.next_deadline() > self.now
            if done() or self.now >= end:
                return bool(done())
            deadlines = [peer.endpoint.next_deadline() for peer in running.values()]
            then = min(end, *deadlines, self._queue[0][0] if self._queue else end)
            hasty = hasty + 1 if then - self.now < 2e-6 else 0
            assert hasty < 20, "it spins"
            self.now = then
