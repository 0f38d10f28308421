"""How two endless downloads share one loss-free bottleneck.

The second starts once the first has filled the link, since a latecomer that takes the standing
queue for the path's own delay is how delay-based congestion control turns unfair.
"""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from benchmarks.figures import Figure, Settings, Target, Workload
from benchmarks.harness import MIB, connect, milliseconds
from benchmarks.libraries import ANETPY, library
from benchmarks.relay import Path, bottleneck, open_relay

CHUNK = os.urandom(64 * 1024)
BACKLOG = 2 * MIB  # Four times what the path and its queue hold.
HEAD_START = 2.0
SETTLING = 3.0
SECONDS = 12.0


class Flow:
    def __init__(self, stack: ExitStack, name: str, path: Path) -> None:
        self._host, (self._guest,) = connect(stack, library(name), via=path.route_to)
        self._sent = 0
        self.received = 0

    def top_up(self) -> None:
        if chunks := (BACKLOG - (self._sent - self.received)) // len(CHUNK):
            self._host.send([CHUNK] * chunks)
            self._sent += chunks * len(CHUNK)

    def poll(self) -> None:
        self._host.poll()
        self.received += sum(map(len, self._guest.poll()))


def flow_for(seconds: float, flows: Sequence[Flow], sending: Sequence[Flow]) -> list[int]:
    """Run the flows, and return the bytes that each delivered meanwhile."""
    before = [flow.received for flow in flows]
    for _ in milliseconds(seconds):
        for flow in sending:
            flow.top_up()
        for flow in flows:
            flow.poll()
    return [flow.received - earlier for flow, earlier in zip(flows, before, strict=True)]


def measure(names: tuple[str, str], least_share: float, settings: Settings) -> list[Figure]:
    if not set(names) <= set(settings.libraries):
        return []
    seconds = SECONDS * settings.effort
    with ExitStack() as stack:
        path = stack.enter_context(open_relay()).add_path(bottleneck(), settings.seed)
        flows = [Flow(stack, name, path) for name in names]
        flow_for(HEAD_START, flows, sending=flows[:1])
        flow_for(SETTLING, flows, sending=flows)
        delivered = flow_for(seconds, flows, sending=flows)
    figure = partial(Figure, ", then ".join(names), more_is_better=True)
    shares = [
        figure(
            f"share of the {turn} ({name})",
            "%",
            {ANETPY: 100 * size / sum(delivered)},
            [Target("≥", least_share)],
        )
        for turn, name, size in zip(("first", "second"), names, delivered, strict=True)
    ]
    total = sum(delivered) * 8 / seconds / 1e6
    return [*shares, figure("goodput of both", "Mbit/s", {ANETPY: total})]


WORKLOADS: dict[str, Workload] = {
    "fair-self": partial(measure, (ANETPY, ANETPY), 35),
    "fair-before-quic": partial(measure, (ANETPY, "aioquic"), 25),
    "fair-after-quic": partial(measure, ("aioquic", ANETPY), 25),
}
