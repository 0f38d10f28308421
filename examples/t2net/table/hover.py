"""Shows the other machines where this one's pieces are, as often as each link can afford.

Nothing depends on these messages, and only the newest matters: that is what LATEST is for.
"""

from __future__ import annotations

from anetpy import Delivery, Session
from t2net.table.messages import HOVER_CHANNEL, Hover
from t2net.views import Pose

SHORTEST_INTERVAL = 1 / 30
LINK_SHARE = 0.25
DATAGRAM_BYTES = 50
POSE_BYTES = 8
SLOW_LINE = 960
"""The bytes a second to assume before there is a link."""


class Hoverer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._sent: dict[int, tuple[float, dict[int, Pose]]] = {}

    def show(self, poses: dict[int, Pose]) -> None:
        if not poses:
            return
        now = self._session.clock
        others = [p for p in self._session.players.values() if p.id == p.machine and not p.is_local]
        # A slow line leads to the host, and so carries what is sent to every other machine too.
        cost = (DATAGRAM_BYTES + POSE_BYTES * len(poses)) * len(others)
        self._sent = {other.id: self._sent.get(other.id, (0.0, {})) for other in others}
        for other in others:
            when, last = self._sent[other.id]
            interval = max(SHORTEST_INTERVAL, cost / (LINK_SHARE * (other.rate or SLOW_LINE)))
            if poses != last and now >= when + interval and not other.quiet:
                self._session.send(
                    other, Hover(poses), delivery=Delivery.LATEST, channel=HOVER_CHANNEL
                )
                self._sent[other.id] = now, poses
