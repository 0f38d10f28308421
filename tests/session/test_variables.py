import copy
import random

import pytest

import anetpy
from anetpy import ALL, HOST, Message, VarChanged
from anetpy.sim import Network
from simulated import GAME, only, party, seen_by

MIB = 1 << 20


def shape(value):
    """Describe a value with its types, which == overlooks."""
    if isinstance(value, dict):
        return "dict", [(shape(key), shape(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return "list" if isinstance(value, list) else "tuple", [shape(item) for item in value]
    return type(value).__name__, value


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        1,
        -(2**63),
        1.0,
        "é" * 50,
        b"",
        bytes(5000),
        (),
        [(1, 2), [3]],
        {(0, 1): {2: "x"}},
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_value_reads_the_same_everywhere(value):
    net = Network(1, delay=0.01)
    sessions = party(net, 3)
    writer = sessions[1]
    writer.me.vars["key"] = value
    assert shape(writer.me.vars["key"]) == shape(value)
    net.run(1)
    for session in sessions:
        player = seen_by(session, writer)
        assert session.poll() == [VarChanged(player, "key", value)]
        assert shape(player.vars["key"]) == shape(value)


def test_changing_a_value_in_place_raises_and_copies_are_ordinary():
    (host,) = party(Network(1), 1)
    original = {"bag": [1]}
    host.vars["kit"] = original
    original["bag"].append(2)
    with pytest.raises(anetpy.ReadOnlyValue):
        host.vars["kit"]["bag"].append(3)
    with pytest.raises(anetpy.ReadOnlyValue):
        host.vars["kit"]["hat"] = 1
    kit = copy.deepcopy(host.vars["kit"])
    kit["bag"].append(4)
    assert (host.vars["kit"], kit) == ({"bag": [1]}, {"bag": [1, 4]})


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    "value",
    [object(), {1, 2}, 2**70, "\ud800", nested(40), [0] * 100_001, bytes(16 * MIB + 1)],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_held_is_refused_and_the_old_value_stays(value):
    (host,) = party(Network(1), 1)
    host.vars["key"] = "old"
    with pytest.raises(anetpy.InvalidArgument):
        host.vars["key"] = value
    assert host.vars == {"key": "old"}


def test_only_owners_write():
    host, guest = party(Network(1))
    for variables in guest.vars, guest.host_player.vars, seen_by(host, guest).vars:
        with pytest.raises(anetpy.NotPermitted):
            variables["key"] = 1


def test_a_thousand_writes_take_far_fewer_sends_and_the_last_arrives():
    net = Network(2, delay=0.05, loss=0.2)
    _, writer, reader = party(net, 3)
    for number in range(1000):
        writer.me.vars["score"] = number
        net.run(0.005)
    net.run(10)
    seen = [event.value for event in only(VarChanged, reader.poll())]
    assert seen == sorted(seen)
    assert seen[-1] == 999
    assert len(seen) < 120


def test_deleting():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    host.vars["map"] = "docks"
    net.run(1)
    del host.vars["map"]
    net.run(1)
    assert guest.poll() == [VarChanged(None, "map", "docks"), VarChanged(None, "map", None)]
    assert guest.vars == {}


def test_a_late_joiner_has_small_values_at_once_and_watches_large_ones_arrive():
    net = Network(1, delay=0.02, bandwidth=4e6)
    host, guest = party(net)
    level = random.Random(1).randbytes(MIB)
    host.vars.update(level=level, small=bytes(1024))
    guest.me.vars["team"] = "red"
    net.run(10)
    late = net.join(host.address, game=GAME)
    late.wait_joined()
    assert late.vars == {"small": bytes(1024)}
    assert seen_by(late, guest).vars == {"team": "red"}
    progress = []
    while "level" in late.vars.pending:
        progress.append(late.vars.pending["level"][0])
        net.run(0.2)
    assert progress == sorted(progress)
    assert len(set(progress)) > 5
    assert late.vars["level"] == level


def test_a_large_value_does_not_delay_messages():
    net = Network(1, delay=0.03, bandwidth=1e6)
    host, guest = party(net)
    host.vars["level"] = bytes(2 * MIB)
    net.run(3)
    for _ in range(50):
        sent = net.now
        host.send(ALL, b"input")
        assert only(Message, guest.poll(1))
        assert net.now - sent < 0.12
        net.run(0.1)
    assert guest.vars.pending


def test_a_large_value_that_keeps_changing_still_arrives():
    net = Network(1, delay=0.03, bandwidth=2e6)
    host, guest = party(net)
    for number in range(60):
        host.vars["picture"] = bytes([number]) * 200_000
        net.run(0.2)
    assert len(only(VarChanged, guest.poll())) >= 3
    net.run(10)
    assert (guest.vars["picture"][0], guest.vars.pending) == (59, {})


@pytest.mark.parametrize("size", [10, 100_000])
def test_an_on_demand_value_goes_only_where_it_is_sent(size):
    net = Network(1, delay=0.02, loss=0.1)
    host, owner, asker, other = party(net, 4)
    owner.me.vars.set("taunt", bytes(size), on_demand=True)
    owner.me.vars.send("taunt", seen_by(owner, asker))
    net.run(10)
    assert seen_by(asker, owner).vars == {"taunt": bytes(size)}
    assert seen_by(host, owner).vars == {}
    owner.me.vars.send("taunt", HOST)
    net.run(10)
    late = net.join(host.address, game=GAME)
    net.run(10)
    assert seen_by(host, owner).vars == {"taunt": bytes(size)}
    assert seen_by(other, owner).vars == seen_by(late, owner).vars == {}


def test_all_copies_end_equal_when_everything_changes_during_a_join():
    net = Network(3, delay=0.5, loss=0.1)
    host, guest = party(net)
    group = host.create_group("busy")
    late = net.join(host.address, game=GAME, player="Cal")
    for tick in range(200):
        host.vars[tick % 7] = guest.me.vars[tick % 5] = tick
        (group.add if tick % 2 else group.remove)(seen_by(host, guest))
        net.run(0.05)
    net.run(30)
    for session in guest, late:
        assert session.vars == host.vars
        assert seen_by(session, guest).vars == seen_by(host, guest).vars != {}
        assert [player.name for player in session.groups[group.id].members] == ["Ben"]


def test_a_machines_variables_have_a_budget():
    (host,) = party(Network(1), 1)
    for key in range(3):
        host.me.vars[key] = bytes(16 * MIB)
    with pytest.raises(anetpy.LimitExceeded, match="64 MiB"):
        host.me.vars[3] = bytes(16 * MIB)
    del host.me.vars[0]
    host.me.vars[3] = bytes(16 * MIB)


def test_what_setdefault_returns_is_read_only_too():
    (host,) = party(Network(1), 1)
    with pytest.raises(anetpy.ReadOnlyValue):
        host.vars.setdefault("bag", []).append("rope")
