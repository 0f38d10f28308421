"""The examples of docs/server-protocol.md."""

import re
from pathlib import Path

from msgspec import Raw

from anetpy.lobby import messages
from anetpy.lobby.addresses import longest_code
from anetpy.lobby.envelope import NOTHING, Asking, Reply, encode, encode_push
from anetpy.session.outside import room_pass, session_id

PAGE = Path(__file__).parents[2] / "docs" / "server-protocol.md"


def test_the_examples_match_the_code():
    examples = PAGE.read_text("utf-8").partition("## Examples")[2].partition("\n## ")[0]
    session = session_id(room_pass(bytes(32)))
    assert [bytes.fromhex(each) for each in re.findall(r"`([0-9a-f ]+)` \|\n", examples)] == [
        encode(Asking(1, "Watch", Raw(encode(messages.Watch("go"))))),
        encode(Reply(1, NOTHING)),
        encode(Reply(2, NOTHING, "busy", "no")),
        encode_push(messages.Said(3, "hi")),
        session,
    ]
    assert f"code is {longest_code(session)[:6]} " in examples
