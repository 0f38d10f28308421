"""Frames on a byte stream, plain and as a modem needs them."""

import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anetpy_drivers.framing import Framing, frame_overhead
from anetpy_drivers.modem import ModemFraming

awkward_bytes = st.lists(st.sampled_from(b"\0+\r\x11\x13}]-\x0b13"), min_size=1).map(bytes)
datagrams = st.binary(min_size=1, max_size=1200) | awkward_bytes
both_framings = pytest.mark.parametrize("framing", [Framing, ModemFraming])


def test_a_frame_is_as_documented():
    # 0xD64E is the published check value of CRC-16/GENIBUS.
    assert Framing().encode(b"123456789") == b"\x0c123456789\xd6\x4e\x00"


@pytest.mark.parametrize("size", [1, 44, 200, 250, 252, 1200])
def test_the_stated_overhead_is_never_passed(size):
    assert len(Framing().encode(b"\xff" * size)) <= size + frame_overhead(size)
    assert frame_overhead(min(size, 250)) == 4


@both_framings
@given(st.lists(datagrams, max_size=4), st.integers(1, 300))
def test_datagrams_survive_being_read_in_any_pieces(framing, sent, piece):
    stream, reader = b"".join(map(framing().encode, sent)), framing()
    pieces = [stream[start : start + piece] for start in range(0, len(stream), piece)]
    assert [datagram for data in pieces for datagram in reader.decode(data)] == sent


@both_framings
def test_a_corrupt_or_lost_byte_costs_only_its_frame(framing):
    before, frame, after = map(framing().encode, [b"before", b"the\0middle+one", b"after"])
    for index in range(len(frame) - 1):
        others = [bytes([byte]) for byte in range(256) if byte != frame[index]]
        for replacement in [b"", *others]:
            damaged = frame[:index] + replacement + frame[index + 1 :]
            assert framing().decode(before + damaged + after) == [b"before", b"after"]


def test_noise_on_an_idle_line_does_not_cost_the_next_frame():
    reader = Framing()
    reader.decode(b"crackle")
    reader.note_pause()
    assert reader.decode(reader.encode(b"hello")) == [b"hello"]


def test_a_pause_inside_a_frame_does_no_harm():
    reader, frame = Framing(), Framing().encode(b"hello")
    reader.decode(frame[:3])
    reader.note_pause()
    assert reader.decode(frame[3:]) == [b"hello"]


def test_a_stream_without_delimiters_takes_no_memory():
    reader = Framing()
    tracemalloc.start()
    for _ in range(1000):
        reader.decode(b"x" * 1000)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200_000
    assert reader.decode(b"\0" + reader.encode(b"hello")) == [b"hello"]


@given(datagrams)
def test_a_modem_frame_holds_nothing_that_a_modem_acts_on(datagram):
    assert set(ModemFraming().encode(datagram)).isdisjoint(b"+\r\x11\x13")


def test_a_modems_own_flow_control_is_ignored():
    frame = ModemFraming().encode(b"a+b")
    assert ModemFraming().decode(b"\x13".join(bytes([byte]) for byte in frame)) == [b"a+b"]
