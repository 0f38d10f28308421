"""Takes scores from hosts, and gives leaderboards to anyone.

The server checks who reports and who played, but not what happened: that is the host's word.
"""

from concurrent.futures import Future
from functools import partial

from anetpy.errors import Problem, ServerError
from anetpy.lobby.scores import GetLeaderboard, ReportScores, Standing
from anetpy.server.clients import Client
from anetpy.server.hub import Hub
from anetpy.server.quotas import Buckets
from anetpy.server.rooms import Rooms
from anetpy.server.store import scores
from anetpy.server.workers import Workers, storable

_BEAT_SECONDS = 0.5
_BEATS_FOR_A_NEW_HOST = 12
_MOST_AWAITING_HOSTS = 256
_MOST_SCORES_HELD = 100_000
_SCORES_PER_SECOND, _SCORES_AT_ONCE = 100, 20_000
_BOARDS_PER_SECOND, _BOARDS_AT_ONCE = 5, 100


class Scores:
    """The service. Reading and writing have their own workers."""

    def __init__(self, hub: Hub, rooms: Rooms, writers: Workers, readers: Workers) -> None:
        self._hub, self._rooms, self._writers, self._readers = hub, rooms, writers, readers
        self._writes = Buckets(_SCORES_PER_SECOND, _SCORES_AT_ONCE)
        self._reads = Buckets(_BOARDS_PER_SECOND, _BOARDS_AT_ONCE)
        self._sleepers: list[Future[None]] = []
        self._scores_held = 0
        hub.handle(ReportScores, self._report)
        hub.handle(GetLeaderboard, self._leaderboard)
        hub.every(_BEAT_SECONDS, self._beat)

    async def _report(self, client: Client, report: ReportScores) -> None:
        cost = sum(1 + len(entrant.marks) for entrant in report.entrants)
        if not self._writes.take(client.ip, self._hub.now, cost):
            raise ServerError(Problem.BUSY, "too many scores from this address; try again later")
        if self._scores_held + cost > _MOST_SCORES_HELD:
            raise ServerError(Problem.BUSY, "the server is busy; try again shortly")
        self._scores_held += cost
        try:
            await self._record(client, report)
        finally:
            self._scores_held -= cost

    async def _record(self, client: Client, report: ReportScores) -> None:
        name = (report.session, storable(report.round))
        game = await self._game_hosted_by(client, report.session)
        marks = await self._writers.do(partial(self._vouched_marks, report))
        if game is not None and await self._writers.query(scores.record, game, *name, marks):
            self._hub.counters["score_reports"] += 1
            return
        earlier = await self._writers.query(scores.recorded, *name)
        if earlier is None:
            raise ServerError(Problem.NOT_PERMITTED, "only the session's host reports its scores")
        if earlier != marks:
            raise ServerError(Problem.TAKEN, f"round {report.round} has other scores already")

    async def _game_hosted_by(self, client: Client, session: bytes) -> str | None:
        """After a reconnect or a migration, a report can overtake its host's claim to the room."""
        for _ in range(_BEATS_FOR_A_NEW_HOST):
            room = self._rooms.rooms.get(session)
            if room and room.listing and room.host and room.host.client is client:
                return storable(room.listing.offer.game)
            if len(self._sleepers) >= _MOST_AWAITING_HOSTS:
                raise ServerError(Problem.BUSY, "the server is busy; try again shortly")
            self._sleepers.append(Future())
            await self._hub.wait(self._sleepers[-1])
        return None

    def _beat(self) -> None:
        while self._sleepers:
            self._sleepers.pop().set_result(None)

    def _vouched_marks(self, report: ReportScores) -> scores.Marks:
        by_uid = {}
        for entrant in report.entrants:
            voucher = self._hub.notary.read(entrant.voucher)
            if voucher is None or voucher.session != report.session:
                raise ServerError(Problem.NOT_LOGGED_IN, "not every player is logged in here")
            if entrant.marks and voucher.uid in by_uid:
                raise ServerError(Problem.BAD_REQUEST, f"two players scored as {voucher.name}")
            if entrant.marks:
                by_uid[voucher.uid] = entrant.marks
        return {(uid, id): mark for uid, marks in by_uid.items() for id, mark in marks.items()}

    async def _leaderboard(self, client: Client, asked: GetLeaderboard) -> list[Standing]:
        if not self._reads.take(client.ip, self._hub.now):
            raise ServerError(Problem.BUSY, "too many leaderboards were asked for; wait a moment")
        storable(asked.game)
        return await self._readers.query(scores.leaderboard, asked)
