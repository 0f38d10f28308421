"""A crash report, as it is kept in a file and as it is uploaded."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from anetpy.lobby.envelope import BULK, Request
from anetpy.session.protocol import Name, Text

LONGEST_TRACEBACK = 16_000


class CrashReport(Struct, frozen=True, kw_only=True):
    """All that leaves the player's machine."""

    format: Literal[1] = 1
    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    game: Name
    version: Name
    platform: Name
    kind: Literal["crash", "assertion"]
    summary: Text
    traceback: Annotated[str, Meta(max_length=LONGEST_TRACEBACK)]


class UploadCrash(Request[None]):
    channel = BULK

    report: CrashReport
