"""Hands out updates, and takes in crash reports. Neither needs a login."""

from anetpy import limits
from anetpy.errors import Problem, ServerError
from anetpy.lobby.crashes import UploadCrash
from anetpy.lobby.updates import CHUNK, CheckUpdate, FetchChunk
from anetpy.server.clients import Client
from anetpy.server.hub import Hub
from anetpy.server.quotas import Buckets
from anetpy.server.store import crashes, updates
from anetpy.server.workers import Workers, storable

_CRASHES_PER_HOUR = 60
# Well below where clients are dropped for what they have not read.
_CROWDED, _MOST_QUEUED, _MOST_QUEUED_FOR_ONE = 16 * limits.MIB, 48 * limits.MIB, limits.MIB


class Upkeep:
    """The service. Patches have their own workers."""

    def __init__(self, hub: Hub, workers: Workers, fetchers: Workers) -> None:
        self._hub, self._query, self._fetchers = hub, workers.query, fetchers
        self._uploads = Buckets(_CRASHES_PER_HOUR / 3600, _CRASHES_PER_HOUR)
        hub.handle(CheckUpdate, self._check)
        hub.handle(FetchChunk, self._fetch)
        hub.handle(UploadCrash, self._take_crash)

    async def _check(self, _: Client, asked: CheckUpdate) -> bytes | None:
        storable(asked.game + asked.platform + asked.language)
        return await self._query(updates.newest, asked)

    async def _fetch(self, client: Client, asked: FetchChunk) -> bytes:
        self._check_room(client)
        data = await self._fetchers.query(updates.chunk, asked.sha256, asked.number)
        self._check_room(client)
        if data is None:
            raise ServerError(Problem.NOT_FOUND, "that patch is no longer on the server")
        # The size of a patch is no reason to refuse its last pieces.
        client.allowance.take(self._hub.now, cost=-1)
        self._hub.counters["patch_bytes"] += len(data)
        return data

    def _check_room(self, client: Client) -> None:
        """When a crowd downloads, each gets a piece at a time, and beyond that they take turns."""
        queued = self._hub.endpoint.queued
        share = CHUNK // 2 if queued > _CROWDED else _MOST_QUEUED_FOR_ONE
        if queued > _MOST_QUEUED or client.link.queued > share:
            raise ServerError(Problem.BUSY, "too many are downloading; try again shortly")

    async def _take_crash(self, client: Client, upload: UploadCrash) -> None:
        if not self._uploads.take(client.ip, self._hub.now):
            raise ServerError(Problem.BUSY, "too many crash reports from this address")
        await self._query(crashes.add, upload.report)
        self._hub.counters["crash_reports"] += 1
