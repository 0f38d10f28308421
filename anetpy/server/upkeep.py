"""Hands out updates, and takes in crash reports. Neither needs a login."""

from __future__ import annotations

from anetpy.errors import Problem, ServerError
from anetpy.lobby.crashes import UploadCrash
from anetpy.lobby.updates import CheckUpdate, FetchChunk
from anetpy.server.clients import Client
from anetpy.server.hub import Hub
from anetpy.server.quotas import Buckets
from anetpy.server.store import crashes, updates
from anetpy.server.workers import Workers, storable

_CRASHES_PER_HOUR = 60


class Upkeep:
    """The service."""

    def __init__(self, hub: Hub, workers: Workers) -> None:
        self._hub, self._query = hub, workers.query
        self._uploads = Buckets(_CRASHES_PER_HOUR / 3600, _CRASHES_PER_HOUR)
        hub.handle(CheckUpdate, self._check)
        hub.handle(FetchChunk, self._fetch)
        hub.handle(UploadCrash, self._take_crash)

    async def _check(self, _: Client, asked: CheckUpdate) -> bytes | None:
        storable(asked.game + asked.platform + asked.language)
        return await self._query(updates.newest, asked)

    async def _fetch(self, client: Client, asked: FetchChunk) -> bytes:
        data = await self._query(updates.chunk, asked.sha256, asked.number)
        if data is None:
            raise ServerError(Problem.NOT_FOUND, "that patch is no longer on the server")
        # The size of a patch is no reason to refuse its last pieces.
        client.allowance.take(self._hub.now, cost=-1)
        self._hub.counters["patch_bytes"] += len(data)
        return data

    async def _take_crash(self, client: Client, upload: UploadCrash) -> None:
        if not self._uploads.take(client.ip, self._hub.now):
            raise ServerError(Problem.BUSY, "too many crash reports from this address")
        await self._query(crashes.add, upload.report)
        self._hub.counters["crash_reports"] += 1
