"""What newcomers get wrong is refused with advice that works."""

import pytest
from msgspec import Struct

from anetpy import ALL, InvalidArgument
from anetpy.sim import Network


class Move(Struct):
    x: int


class Unlisted(Struct):
    x: int


@pytest.mark.parametrize(
    ("to", "data", "advice"),
    [
        (Move(1), ALL, "the recipient comes first"),
        (ALL, Move, "send an instance"),
        (ALL, "hello", "call .encode"),
        (ALL, Unlisted(1), "list its type"),
        (ALL, {"x": 1}, "send bytes, or a msgspec.Struct"),
    ],
)
def test_sending_what_is_no_message(to, data, advice):
    host = Network(1).host("Duel", game="duel", player="Ada", messages=[Move])
    with pytest.raises(InvalidArgument, match=advice):
        host.send(to, data)


@pytest.mark.parametrize("at", [5000, ("192.0.2.1", 5000)])
def test_hosting_or_looking_at_a_port_or_a_pair(at):
    with pytest.raises(InvalidArgument, match="5000 is not an address; try 'udp://host:port'"):
        Network(1).host("Duel", game="duel", at=at)
    with pytest.raises(InvalidArgument, match="5000 is not an address"):
        Network(1).discover("duel", at=at)
