"""The sound effects: a few struck notes each, in a theme's own voice."""

import io
import math
import struct
import wave

RATE = 11025
Voice = list[tuple[float, float, float]]
"""Partials, as (multiple of the pitch, strength, speed of decay)."""
Notes = list[tuple[float, int, float]]
"""Notes, as (start in seconds, MIDI pitch, length in seconds)."""

GLASS: Voice = [(1, 1, 4), (1.005, 0.5, 4), (2, 0.4, 6), (3, 0.2, 8)]
WOOD: Voice = [(1, 1.4, 6), (3.9, 0.45, 18)]


def arpeggio(pitches: list[int], step: float, length: float) -> Notes:
    return [(index * step, pitch, length) for index, pitch in enumerate(pitches)]


SCORES = {
    "gamestart": arpeggio([62, 69, 74, 81], 0.09, 0.35),
    "gameover": arpeggio([69, 65, 62, 57, 50], 0.13, 0.4),
    "gamewon": arpeggio([62, 66, 69, 74, 69, 74, 78], 0.09, 0.45),
    "piecedown": arpeggio([50, 43], 0.015, 0.1),
    "pieceinplace": arpeggio([55], 0, 0.06),
    "lines": arpeggio([69, 74, 78], 0.05, 0.22),
    "bonus": arpeggio([69, 74, 78, 81, 86], 0.05, 0.35),
    "ok": arpeggio([74, 81], 0.05, 0.1),
    "cancel": arpeggio([69, 62], 0.05, 0.1),
    "chat": arpeggio([83, 79], 0.08, 0.14),
}


def wav(notes: Notes, voice: Voice) -> bytes:
    samples = [0.0] * (int(max(start + length for start, _, length in notes) * RATE) + 1)
    for start, pitch, length in notes:
        step = math.tau * 440 * 2 ** ((pitch - 69) / 12) / RATE
        count = int(length * RATE)
        for index in range(count):
            age = index / count
            tone = sum(
                strength * math.exp(-decay * age) * math.sin(step * multiple * index)
                for multiple, strength, decay in voice
            )
            samples[int(start * RATE) + index] += tone * min(1, index / 30) * (1 - age)
    gain = 16000 / max(map(abs, samples))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(struct.pack(f"<{len(samples)}h", *(int(s * gain) for s in samples)))
    return file.getvalue()
