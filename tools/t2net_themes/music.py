"""The tunes, as standard MIDI files, and a tiny SoundFont for systems that have none."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass

EIGHTH = 48
MINOR = (0, 2, 3, 5, 7, 8, 10)
MAJOR = (0, 2, 4, 5, 7, 9, 11)
Note = tuple[int, int, int, int, int]
"""Channel, start and length in eighths, pitch, and loudness."""


@dataclass(frozen=True)
class Tune:
    beats_per_minute: int
    key: int
    scale: tuple[int, ...]
    programs: tuple[int, int, int]
    """General MIDI instruments for the melody, the arpeggio and the bass."""
    chords: str
    """The scale degree of each bar's chord."""
    melody: str
    """A bar to a word and an eighth to a letter: a scale degree, "-" to hold, "." to rest."""

    def pitch(self, degree: int, octave: int) -> int:
        return self.key + 12 * (degree // 7 + octave) + self.scale[degree % 7]


MIDNIGHT = [
    Tune(
        116, 62, MINOR, (80, 4, 38), "05260534",
        "4--7-6-4 5--4-2-. 2-4-6-9- 8--6-4-. 4--7-8-9 9--7-5-. 5-7-5-3- 4-----..",
    ),
    Tune(
        128, 57, MINOR, (80, 4, 38), "03625344",
        "7.7.9-7- 5-7-a--. 8.8.a-8- 9-6-4--. 5-7-9-c- a-9-7-5- 6-8-b-8- 6---4-..",
    ),
]  # fmt: skip
DAYBREAK = [
    Tune(
        104, 60, MAJOR, (12, 24, 32), "04530341",
        "2-4-7-4- 6-8-6--. 5-7-9-75 7--5-3-. 4-24-7-9 a-9-7-5- 6-4-8-6- 5-3-1-..",
    ),
    Tune(
        112, 65, MAJOR, (12, 24, 32), "05341440",
        "0.24-2-4 5-2-0--. 3.57-5-3 4-6-8--. 8-5-3-5- 6-4-1-4- 6-8-6-4- 7-----..",
    ),
]  # fmt: skip


def notes(tune: Tune) -> Iterator[Note]:
    """Four verses: the accompaniment alone, the melody twice, then the melody an octave lower."""
    melody = tune.melody.replace(" ", "")
    for verse, octave in enumerate((None, 0, 0, -1)):
        start = verse * len(melody)
        for step, letter in enumerate(melody):
            root = int(tune.chords[step // 8])
            figure = (0, 2, 4, 7, 4, 2, 4, 2) if verse % 2 else (0, 4, 7, 4, 9, 7, 4, 2)
            yield 1, start + step, 1, tune.pitch(root + figure[step % 8], -1), 58
            if step % 8 in (0, 3, 6):
                yield 2, start + step, 2, tune.pitch(root, -2), 88
            if octave is not None and letter not in "-.":
                rest = melody[step + 1 :]
                length = 1 + len(rest) - len(rest.lstrip("-"))
                yield 0, start + step, length, tune.pitch(int(letter, 16), octave), 80


def midi(tune: Tune) -> bytes:
    events = [
        (0, bytes([0xC0 + channel, program])) for channel, program in enumerate(tune.programs)
    ]
    for channel, start, length, pitch, loudness in notes(tune):
        events.append((start * EIGHTH, bytes([0x90 + channel, pitch, loudness])))
        events.append(((start + length) * EIGHTH - 4, bytes([0x80 + channel, pitch, 0])))
    track = b"\0\xff\x51\x03" + (60_000_000 // tune.beats_per_minute).to_bytes(3)
    now = 0
    for time, message in sorted(events, key=lambda event: event[0]):
        # The arpeggio never rests, so every wait fits the one-byte form.
        track += bytes([time - now]) + message
        now = time
    track += b"\x04\xff\x2f\0"
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 2 * EIGHTH, b"MTrk", len(track)) + track


CYCLE = 100
# Strengths of the harmonics, and seconds to die away: plucked, bass, lead, and a tap for drums.
TIMBRES = [
    ([1, 0.4, 0.15, 0.1], 2.5),
    ([1, 0.6, 0.2], 5),
    ([1, 0, 0.3, 0, 0.15, 0, 0.07], 8),
    ([1], 0.3),
]


def chunk(name: bytes, *parts: bytes) -> bytes:
    data = b"".join(parts)
    return name + struct.pack("<I", len(data)) + data


def table(name: bytes, layout: str, rows: list[tuple[bytes | int, ...]]) -> bytes:
    return chunk(name, *(struct.pack(f"<{layout}", *row) for row in rows))


def looped_wave(harmonics: list[float]) -> bytes:
    """Three cycles, of which the middle one loops, and the silence that the format asks for."""
    samples = [
        int(17000 * sum(h * math.sin(math.tau * n * i / CYCLE) for n, h in enumerate(harmonics, 1)))
        for i in range(3 * CYCLE)
    ]
    return struct.pack(f"<{4 * CYCLE}h", *samples, *[0] * CYCLE)


def soundfont() -> bytes:
    """A SoundFont 2 file that plays the 128 instruments, and the drums, with four timbres."""
    decay, sustain, release, loop, sample, instrument = 36, 37, 38, 54, 53, 41
    zones = [
        [
            (decay, int(1200 * math.log2(seconds))),
            (sustain, 1000),
            (release, -1800),
            (loop, 1),
            (sample, n),
        ]
        for n, (_, seconds) in enumerate(TIMBRES)
    ]
    timbre_of = [0] * 32 + [1] * 8 + [2] * 88 + [3]
    starts = range(0, 4 * CYCLE * len(TIMBRES), 4 * CYCLE)
    samples = [
        (b"wave%d" % s, s, s + 3 * CYCLE, s + CYCLE, s + 2 * CYCLE, 440 * CYCLE, 69, 0, 0, 1)
        for s in starts
    ]
    ends = range(len(TIMBRES) + 1)
    info = (
        chunk(b"ifil", struct.pack("<HH", 2, 1)),
        chunk(b"isng", b"EMU8000\0"),
        chunk(b"INAM", b"T2net\0"),
    )
    presets = (
        table(
            b"phdr", "20sHHH12x", [(b"voice%d" % n, n % 128, n // 128 * 128, n) for n in range(130)]
        ),
        table(b"pbag", "HH", [(n, 0) for n in range(130)]),
        chunk(b"pmod", bytes(10)),
        table(b"pgen", "Hh", [*((instrument, timbre) for timbre in timbre_of), (0, 0)]),
        table(b"inst", "20sH", [(b"timbre%d" % n, n) for n in ends]),
        table(b"ibag", "HH", [(n * len(zones[0]), 0) for n in ends]),
        chunk(b"imod", bytes(10)),
        table(b"igen", "Hh", [*(setting for zone in zones for setting in zone), (0, 0)]),
        table(b"shdr", "20s5IBbHH", [*samples, (b"EOS", *[0] * 9)]),
    )
    waves = chunk(b"smpl", *(looped_wave(harmonics) for harmonics, _ in TIMBRES))
    lists = (b"INFO", *info), (b"sdta", waves), (b"pdta", *presets)
    return chunk(b"RIFF", b"sfbk", *(chunk(b"LIST", *parts) for parts in lists))
