"""Bare endpoints on virtual time, for what the public API cannot reach or see."""

import heapq
import itertools
import random

from anetpy.driver import Capabilities
from anetpy.link import RELAY, Endpoint

UDP = Capabilities(overhead=28, mesh=True)


class Peer:
    """An endpoint, and an owner that writes down what it is told."""

    def __init__(self, net, address):
        self.net, self.address = net, address
        self.records, self.unreliable, self.events = [], [], []
        self.running = True
        entropy = random.Random(net.random.random()).randbytes
        self.endpoint = Endpoint(self, entropy=entropy, timeout=15, now=net.now)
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
        pass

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
        end, hasty = self.now + seconds, 0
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
            if self.now >= end:
                return
            deadlines = [peer.endpoint.next_deadline() for peer in running.values()]
            then = min(end, *deadlines, self._queue[0][0] if self._queue else end)
            hasty = hasty + 1 if then - self.now < 2e-6 else 0
            assert hasty < 20, "it spins"
            self.now = then
