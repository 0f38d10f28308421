"""docs/anet.md gives every function of Anet a counterpart that exists, or a reason for none."""

import pkgutil
import re
from pathlib import Path

import pytest

ANET_FUNCTIONS = """
    dpAccountActivate dpAccountCreate dpAccountLogin dpAccountLoginA dpAccountLoginW
    dpAddPlayerToGroup dpCastoffSession dpCheckAppVersion dpClose dpCommThaw dpCreate
    dpCreateGroup dpCreatePlayer dpDeclareLobby dpDeletePlayerFromGroup dpDestroy dpDestroyGroup
    dpDestroyPlayer dpDownloadUpdate dpEnableNewPlayers dpEnumApp dpEnumGroupPlayers
    dpEnumGroups dpEnumPlayers dpEnumPlayersEx dpEnumPorts dpEnumServers dpEnumServersEx
    dpEnumSessions dpEnumTransports dpExitFromApp dpFlush dpFreeze dpGetAppVersion dpGetCaps
    dpGetCurrentHostId dpGetCurrentTransportInfo dpGetGameServerEx dpGetParameterLong
    dpGetPlayerBlob dpGetPlayerCaps dpGetPlayerData dpGetPlayerName dpGetPlayerUid
    dpGetSessionDesc dpGetSessionId dpGetStats dpGetTransportInfo dpLaunchApp dpNumPlayers
    dpOpen dpPingUser dpReadAnetInf dpReadyToFreeze dpReceive dpReportAssertionFailure
    dpReportCrash dpReportScore dpReportScore2 dpReportScoreBuf dpReportScoreEnd
    dpReportScoreStart dpRequestEmail dpRequestObjectDeltas dpResolveHostname dpSend
    dpSendPlayerData dpSetActiveThread dpSetClocksPerSec dpSetConnCallback dpSetGameServer
    dpSetGameServerEx dpSetPingIntervals dpSetPlayerBlob dpSetPlayerData dpSetPlayerName
    dpSetSessionDesc dpShutdown dp_enableDebugPrint dp_flushLog dp_getLogFP dp_pack_session
    dp_setLogFP dp_setLogFname dp_unpack_session dpini_GetFile dpini_SetFile
"""

PAGE = (Path(__file__).parents[1] / "docs" / "anet.md").read_text("utf-8")
ROWS = re.findall(r"^\| (`dp.*?)\|(.*?)\|(.*?)\|$", PAGE, re.MULTILINE)


def names(cell):
    return re.findall(r"`([\w.]+)`", cell)


def test_each_function_has_one_row():
    assert sorted(name for row in ROWS for name in names(row[0])) == ANET_FUNCTIONS.split()


@pytest.mark.parametrize("row", ROWS, ids=lambda row: names(row[0])[0])
def test_a_counterpart_exists_or_is_not_needed(row):
    _, counterparts, note = row
    found = [pkgutil.resolve_name(f"anetpy.{name}") for name in names(counterparts)]
    assert found or note.startswith(" Not needed: ")
