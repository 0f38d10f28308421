"""Whole sessions on real sockets, which misbehave as operating systems' do."""

import asyncio
import errno
import itertools
import socket
import subprocess
import sys
import textwrap
import time
import uuid
from contextlib import ExitStack, suppress

import pytest

import anetpy
from anetpy import ALL, HOST, Message, PlayerJoined, PlayerLeft, VarChanged, aio
from anetpy.node.platform import REAL
from isolated import isolated
from simulated import GAME, only

LOCAL = "udp://127.0.0.1:0"


def play_until(sessions, is_done, meanwhile=lambda: None):
    """Poll until `is_done(events)`, and return each session's events."""
    events, give_up = [[] for _ in sessions], time.monotonic() + 60
    while not is_done(events):
        assert time.monotonic() < give_up, events
        meanwhile()
        for session, seen in zip(sessions, events, strict=True):
            seen += session.poll()
        time.sleep(0.001)
    return events


def fail(monkeypatch, calls, error, when):
    for name in filter(lambda name: hasattr(socket.socket, name), calls):

        def call(self, *arguments, real=getattr(socket.socket, name)):  # noqa: B008
            if when():
                raise OSError(error, "planned")
            return real(self, *arguments)

        monkeypatch.setattr(socket.socket, name, call)


@pytest.mark.parametrize("error", [errno.ENETUNREACH, errno.ENOBUFS])
def test_three_seconds_of_failing_sends_count_as_loss(monkeypatch, error):
    def skip():
        nonlocal skipped
        skipped += 0.05

    skipped = 0.0
    monkeypatch.setattr(REAL, "now", lambda: time.perf_counter() + skipped)
    with anetpy.host("A", game=GAME, at=LOCAL) as host:
        guest = anetpy.join(host.address, game=GAME, player="Ben")
        guest.wait_joined(60)
        fail(monkeypatch, ["sendto", "sendmsg"], error, lambda: skipped < 3)
        sent = []
        while skipped < 3:
            sent.append(b"%d" % len(sent))
            guest.send(HOST, sent[-1])
            guest.poll()
            assert not only(Message, host.poll())
            skip()
        events, _ = play_until([host, guest], lambda _: not guest.stats.queued, skip)
        assert [message.data for message in only(Message, events)] == sent
        play_until([host, guest], lambda _: guest.stats.datagrams_lost, skip)
        assert guest.close()


def test_asyncio_keeps_reading_between_connection_resets(monkeypatch):
    async def play():
        async with aio.host("A", game=GAME, at=LOCAL) as host:
            guest = await aio.join(host.address, game=GAME, player="Ben")
            await guest.wait_joined()
            for number in range(20):
                guest.send(HOST, b"%d" % number)
                await asyncio.sleep(0)
            assert await guest.close()
            return [message.data for message in only(Message, await host.poll())]

    resets = itertools.cycle([True, False, True, True, False])
    fail(monkeypatch, ["recvfrom", "recvmsg"], errno.ECONNRESET, resets.__next__)
    assert asyncio.run(asyncio.wait_for(play(), 60)) == [b"%d" % number for number in range(20)]


def test_a_wall_clock_that_steps_by_hours_changes_nothing(tmp_path):
    program = """
        import time
        wall, step = time.time, 0
        time.time = lambda: wall() + step
        time.time_ns = lambda: int(time.time() * 1e9)
        import anetpy

        host = anetpy.host("A", game="test", at="127.0.0.1:0")
        guest = anetpy.join(host.address, game="test", player="Ben")
        guest.wait_joined(60)
        for hours in 1, -1:
            before, step = host.clock, hours * 3600
            guest.send(anetpy.HOST, b"tick")
            while not any(isinstance(event, anetpy.Message) for event in host.poll(0.01)):
                guest.poll()
            assert 0 <= host.clock - before < 600 and len(host.players) == 1
        assert guest.close()
    """
    command = [sys.executable, "-c", textwrap.dedent(program)]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)


@isolated
def test_a_guest_joins_at_the_second_address_through_a_firewall():
    with ExitStack() as stack:
        host = stack.enter_context(anetpy.host("A", game=GAME, at="udp://:5000"))
        inside, outside = (
            stack.enter_context(socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK))
            for _ in range(2)
        )
        inside.bind(("127.0.0.1", 6000))
        outside.connect(("127.0.0.2", 5000))  # So it drops whatever comes from any other.
        guest = anetpy.join("127.0.0.1:6000", game=GAME, player="Ben")
        dialler = []

        def pass_through():
            with suppress(BlockingIOError):
                while True:
                    datagram, dialler[:] = inside.recvfrom(2000)
                    outside.send(datagram)
            with suppress(BlockingIOError):
                while True:
                    inside.sendto(outside.recv(2000), tuple(dialler))

        play_until([host, guest], lambda _: guest.me or not guest.is_open, pass_through)
        host.send(ALL, bytes(20_000))
        play_until([host, guest], lambda seen: only(Message, seen[1]), pass_through)
        guest.close(wait=False)
        play_until([host, guest], lambda _: not guest.is_open, pass_through)


def test_one_program_is_told_the_same_as_host_loopback_guest_and_udp_guest():
    at = [LOCAL, f"loopback://{uuid.uuid4().hex[:8]}"]
    host = anetpy.host("A", game=GAME, player="Ada", at=at)
    sessions = [host, *(anetpy.join(way, game=GAME, player=way[0]) for way in host.addresses)]
    play_until(sessions, lambda _: all(len(session.players) == 3 for session in sessions))
    for session in sessions:
        extra = session.create_player(f"{session.me.name} too")
        for data in b"one", bytes(5000), b"three":
            session.send(ALL, data, sender=extra)
        session.remove_player(extra)
        session.me.vars["done"] = True

    def all_done(events):
        return all(len(only(PlayerLeft | VarChanged, seen)) == 6 for seen in events)

    for seen in play_until(sessions, all_done):
        told = {}
        for event in only(PlayerJoined | Message | PlayerLeft | VarChanged, seen):
            who = event.sender if isinstance(event, Message) else event.player
            told.setdefault(who.name, []).append(getattr(event, "data", type(event)))
        for session in sessions:
            name = session.me.name
            assert told[name] == [VarChanged]
            assert told[f"{name} too"] == [PlayerJoined, b"one", bytes(5000), b"three", PlayerLeft]
    for session in sessions:
        session.close(wait=False)
    play_until(sessions, lambda _: not any(session.is_open for session in sessions))
