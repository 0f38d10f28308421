"""`anet server` on SQLite, held to one core, with its load on the others and all on loopback.

The crowd is 1,000 hosted sessions and 3,000 connections, each with its own socket, and stays
throughout. A listing is a page of 100, asked for 100 times a second, one at a time. The relay is
offered 24,000 datagrams of 100 bytes a second by 200 more clients, each datagram in a UDP packet of
its own, and those that reach the other client are counted. One flood starts handshakes, answers the
cookie and never finishes. The other guesses at 60 accounts' passwords from 60 addresses. In each, a
real player connects and logs in ten times. Memory is the resident size.
"""

import os
import re
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anetpy
from anetpy.driver import MAX_DATAGRAM, Capabilities
from anetpy.link import Endpoint
from anetpy.lobby.envelope import LABEL, RELAYED
from anetpy.lobby.messages import Enter
from anetpy.node.known_servers import parse
from benchmarks.figures import percentile
from benchmarks.harness import MIB, companion

GAMES, CLIENTS = 1000, 4000
RELAY_CLIENTS, RELAY_OFFERED, RELAY_SECONDS = 200, 24_000, 8
LISTINGS = 1000
GUESSERS = 60
FLOOD_SECONDS = 10
PASSWORD = "correct horse"
SETTINGS = "[server]\nmax_clients_per_ip=5000\n[accounts]\naccounts_per_hour=1000\n"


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
    with TemporaryDirectory() as folder:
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
    pipe.send(None)
    while True:
        # A slice at a time, since real clients do not all speak in the same moment.
        for start in range(0, CLIENTS, 20):
            lost += sweep(everyone[start : start + 20])
            if pipe.poll(0.002):
                pipe.send(pipe.recv() or lost)


def relay_load(pipe: Connection, address: str) -> None:
    """Pass datagrams within pairs, with no session on top, and tell how many came a second."""
    clients = [anetpy.connect(address) for _ in range(RELAY_CLIENTS)]
    arrived: list[Any] = []
    for number, client in enumerate(clients):
        client.call(Enter((number // 2).to_bytes(32))).result()
        client._uplink.relay.take = arrived.extend  # type: ignore[assignment,method-assign]
    labels = [client._node.core.endpoint.public_key[:LABEL] for client in clients]
    senders = [
        (client._node, client._uplink.link, labels[number ^ 1] + bytes(100))
        for number, client in enumerate(clients)
    ]
    pipe.send(None)
    started = time.monotonic()
    for turn in range(RELAY_OFFERED * RELAY_SECONDS // RELAY_CLIENTS):
        time.sleep(max(0, started + turn * RELAY_CLIENTS / RELAY_OFFERED - time.monotonic()))
        for number, (node, link, record) in enumerate(senders):
            assert link
            link.send_unreliable(RELAYED, record)
            (node.transmit if (turn + number) % 6 else node.service)()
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
    """Keep a wrong guess in flight from each address, and on request tell how many were refused."""
    guessers = [host_at(f"127.0.1.{n + 1}", address, "", listed=False) for n in range(GUESSERS)]
    calls: list[Any] = [None] * GUESSERS
    refused = 0
    while True:
        for number, session in enumerate(guessers):
            assert session.server
            session.poll()
            if calls[number] is None or calls[number].done:
                refused += calls[number] is not None
                calls[number] = session.server.log_in(f"Player {number}", "a wrong guess")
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


def measure_listings(server: Server) -> None:
    with anetpy.connect(server.address) as client:
        total, times = client.list_sessions("bench").result().total, []
        assert client.info
        print(
            f"Held: {client.info.users - 1:,} clients, {total:,} games, {server.memory():.0f} MiB"
        )
        for _ in range(LISTINGS):
            times.append(seconds_taken(lambda: client.list_sessions("bench").result()))
            client.poll(0.01)
    median, worst = (percentile(sorted(times), each) * 1000 for each in (50, 99))
    print(f"Listing: {median:.1f} ms at p50, {worst:.1f} ms at p99")


def measure_relay(server: Server) -> None:
    with companion(relay_load, server.address) as pipe:
        pipe.recv()
        before = server.cpu_seconds()
        arrived, seconds = pipe.recv()
        share = (server.cpu_seconds() - before) / seconds
    print(f"Relay: {arrived / seconds:,.0f} datagrams a second, on {share:.0%} of the core")


def measure_flood(server: Server, what: str, flood: Callable[[Connection, str], None]) -> None:
    def play() -> None:
        with anetpy.connect(server.address) as client:
            client.log_in("Real", PASSWORD).result()

    with companion(flood, server.address) as pipe:
        memory, times = [server.memory()], []
        ask(pipe)
        for step in range(1, 11):
            time.sleep(FLOOD_SECONDS / 10)
            times.append(seconds_taken(play))
            memory += [server.memory()] * (step % 5 == 0)
        sizes = ", ".join(f"{size:.0f}" for size in memory)
        print(f"Flood of {ask(pipe):,} {what}: {sizes} MiB before, halfway and after;")
    print(f"  a real player was in within {max(times):.2f} s")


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
        print(f"In all: at most {server.memory('VmHWM'):.0f} MiB; {ask(people)} connections lost")


if __name__ == "__main__":
    run()
