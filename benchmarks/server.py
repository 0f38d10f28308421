"""`anet server` on SQLite, held to one core, with its load on the others and all on loopback.

docs/performance.md gives the method.
"""

import gc
import os
import re
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import anetpy
from anetpy.driver import MAX_DATAGRAM, Capabilities
from anetpy.link import Endpoint
from anetpy.lobby.envelope import CALLS_IN_FLIGHT, LABEL, RELAYED
from anetpy.lobby.messages import Enter
from anetpy.node.known_servers import parse
from anetpy.sim import Network
from benchmarks.figures import percentile
from benchmarks.harness import MIB, companion

GAMES, CLIENTS = 1000, 4000
RELAY_CLIENTS, RELAY_OFFERED, RELAY_SECONDS = 200, 24_000, 8
LISTINGS = 1000
GUESSERS = 60
FLOOD_SECONDS = 10
PASSWORD = "correct horse"
GROWTH = (200, 2000)
# The crowd is all at one address.
SETTINGS = """
[server]
max_clients_per_ip = 5000
[accounts]
accounts_per_hour = 1000
"""


class Server:
    """The process, as the kernel accounts for it."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout
        self.address = process.stdout.readline().strip()
        self._proc = Path(f"/proc/{process.pid}")

    def memory(self, field: str = "VmRSS") -> float:
        (kib,) = re.findall(rf"{field}:\s*(\d+)", (self._proc / "status").read_text())
        return int(kib) * 1024 / MIB

    def cpu_seconds(self) -> float:
        user, system = (self._proc / "stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving() -> Iterator[Server]:
    """Start the server on one core, and keep this process and its companions off that one."""
    cores = os.sched_getaffinity(0)
    with TemporaryDirectory() as folder, patch.dict(os.environ, XDG_DATA_HOME=folder):
        Path(folder, "server.ini").write_text(SETTINGS)
        options = "--at udp://127.0.0.1:0 --db server.db --settings server.ini"
        os.sched_setaffinity(0, {min(cores)})
        with subprocess.Popen(
            [sys.executable, "-m", "anetpy.cli", "server", *options.split()],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process:
            os.sched_setaffinity(0, cores - {min(cores)} or cores)
            try:
                yield Server(process)
            finally:
                process.terminate()
                os.sched_setaffinity(0, cores)


def host_at(ip: str, server: str, name: str, *, listed: bool = True) -> anetpy.Session:
    at = f"udp://{ip}:0"
    return anetpy.host(name, game="bench", player="Host", at=at, server=server, listed=listed)


# The loads, each in a process of its own.


def crowd(pipe: Connection, address: str) -> None:
    """Connect, say so, and on request tell how many have lost the server since."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    everyone: list[Any] = []
    lost, swept = 0, time.monotonic()

    def sweep(some: list[Any]) -> int:
        return sum(isinstance(event, anetpy.ServerLost) for each in some for event in each.poll())

    while len(everyone) < CLIENTS:
        is_hosts = len(everyone) < GAMES
        batch: list[Any] = [
            host_at("127.0.0.1", address, f"Game {n}") if is_hosts else anetpy.connect(address)
            for n in range(len(everyone), len(everyone) + 50)
        ]
        while not all(each.code if is_hosts else each.is_connected for each in batch):
            lost += sweep(batch)
        everyone += batch
        if time.monotonic() > swept + 0.3:
            lost, swept = lost + sweep(everyone), time.monotonic()
    gc.freeze()  # Or collecting 4,000 machines' objects stops them all at once.
    pipe.send(None)
    while True:
        # A slice at a time, since real clients do not all speak in the same moment.
        for start in range(0, CLIENTS, 20):
            lost += sweep(everyone[start : start + 20])
            if pipe.poll(0.004):
                pipe.send(pipe.recv() or lost)


def relay_load(pipe: Connection, address: str) -> None:
    """Pass datagrams within pairs, with no session on top, and tell how many came a second."""
    clients = [anetpy.connect(address) for _ in range(RELAY_CLIENTS)]
    arrived: list[Any] = []
    for number, client in enumerate(clients):
        client.call(Enter((number // 2).to_bytes(32))).result()
        client._uplink.relay.take = arrived.extend  # type: ignore[assignment,method-assign]
    labels = [client._node.core.endpoint.public_key[:LABEL] for client in clients]
    senders: list[Any] = [
        (each._node.core.endpoint, each._node.drivers[0], each._uplink.link, labels[number ^ 1])
        for number, each in enumerate(clients)
    ]
    pipe.send(None)
    started, payload = time.monotonic(), bytes(100)
    for turn in range(RELAY_OFFERED * RELAY_SECONDS // RELAY_CLIENTS):
        time.sleep(max(0, started + turn * RELAY_CLIENTS / RELAY_OFFERED - time.monotonic()))
        # Below the node, since one core must keep up with the server for all of them.
        for number, (endpoint, driver, link, label) in enumerate(senders):
            now = time.perf_counter()
            for remote, datagrams in () if (turn + number) % 6 else driver.receive(now):
                endpoint.receive((0, remote), datagrams, now)
            link.send_unreliable(RELAYED, label + payload)
            for (_, remote), datagrams in endpoint.transmit(now):
                driver.send(remote, datagrams, now)
    for client in clients:
        client.poll()
    pipe.send((len(arrived), time.monotonic() - started))


class Quitter:
    """The owner of an endpoint that gets no further than the cookie."""

    def path_capabilities(self, _path: object) -> Capabilities:
        return Capabilities(datagram_size=MAX_DATAGRAM)

    def path_busy_until(self, _path: object) -> float:
        return 0.0


def handshake_flood(pipe: Connection, address: str) -> None:
    """Leave handshakes unfinished, and on request tell how many."""
    port, owner = int(parse(address).url.rpartition(":")[2]), Quitter()
    for number in count():
        endpoint = Endpoint(owner, entropy=os.urandom, timeout=15, now=0)  # type: ignore[arg-type]
        endpoint.connect((0, "server"), 0, password=None, host_key=None, patience=5)
        with socket.socket(type=socket.SOCK_DGRAM) as line, suppress(TimeoutError):
            line.bind((f"127.0.2.{number % 250 + 1}", 0))
            line.settimeout(0.01)
            for is_first in (True, False):
                for _, datagrams in endpoint.transmit(0):
                    line.sendto(datagrams[0], ("127.0.0.1", port))
                if is_first:
                    endpoint.receive((0, "server"), [line.recv(2048)], 0)
        if pipe.poll():
            pipe.send(pipe.recv() or number)


def login_flood(pipe: Connection, address: str) -> None:
    """Keep guessing wrongly from each address, and on request tell how many were refused."""
    guessers = [host_at(f"127.0.1.{n + 1}", address, "", listed=False) for n in range(GUESSERS)]
    calls: list[list[Any]] = [[] for _ in guessers]
    refused = 0
    while True:
        for number, session in enumerate(guessers):
            assert session.server
            session.poll()
            waiting = [call for call in calls[number] if not call.done]
            refused += len(calls[number]) - len(waiting)
            if len(waiting) < CALLS_IN_FLIGHT:
                waiting.append(session.server.log_in(f"Player {number}", "a wrong guess"))
            calls[number] = waiting
        if pipe.poll(0.02):
            pipe.send(pipe.recv() or refused)


# The measures.


def ask(pipe: Connection) -> Any:
    pipe.send(None)
    return pipe.recv()


def seconds_taken(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def report(figure: str, target: str, is_met: bool) -> None:
    print(f"{figure:<66} {target:<24} {'met' if is_met else 'MISSED'}")


def measure_listings(server: Server) -> None:
    with anetpy.connect(server.address) as client:
        games, times = client.list_sessions("bench").result().total, []
        assert client.info
        held, memory = client.info.users - 1, server.memory()
        for _ in range(LISTINGS):
            times.append(seconds_taken(lambda: client.list_sessions("bench").result()))
            client.poll(0.01)
    is_met = held >= CLIENTS and games >= GAMES and memory < 300
    report(f"Held: {held:,} clients and {games:,} games in {memory:.0f} MiB", "< 300 MiB", is_met)
    median, worst = (percentile(sorted(times), each) * 1000 for each in (50, 99))
    report(f"Listing: {median:.1f} ms at p50, {worst:.1f} ms at p99", "p99 < 50 ms", worst < 50)


def measure_relay(server: Server) -> None:
    with companion(relay_load, server.address) as pipe:
        pipe.recv()
        before = server.cpu_seconds()
        arrived, seconds = pipe.recv()
        cpu_seconds = server.cpu_seconds() - before
    for unit, span in (("second", seconds), ("second of the server's CPU", cpu_seconds)):
        rate = arrived / span
        report(f"Relayed: {rate:,.0f} datagrams a {unit}", "≥ 20,000", rate >= 20_000)


def measure_flood(server: Server, what: str, flood: Callable[[Connection, str], None]) -> None:
    def play(number: int) -> None:
        with host_at(f"127.0.3.{number}", server.address, "", listed=False) as session:
            assert session.server
            session.server.log_in("Real", PASSWORD).result()

    with companion(flood, server.address) as pipe:
        memory, times = [server.memory()], []
        ask(pipe)
        for step in range(1, 11):
            time.sleep(FLOOD_SECONDS / 10)
            times.append(seconds_taken(partial(play, step)))
            memory.append(server.memory())
        print(f"A flood of {ask(pipe):,} {what}:")
    # The queues and the hashes' memory fill at once. What matters is that nothing follows.
    before, early, late = memory[0], max(memory[:6]), max(memory[6:])
    sizes = f"  {before:.0f} MiB before, {early:.0f} in its first half, {late:.0f} in its second"
    report(sizes, "halves within 2 MiB", late - early <= 2)
    report(f"  a real player was in within {max(times):.2f} s", "< 3 s", max(times) < 3)


def listing_work(games: int) -> float:
    """Return a cluster's CPU time to list games, keep them 5 s, and give them out in every way."""
    net, spent = Network(delay=0.01), [0.0]

    def timed(service: Callable[[], None]) -> None:
        started = time.thread_time()
        service()
        spent[0] += time.thread_time() - started

    first = net.server()
    for each in (first, net.server(beside=first)):
        each.hub.service = partial(timed, each.hub.service)  # type: ignore[method-assign]
    watchers = [net.browse("bench", server=first.address) for _ in range(10)]
    for number in range(games):
        net.host(f"Game {number}", game="bench", player="Host", server=first.address)
        net.run(2 / games)
    net.run(5)
    assert len(net.discover("bench", server=first.address)) == len(watchers[0].sessions) == games
    for _ in range(10):
        net.join(anetpy.ANY, game="bench", player="Guest", server=first.address).wait_joined()
    return spent[0]


def measure_growth() -> None:
    gc.disable()  # The objects that it would go through are the simulated clients'.
    few, many = map(listing_work, GROWTH)
    gc.enable()
    figure = f"Growth: {GROWTH[1]:,} games cost {many / few:.1f} × the work of {GROWTH[0]}"
    report(figure, "≤ 10 ×", many <= 10 * few)


def run() -> None:
    with ExitStack() as stack:
        server = stack.enter_context(serving())
        with anetpy.connect(server.address) as client:
            for name in ("Real", *(f"Player {number}" for number in range(GUESSERS))):
                client.create_account(name, PASSWORD).result()
        people = stack.enter_context(companion(crowd, server.address))
        people.recv()
        measure_listings(server)
        measure_relay(server)
        measure_flood(server, "unfinished handshakes", handshake_flood)
        measure_flood(server, "bad logins", login_flood)
        peak, lost = server.memory("VmHWM"), ask(people)
        figure = f"Throughout: at most {peak:.0f} MiB, and {lost} of the crowd lost the server"
        report(figure, "< 300 MiB, and none", peak < 300 and not lost)
    measure_growth()


if __name__ == "__main__":
    run()
