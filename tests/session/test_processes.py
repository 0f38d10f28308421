"""Sessions between real processes and threads, on loopback."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import uuid

import pytest

import anetpy
from anetpy import ALL, HOST, Config, Delivery, Message
from simulated import GAME, names, only, story

LOCAL = "udp://127.0.0.1:0"
PATIENCE = 60


@pytest.fixture
def spawn(tmp_path):
    """Run a program that has `anetpy`, `sys` and `time`, and return its process."""
    started = []

    def spawn(program, *arguments):
        source = "import sys, time, anetpy\n" + textwrap.dedent(program)
        command = [sys.executable, "-u", "-c", source, *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path))
        return started[-1]

    yield spawn
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


def play_until(sessions, is_done):
    """Poll until `is_done(events)`, and return each session's events."""
    events = [[] for _ in sessions]
    give_up = time.monotonic() + PATIENCE
    while not is_done(events):
        assert time.monotonic() < give_up, [story(seen) for seen in events]
        for session, seen in zip(sessions, events, strict=True):
            seen += session.poll(0.002)
    return events


def close_all(sessions):
    for session in sessions:
        session.close(wait=False)
    play_until(sessions, lambda _: not any(session.is_open for session in sessions))


def test_the_game_goes_on_when_the_host_is_killed(spawn):
    host = spawn("""
        config = anetpy.Config(timeout=3)
        session = anetpy.host("A", game="test", player="Ada", at="127.0.0.1:0", config=config)
        session.vars["map"] = "docks"
        print(session.address)
        while True:
            session.poll(1)
    """)
    address, config = host.stdout.readline().strip(), Config(timeout=3)
    guests = [anetpy.join(address, game=GAME, player=name, config=config) for name in "BC"]
    play_until(guests, lambda _: all(len(guest.players) == 3 for guest in guests))
    for guest in guests:
        guest.send(ALL, b"hello")
    play_until(guests, lambda events: all(only(Message, seen) for seen in events))
    host.kill()
    play_until(guests, lambda _: all(names(guest) == ["B", "C"] for guest in guests))
    (heir,) = [guest for guest in guests if guest.is_host]
    late = anetpy.join(heir.address, game=GAME, player="D")
    play_until([*guests, late], lambda _: late.me)
    assert heir.address.startswith("udp://127.0.0.1:")
    assert late.vars == {"map": "docks"}
    close_all([*guests, late])


@pytest.mark.parametrize("at", [LOCAL, "loopback://{}"])
@pytest.mark.parametrize("frozen_is_host", [True, False])
def test_freeze_in_one_process_and_thaw_in_another(spawn, tmp_path, at, frozen_is_host):
    host = anetpy.host("A", game=GAME, player="Ada", at=at.format(uuid.uuid4().hex[:8]))
    guest = anetpy.join(host.address, game=GAME, player="Ben")
    play_until([host, guest], lambda _: guest.me)
    frozen, staying = (host, guest) if frozen_is_host else (guest, host)
    staying.send(ALL, b"before")
    frozen.freeze(tmp_path / "freeze.dat", wait=False)
    staying.send(ALL, bytes(100_000))
    _, seen_by_frozen = play_until([staying, frozen], lambda _: not frozen.is_open)
    missed = 3 - len(only(Message, seen_by_frozen))
    staying.send(ALL, b"after")
    spawn("""
        with anetpy.thaw("freeze.dat") as session:
            while session.is_open:
                for event in session.poll(1):
                    if isinstance(event, anetpy.Message):
                        session.send(event.sender, event.data)
    """)
    (events,) = play_until([staying], lambda seen: len(only(Message, seen[0])) == missed)
    echoed = [message.data for message in only(Message, events)]
    assert echoed == [b"before", bytes(100_000), b"after"][-missed:]
    assert not only(anetpy.PlayerLeft | anetpy.PlayerJoined | anetpy.HostChanged, events)
    staying.close()


@pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")
def test_a_process_that_is_busy_and_then_suspended_stays_in_the_game(spawn):
    with anetpy.host("A", game=GAME, at=LOCAL, config=Config(timeout=3)) as host:
        guest = spawn(
            """
            config = anetpy.Config(timeout=1.5)
            with anetpy.join(sys.argv[1], game="test", player="Ben", config=config) as session:
                session.wait_joined()
                time.sleep(4.5)
                session.send(anetpy.HOST, b"loaded")
                while not any(isinstance(event, anetpy.Message) for event in session.poll(1)):
                    pass
                session.send(anetpy.HOST, b"awake")
            """,
            host.address,
        )
        play_until([host], lambda events: only(Message, events[0]))
        guest.send_signal(signal.SIGSTOP)
        host.send(ALL, b"there?")
        resume_at = time.monotonic() + 2
        play_until([host], lambda _: time.monotonic() > resume_at)
        guest.send_signal(signal.SIGCONT)
        (events,) = play_until([host], lambda events: only(anetpy.PlayerLeft, events[0]))
        assert [message.data for message in only(Message, events)] == [b"awake"]


def test_one_program_sees_the_same_as_host_loopback_guest_and_udp_guest():
    at = [LOCAL, f"loopback://{uuid.uuid4().hex[:8]}"]
    host = anetpy.host("A", game=GAME, player="Ada", at=at)
    udp, loopback = (next(a for a in host.addresses if a[0] == first) for first in "ul")
    sessions = [host, anetpy.join(udp, game=GAME, player="Ben")]
    play_until(sessions, lambda _: sessions[1].me)
    sessions.append(anetpy.join(loopback, game=GAME, player="Cal"))
    play_until(sessions, lambda _: all(len(session.players) == 3 for session in sessions))
    for session in sessions:
        session.send(ALL, bytes(5000))
        session.send(ALL, b"ordered", delivery=Delivery.LOCKSTEP, channel=1)
    events = play_until(sessions, lambda events: all(len(only(Message, e)) == 5 for e in events))
    orders = [story(m for m in only(Message, seen) if m.channel == 1) for seen in events]
    assert orders[0] == orders[1] == orders[2]
    close_all(sessions)


def test_threads_may_send_and_close_while_another_polls():
    host = anetpy.host("A", game=GAME, at=LOCAL)
    guest = anetpy.join(host.address, game=GAME, player="Ben")
    play_until([host, guest], lambda _: guest.me)

    def poll():
        while guest.is_open:
            guest.poll(None)

    def send(channel):
        for number in range(2000):
            guest.send(HOST, b"%d" % number, channel=channel)

    def send_and_close():
        senders = [threading.Thread(target=send, args=(channel,)) for channel in range(3)]
        for sender in senders:
            sender.start()
        guest.flush()
        for sender in senders:
            sender.join()
        guest.close()

    threads = [threading.Thread(target=job, daemon=True) for job in (poll, send_and_close)]
    for thread in threads:
        thread.start()
    (events,) = play_until([host], lambda events: only(anetpy.PlayerLeft, events[0]))
    for channel in range(3):
        numbers = [int(m.data) for m in only(Message, events) if m.channel == channel]
        assert numbers == list(range(2000))
    play_until([host], lambda _: not any(thread.is_alive() for thread in threads))
    host.close()


def test_importing_loads_only_what_every_game_needs(spawn):
    loaded = spawn("print(*sys.modules)").communicate()[0].split()
    assert "anetpy.node.session" in loaded
    heavy = {"spake2", "ifaddr", "platformdirs", "importlib.metadata", "charset_normalizer", "rich"}
    assert not heavy.intersection(loaded)


def test_one_thread_can_wait_on_a_guest_whose_host_it_also_runs():
    host = anetpy.host("A", game=GAME, at=LOCAL)
    guest = anetpy.join(host.address, game=GAME, player="Ben")
    guest.wait_joined(PATIENCE)
    guest.send(HOST, b"bye")
    assert guest.close()
    assert story(host.poll())[1:] == [
        ("PlayerJoined", "Ben"),
        ("Message", "Ben"),
        ("PlayerLeft", "Ben"),
    ]
    host.close()
