"""Two sessions on a virtual cable (pseudo-terminals held to the baud rate, 10 bits a byte), each
polled 60 times a second. Noise corrupts 1 byte in 1,000. "Join" runs from `join` to `Joined`.
"Bulk" is the share of the line's byte rate that one reliable message of random bytes gets, from
`send` to its arrival; it is as long as the line carries in 12 s. "Cost" is all the bytes that cross
each way, upkeep included, for each of 50 reliable 16-byte messages sent at 10 Hz. "Wait" is the
longest that such a message takes on another channel, sent every 0.7 s during a bulk transfer.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import anetpy
from anetpy_drivers.virtual import Cable

FRAME = 1 / 60
BULK_SECONDS = 12
SMALL = bytes(16)
SMALL_COUNT = 50
SMALL_INTERVAL = 0.7
PATIENCE = 120
LINES = [(9_600, 0.0), (9_600, 0.001), (115_200, 0.0), (115_200, 0.001)]


class Duel(ExitStack):
    """A host and a guest on a cable. The guest sends, and the host notes what arrives."""

    def __init__(self, baud: int, noise: float, seed: int = 0) -> None:
        super().__init__()
        self.cable = self.enter_context(Cable(baud, noise=noise, seed=seed))
        here, there = self.cable.addresses
        self.arrivals: dict[int, list[float]] = {0: [], 1: []}
        self.host = anetpy.host("Benchmark", game="benchmark", player="Host", at=here)
        self.callback(self.host.close, wait=False)
        started = time.perf_counter()
        self.guest = anetpy.join(there, game="benchmark", player="Guest")
        self.callback(self.guest.close, wait=False)
        self.play_until(lambda: self.guest.me is not None)
        self.join_seconds = time.perf_counter() - started
        self.play(2.0)

    def play_until(self, done: Callable[[], object]) -> None:
        give_up = time.perf_counter() + PATIENCE
        while not done():
            if time.perf_counter() > give_up or not self.guest.is_open:
                raise RuntimeError(f"the session at {self.cable.baud} baud stalled")
            self.guest.poll()
            for event in self.host.poll():
                if isinstance(event, anetpy.Message):
                    self.arrivals[event.channel].append(time.perf_counter())
            time.sleep(FRAME - time.perf_counter() % FRAME)

    def play(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.play_until(lambda: time.perf_counter() >= end)

    def send(self, data: bytes, channel: int) -> float:
        sent_at = time.perf_counter()
        self.guest.send(anetpy.HOST, data, channel=channel)
        return sent_at

    def start_bulk(self) -> float:
        return self.send(os.urandom(self.cable.baud // 10 * BULK_SECONDS), channel=0)


def join_and_bulk(baud: int, noise: float, seed: int = 0) -> tuple[float, float]:
    with Duel(baud, noise, seed) as duel:
        sent_at = duel.start_bulk()
        duel.play_until(lambda: duel.arrivals[0])
        return duel.join_seconds, BULK_SECONDS / (duel.arrivals[0][0] - sent_at)


def cost_and_wait(baud: int, noise: float, seed: int = 0) -> tuple[float, float, float]:
    with Duel(baud, noise, seed) as duel:
        before = duel.cable.carried
        sent = []
        for _ in range(SMALL_COUNT):
            sent.append(duel.send(SMALL, channel=1))
            duel.play(0.1)
        duel.play_until(lambda: len(duel.arrivals[1]) == SMALL_COUNT)
        back, out = (now - then for now, then in zip(duel.cable.carried, before, strict=True))

        duel.start_bulk()
        while not duel.arrivals[0]:
            duel.play(SMALL_INTERVAL)
            sent.append(duel.send(SMALL, channel=1))
        duel.play_until(lambda: len(duel.arrivals[1]) == len(sent))
        waits = [arrived - left for left, arrived in zip(sent, duel.arrivals[1], strict=True)]
        return out / SMALL_COUNT, back / SMALL_COUNT, max(waits[SMALL_COUNT:])


def run() -> None:
    # The lines mostly sleep, so they are measured side by side.
    with ProcessPoolExecutor(2 * len(LINES)) as pool:
        jobs = [
            (pool.submit(join_and_bulk, *line), pool.submit(cost_and_wait, *line)) for line in LINES
        ]
        print(f"{'Baud':>7}  Line   {'Join':>6}  Bulk  {'Cost out':>8}  {'back':>6}  {'Wait':>7}")
        for (baud, noise), (first, second) in zip(LINES, jobs, strict=True):
            (join, bulk), (out, back, wait) = first.result(), second.result()
            print(
                f"{baud:>7,}  {'noisy' if noise else 'clean'}  {join:>4.2f} s  {bulk:>4.0%}  "
                f"{out:>6.1f} B  {back:>4.1f} B  {wait * 1000:>4.0f} ms"
            )


if __name__ == "__main__":
    run()
