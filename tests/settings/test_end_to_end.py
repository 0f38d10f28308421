"""dp.ini's keys, on whole sessions over real drivers. Times are checked only from below."""

import os
import re
import subprocess
import sys
import time
import uuid

import pytest

import anetpy
from isolated import isolated

PROGRAM = """
import anetpy
with anetpy.host("Game", game="g", player="Ada", at="udp://127.0.0.1:0") as host:
    guest = anetpy.join(host.address, game="g", player="Secret name")
    while guest.is_open and not guest.me:
        host.poll(), guest.poll(0.001)
    guest.close(wait=False)
    while guest.is_open:
        host.poll(), guest.poll(0.001)
"""


@pytest.fixture(params=["udp", "loopback"])
def joined(request, tmp_path, monkeypatch):
    """Returns a host with no settings, and a guest that has read these keys from dp.ini."""
    sessions = []

    def join(keys):
        (tmp_path / "dp.ini").write_text("[Debug]\n" + "\n".join(keys.split()))
        monkeypatch.setenv("ANETPY_INI", str(tmp_path / "dp.ini"))
        at = "udp://127.0.0.1:0" if request.param == "udp" else f"loopback://{uuid.uuid4()}"
        host = anetpy.host("Game", game="g", player="Ada", at=at, config=anetpy.Config())
        sessions.extend([host, anetpy.join(host.address, game="g", player="Bo")])
        run(sessions, lambda _: sessions[1].me)
        return sessions

    yield join
    for session in sessions:
        session.close(wait=False)
    run(sessions, lambda _: not any(session.is_open for session in sessions))


def run(sessions, is_done):
    """Poll until `is_done(messages so far)`, and return their data."""
    messages, give_up = [], time.monotonic() + 60
    while not is_done(messages):
        assert time.monotonic() < give_up
        events = [event for session in sessions for event in session.poll(0.001)]
        messages += [event.data for event in events if isinstance(event, anetpy.Message)]
    return messages


def seconds_to_deliver(sessions, data):
    started = time.perf_counter()
    sessions[0].send(anetpy.ALL, data)
    assert run(sessions, len) == [data]
    return time.perf_counter() - started


def test_backbone_ms_delays(joined):
    assert seconds_to_deliver(joined("backbone_ms=100"), b"x") >= 0.1


def test_bits_per_sec_slows(joined):
    assert seconds_to_deliver(joined("bitsPerSec=400000"), bytes(15_000)) >= 0.3


def test_pktloss_drops_its_share_and_reliable_messages_still_arrive(joined):
    host, guest = sessions = joined("pktloss=25 seed=1 jitter_ms=2 reorder=2 duplicate=2")
    numbers = [b"%d" % number for number in range(400)]
    arrived = []
    for number in numbers:
        host.send(anetpy.ALL, number)
        host.poll()
        arrived += [event.data for event in guest.poll(0.001) if isinstance(event, anetpy.Message)]
    arrived += run(sessions, lambda later: len(arrived + later) == len(numbers))
    assert arrived == numbers
    assert 0.55 < guest.stats.datagrams_received / host.stats.datagrams_sent < 0.9


def run_program(folder, keys):
    (folder / "dp.ini").write_text("[Debug]\n" + "\n".join(keys.split()))
    environment = os.environ | {"ANETPY_INI": ""}
    command = [sys.executable, "-c", PROGRAM]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_two_sessions_print_one_warning_and_nothing_else(tmp_path):
    done = run_program(tmp_path, "backbone_ms=1")
    assert (done.stdout, done.stderr) == ("", "anetpy is simulating a bad network: delay=0.001\n")


def test_the_log_gets_datagrams_and_a_bandwidth_report(tmp_path):
    done = run_program(tmp_path, "All=1 DumpBuffer=1 ToLog=1")
    log = (tmp_path / "dp.log").read_text()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert re.search(r"\d+ bytes to udp://127.0.0.1:\d+: [0-9a-f]+\n", log)
    assert "bit/s" in log
    assert b"Secret name".hex() not in log


def test_fault_fails_on_purpose(tmp_path):
    assert "fault=1" in run_program(tmp_path, "fault=1").stderr


@isolated
def test_portnum_comes_from_the_working_folder():
    with open("dp.ini", "w") as file:
        file.write("[Debug]\nportnum=4321\n")
    host = anetpy.host("Game", game="g", player="Ada")
    guest = anetpy.join("localhost", game="g", player="Bo")
    run([host, guest], lambda _: guest.me)
    assert host.address == "udp://127.0.0.1:4321"


def test_timeout_sets_when_a_silent_guest_is_dropped(tmp_path, network):
    (tmp_path / "dp.ini").write_text("[Debug]\ntimeout=41\n")
    host = network.host("Game", game="g", config=anetpy.Config.from_ini(tmp_path / "dp.ini"))
    guest = network.join(host.address, game="g", player="Bo")
    guest.wait_joined()
    network.machine(guest).crash()
    network.run_until(lambda: not host.players)
    assert network.now == pytest.approx(41, abs=1)
