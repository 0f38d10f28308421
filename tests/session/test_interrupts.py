"""Ctrl-C, at any point of a call, leaves a session in one piece."""

import itertools
import signal
import sys
import uuid

import pytest

import anetpy
from anetpy import ALL
from simulated import GAME, received


@pytest.fixture(autouse=True)
def _pythons_own_handler():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def pair():
    address = f"loopback://{uuid.uuid4().hex[:8]}"
    with (
        anetpy.host("A", game=GAME, player="Ada", at=address) as host,
        anetpy.join(address, game=GAME, player="Ben") as guest,
    ):
        guest.wait_joined()
        yield host, guest


def is_interrupted(line, call, *arguments):
    """Press Ctrl-C when a call has run so many lines, and tell whether it was that long."""
    lines, pressed, tracer = itertools.count(), [], sys.gettrace()

    def trace(frame, event, _argument):
        if event == "line" and next(lines) == line:
            pressed.append(line)
            signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)
        return trace

    try:
        sys.settrace(trace)
        call(*arguments)
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    assert not pressed, "Ctrl-C was swallowed"
    return False


def test_every_line_of_send_can_be_interrupted(pair):
    host, guest = pair
    for line in itertools.count():
        was_interrupted = is_interrupted(line, guest.send, ALL, b"maybe")
        guest.send(ALL, b"surely")
        got = []
        for _ in range(30_000):
            got += received(host)
            guest.poll(0 if b"surely" in got else 0.001)
            if b"surely" in got:
                break
        assert got in ([b"maybe", b"surely"], [b"surely"]), line
        if not was_interrupted:
            break
    assert line > 50
    assert guest.close()


def test_a_second_ctrl_c_gets_out_of_an_admit_that_hangs(pair):
    host, _ = pair
    presses = []

    def admit(_request):
        for press in range(5):
            presses.append(press)
            signal.raise_signal(signal.SIGINT)

    host.admit = admit
    with anetpy.join(host.address, game=GAME) as late, pytest.raises(KeyboardInterrupt):
        late.wait_joined()
    assert presses == [0, 1]


def test_a_programs_own_handler_is_left_alone():
    signal.signal(signal.SIGINT, print)
    with anetpy.host("A", game=GAME, at=f"loopback://{uuid.uuid4().hex[:8]}"):
        assert signal.getsignal(signal.SIGINT) is print
    assert signal.getsignal(signal.SIGINT) is print
