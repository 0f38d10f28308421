"""What the targets' inputs look like, and how one is changed into another.

Most inputs are a script: a MessagePack array of steps, whose records are bytes that often hold
MessagePack again. Changing a value inside, not a byte of its encoding, gets past the decoders.
"""

import math
from contextlib import suppress

import msgspec
from msgspec import Raw, msgpack

UNREADABLE = (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError)
MOST_STEPS = 256

_INTEGERS = [
    *range(-2, 10),
    *(2**bits + offset for bits in (7, 8, 16, 20, 31, 32, 53, 62, 63) for offset in (-1, 0, 2)),
    *(-(2**31), -(2**63), 2**64 - 1),
]
_FLOATS = [0.0, -1.0, 1e-300, 0.5, 1e9, 1e300, math.inf, -math.inf, math.nan]
_TEXTS = [
    *("", " ", "\0", "\r\n", "\x1b[2J", "[/b]<b>", "%s{0}", "²", "é" * 64, "😀" * 32, "x" * 300),
    *("udp://10.0.0.2:49152", "udp://:x", "udp://[", "anet://", "anet://10.0.0.1:1/#", "9" * 5000),
]
_ODD_ENCODINGS = [
    b"\xa1\xff",  # A string that is not UTF-8.
    b"\x91" * 2000 + b"\0",
    b"\xdd\xff\xff\xff\xff",  # An array, and then a map, that promise more than there is.
    b"\xdf\xff\xff\xff\xff",
    b"\x81\x80\0",  # A map as a key.
    b"\xc7\x0c\xff" + bytes(4) + b"\x7f" * 8,  # A time beyond any calendar.
    b"\xd6\x01\0\0\0\x09",
]
_PREFIXES = (0, 1, 4)
"""Where MessagePack starts in a record: at once, after a type's tag, or after a value's length."""


def script(*steps):
    return msgpack.encode(steps)


def steps_of(data, shape):
    """Return those of a script's steps that have the shape that a target takes."""
    steps = []
    with suppress(*UNREADABLE):
        for raw in msgpack.decode(data, type=list[Raw])[:MOST_STEPS]:
            with suppress(*UNREADABLE):
                steps.append(msgpack.decode(raw, type=shape))
    return steps


def _decoded(data):
    """Return a list of the one container that bytes hold, or an empty list."""
    with suppress(*UNREADABLE):
        if isinstance(value := msgpack.decode(data), list | dict):
            return [value]
    return []


class Mutator:
    """Makes a few changes to an input, and borrows steps from the seeds."""

    def __init__(self, seeds, change_bytes=None):
        scripts = [value for seed in seeds for value in _decoded(seed) if isinstance(value, list)]
        self._spare_steps = [msgpack.encode(step) for steps in scripts for step in steps]
        self._change_bytes = change_bytes or self._scramble

    def mutate(self, data, rng):
        self._rng = rng
        if not (found := _decoded(data)):
            return self._change_bytes(data)
        value = found[0]
        for _ in range(rng.choice([1, 1, 2, 4])):
            if isinstance(value, list) and self._spare_steps and rng.random() < 0.25:
                self._borrow_step(value)
            else:
                value = self._inside(value)
        return msgpack.encode(value)

    def _borrow_step(self, steps):
        """Insert a step from a seed. What precedes its last three items is its neighbour's time."""
        step = msgpack.decode(self._rng.choice(self._spare_steps))
        at = self._rng.randint(0, len(steps))
        for neighbour in steps[max(at - 1, 0) :][:1]:
            if isinstance(neighbour, list) and len(neighbour) == len(step):
                step[:-3] = neighbour[:-3]
        steps.insert(at, step)

    def _inside(self, container):
        """Change one item of a list or a dict, or how many it has."""
        rng = self._rng
        keys = list(container) if isinstance(container, dict) else range(len(container))
        if not keys:
            item = self._anything()
            return {rng.randrange(4): item} if isinstance(container, dict) else [item]
        weights = [math.sqrt(len(msgpack.encode(container[key]))) for key in keys]
        (key,) = rng.choices(keys, weights)
        luck = rng.random()
        if luck < 0.88:
            container[key] = self._changed(container[key])
        elif luck < 0.93:
            del container[key]
        elif isinstance(container, dict):
            container[self._scalar(key) if isinstance(key, int | str) else 0] = container[key]
        else:
            copies = msgpack.encode([container[key]] * rng.choice([1, 1, 1, 2, 9]))
            at = rng.randint(0, len(container))
            container[at:at] = next(iter(_decoded(copies)), [])
        return container

    def _changed(self, value):
        if self._rng.random() < 0.03:
            return self._anything()
        if isinstance(value, list | dict):
            return self._inside(value)
        return self._record(value) if isinstance(value, bytes) else self._scalar(value)

    def _record(self, record):
        for skip in _PREFIXES if self._rng.random() < 0.9 else ():
            for value in _decoded(record[skip:]):
                body = msgpack.encode(self._changed(value))
                return (len(body).to_bytes(4) if skip == 4 else record[:skip]) + body
        if self._rng.random() < 0.1:
            return self._rng.choice([b"", bytes(len(record)), record[:-1], record[:2000] * 9])
        if record and self._rng.random() < 0.5:
            return self._overwritten(record)
        return self._change_bytes(record)

    def _overwritten(self, record):
        """Change one big-endian number of a binary record, and leave the rest in place."""
        size = self._rng.choice([1, 2, 4, 4])
        at = self._rng.randrange(0, len(record), self._rng.choice([1, size, size]))
        field = record[at : at + size]
        number = self._scalar(int.from_bytes(field)) % 256 ** len(field)
        return record[:at] + number.to_bytes(len(field)) + record[at + size :]

    def _scalar(self, value):
        rng = self._rng
        if isinstance(value, bool):
            return not value
        if isinstance(value, int):
            near = value + rng.choice([-2, -1, 1, 2, 1 << 20])
            chosen = rng.choice([near, near, rng.randrange(42), rng.choice(_INTEGERS)])
            return min(max(chosen, -(2**63)), 2**64 - 1)
        if isinstance(value, float):
            return rng.choice(_FLOATS)
        if isinstance(value, str):
            changed = self._change_bytes(value.encode()).decode(errors="replace")
            return rng.choice([changed, rng.choice(_TEXTS)])
        return self._anything()

    def _anything(self):
        rng = self._rng
        odd = [Raw(encoding) for encoding in _ODD_ENCODINGS]
        return rng.choice(rng.choice([_INTEGERS, _FLOATS, _TEXTS, odd, [None, True, b"", [], {}]]))

    def _scramble(self, data):
        rng = self._rng
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 1, 8])
        return data[:start] + rng.choice([b"", b"\0", b"\xff", rng.randbytes(1)]) + data[end:]
