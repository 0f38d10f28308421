"""The examples in docs/session-protocol.md are what the code sends."""

import re
from pathlib import Path

from anetpy import Reason
from anetpy.session import protocol as p
from anetpy.session import values

PAGE = Path(__file__).parents[2] / "docs" / "session-protocol.md"


def test_the_documented_bytes():
    documented = re.findall(r"\| `([0-9a-f ]+)` \|$", PAGE.read_text("utf-8"), re.MULTILINE)
    route, batch, postcard, asked, removed, claim, value = map(bytes.fromhex, documented)
    for wire, decode, meaning in [
        (route, p.decode_route, (2, 2, p.TO_ALL)),
        (batch, p.decode_batch, [b"a", b"bc"]),
        (postcard, p.decode_postcard, (2, 2, p.TO_ALL, 5, 1, b"a")),
        (asked, p.decode_notice, p.Asked(2, 1, p.Lockstep(2, p.TO_ALL, 0, b"a"))),
        (removed, p.decode_change, p.MachineRemoved(2, Reason.KICKED, "no")),
        (claim, p.decode_notice, p.Claim(1)),
    ]:
        assert p.encode(meaning) == wire
        assert decode(wire) == meaning
    assert values.encode((1, "a")) == value
    assert values.decode(value)[0] == (1, "a")
