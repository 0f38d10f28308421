"""Shows the other machines where this one's pieces are, as often as each link can afford.

Nothing depends on these messages, and only the newest matters: that is what LATEST is for.
"""

from math import inf

from msgspec import Struct, field

from anetpy import Delivery, Player, Session
from t2net.table.messages import HOVER_CHANNEL, Hover
from t2net.views import Pose

SHORTEST_INTERVAL = 1 / 30
LINK_SHARE = 0.25
UPDATE_BYTES = 100
"""A datagram with a pose or two, and its acknowledgement."""
HARMLESS_QUEUE = 0.02
QUEUE_WEIGHT = 8
ROUND_TRIPS = 2
"""On a slow line, a round trip is mostly sending time, so this keeps half of the line free."""


class Viewer(Struct):
    """Another machine, and what it was last shown."""

    poses: dict[int, Pose] = field(default_factory=dict)
    shown_at: float = -inf
    best_rtt: float = inf

    def interval(self, player: Player, viewers: int) -> float:
        """Return the time between updates. One slow line may carry those of all the viewers."""
        if (rtt := player.rtt) is None or not (rate := player.rate) or player.quiet:
            return inf
        self.best_rtt = min(self.best_rtt, rtt)
        # Only a wire's rate is known beforehand. Elsewhere, a slow path shows as a growing delay.
        queue = rtt - self.best_rtt - HARMLESS_QUEUE
        cost = max(UPDATE_BYTES / (LINK_SHARE * rate), QUEUE_WEIGHT * queue)
        return max(SHORTEST_INTERVAL, ROUND_TRIPS * rtt, cost * viewers)


class Hoverer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._viewers: dict[Player, Viewer] = {}

    def show(self, poses: dict[int, Pose]) -> None:
        if not poses:
            return
        now, players = self._session.clock, self._session.players.values()
        firsts = [each for each in players if each.id == each.machine and not each.is_local]
        self._viewers = {each: self._viewers.get(each) or Viewer() for each in firsts}
        for player, viewer in self._viewers.items():
            if poses != viewer.poses and now - viewer.shown_at > viewer.interval(
                player, len(firsts)
            ):
                viewer.poses, viewer.shown_at = poses, now
                self._session.send(
                    player, Hover(poses), delivery=Delivery.LATEST, channel=HOVER_CHANNEL
                )
