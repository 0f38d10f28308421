"""The calls to a game server that concern the game itself: its updates and its crashes."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING

from anetpy.errors import InvalidArgument
from anetpy.lobby import updates
from anetpy.lobby.addresses import read_key
from anetpy.lobby.calls import Call
from anetpy.lobby.crashes import CrashReport, UploadCrash
from anetpy.lobby.updates import Update
from anetpy.node.account_calls import Calls
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.files import FilePath
    from anetpy.node.crashes import CrashReports
    from anetpy.node.patches import Download


class UpkeepCalls(Calls):
    """Part of `ServerCalls`."""

    def check_update(
        self,
        game: str,
        version: str,
        *,
        publisher: str,
        platform: str = sys.platform,
        language: str = "en",
    ) -> Call[Update | None]:
        """Ask for a version newer than `version`, signed with the key that `publisher` names."""
        present = updates.version_order(version)
        try:
            key = read_key(checks.text(publisher, "a publisher's key"))
        except InvalidArgument:
            raise InvalidArgument(
                "`publisher` is the key that `anet admin keygen` prints"
            ) from None
        asked = updates.CheckUpdate(
            checks.text(game, "a game's name"),
            checks.text(platform, "a platform").lower(),
            checks.text(language, "a language").lower(),
        )

        def judge(signed: bytes | None) -> Update | None:
            update = None if signed is None else updates.verified(signed, key, asked)
            return update if update and updates.version_order(update.version) > present else None

        with self._node.lock:
            return self.call(asked).then(judge)

    def download_update(self, update: Update, path: FilePath) -> Download:
        """Fetch a patch, carrying on from any earlier attempt. Only a true one reaches `path`."""
        from anetpy.node.patches import Download

        if not isinstance(update, Update) or not update.size:
            raise InvalidArgument("there is no patch to download")
        with self._node.acting():
            return Download(self._uplink, self._node.lock, update, path)

    def upload_crashes(self, reports: CrashReports) -> Call[int]:
        """Send the reports that are kept, and count them. `nouploadcrash` makes it send none."""
        with self._node.lock:
            waiting = reports.pending() if self._node.core.config.upload_crashes else []
            sent: Call[int] = Call(self._uplink)
            sent.settle(0)
            for report in waiting:
                sent = sent.then(partial(self._upload, reports, report))
            return sent

    def _upload(self, reports: CrashReports, report: CrashReport, sent: int) -> Call[int]:
        def cross_off(_: None) -> int:
            reports.discard(report)
            return sent + 1

        return self.call(UploadCrash(report)).then(cross_off)
