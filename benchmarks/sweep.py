"""A host and a guest in the simulator, over many networks and games. docs/performance.md says
how to read the two tables.
"""

import struct
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random
from typing import Any

from anetpy import Message, Session
from anetpy.sim import Network

STAMP = struct.Struct("d")
COLUMNS: dict[str, dict[str, Any]] = {
    "shallow": {"queue": 0.005},
    "deep": {"queue": 1.0},
    "5% loss": {"loss": 0.05},
    "in bursts": {"loss": 0.05, "burst": 3},
    "30% loss": {"loss": 0.3},
    "frames": {"frame": (1 / 60, 1 / 60)},
    "ragged": {"loss": 0.05, "frame": (0.005, 0.05)},
}
# Bits a second, round trip, and the seconds to settle and then to measure.
DOWNLOADS = [
    (9_600, 0.001, 60),
    (9_600, 0.6, 60),
    (256_000, 0.001, 15),
    (256_000, 0.06, 15),
    (256_000, 0.6, 15),
    (5_000_000, 0.001, 3),
    (5_000_000, 0.06, 3),
    (5_000_000, 0.6, 8),
    (100_000_000, 0.001, 1),
    (100_000_000, 0.06, 1.5),
]
# Bits a second, round trip, messages a second, and their size.
GAMES = [
    (9_600, 0.06, 10, 8),
    (1_000_000, 0.6, 10, 1000),
    (128_000, 0.06, 60, 64),
    (1_000_000, 0.001, 60, 64),
    (1_000_000, 0.2, 60, 64),
    (1_000_000, 0.06, 144, 8),
    (2_000_000, 0.06, 144, 1000),
    (20_000_000, 0.06, 144, 1000),
]
GAME_MESSAGES = 600


class Duel:
    """A host and a guest, and what has reached them."""

    def __init__(self, bits: int, round_trip: float, column: str) -> None:
        conditions = dict(COLUMNS[column])
        frame = conditions.pop("frame", None)
        self.net = Network(1, bandwidth=bits, delay=round_trip / 2, **conditions)
        self.host = self.net.host("Sweep", game="sweep", player="Host")
        self.guest = self.net.join(self.host.address, game="sweep", player="Guest")
        self.guest.wait_joined(60)
        self.net.run(3)
        if frame:
            for machine in self.net.machines:
                machine.frame = partial(Random(machine.ip).uniform, *frame)
        self._one_way = round_trip / 2
        self.downloaded = 0
        self.delays: list[float] = []

    def send(self, session: Session, data: bytes, channel: int) -> None:
        (other,) = (player for player in session.players.values() if not player.is_local)
        session.send(other, data, channel=channel)

    def send_stamp(self, session: Session, size: int) -> None:
        self.send(session, STAMP.pack(self.net.now).ljust(size), 1)

    def play(self, seconds: float) -> None:
        """Let time pass, noting when each message reaches the guest."""
        end = self.net.now + seconds
        while self.net.now < end - 1e-9:
            for event in self.guest.poll(end - self.net.now):
                if isinstance(event, Message) and event.channel == 1:
                    sent_at = STAMP.unpack_from(event.data)[0]
                    self.delays.append(self.net.now - sent_at - self._one_way)
                elif isinstance(event, Message):
                    self.downloaded += len(event.data)
        self.host.poll()

    def milliseconds(self, share: float) -> float:
        return sorted(self.delays)[int(share * len(self.delays))] * 1000


def download(bits: int, round_trip: float, seconds: float, column: str) -> str:
    duel = Duel(bits, round_trip, column)
    step = 0.1 if bits > 10_000 else 1.0
    chunk, sent = bytes(int(bits / 8 * step / 6)), 0
    for _ in ("settling", "measuring"):
        before, duel.delays = duel.downloaded, []
        for _ in range(round(seconds / step)):
            while sent - duel.downloaded < bits / 8 * (6 * round_trip + 10 * step):
                duel.send(duel.host, chunk, 0)
                sent += len(chunk)
            duel.send_stamp(duel.host, 64)
            duel.play(step)
    share = (duel.downloaded - before) * 8 / seconds / bits
    return f"{share:.0%} {duel.milliseconds(0.5):4.0f}"


def game(bits: int, round_trip: float, rate: int, size: int, column: str) -> str:
    duel = Duel(bits, round_trip, column)
    for _ in ("settling", "measuring"):
        duel.delays = []
        for _ in range(GAME_MESSAGES):
            duel.send_stamp(duel.host, size)
            duel.send_stamp(duel.guest, size)
            duel.play(1 / rate)
    return f"{duel.milliseconds(0.99):.0f}"


def print_row(title: str, cells: Iterable[str]) -> None:
    print(f"{title:<29}" + "".join(f"{cell:>10}" for cell in cells))


def describe(bits: int, round_trip: float) -> str:
    speed = f"{bits / 1e6:g}M" if bits >= 1e6 else f"{bits / 1e3:g}k"
    return f"{speed:>5} {round_trip * 1000:4.0f} ms"


def run() -> None:
    with ProcessPoolExecutor(2) as pool:
        downloads = [pool.map(partial(download, *row), COLUMNS) for row in DOWNLOADS]
        games = [pool.map(partial(game, *row), COLUMNS) for row in GAMES]
        print_row("Download: share, delay in ms", COLUMNS)
        for (bits, round_trip, _), cells in zip(DOWNLOADS, downloads, strict=True):
            print_row(describe(bits, round_trip), cells)
        print()
        print_row("Game: p99 delay in ms", COLUMNS)
        for (bits, round_trip, rate, size), cells in zip(GAMES, games, strict=True):
            print_row(f"{describe(bits, round_trip)} {rate:3}/s × {size} B", cells)


if __name__ == "__main__":
    run()
