"""A deleted variable stays deleted, however many go and whoever missed it."""

import pytest

import anetpy
from anetpy.sim import Network
from simulated import only, party, seen_by

MANY = 2500


def delete_many(net, variables):
    for key in range(MANY):
        variables[key] = key
        del variables[key]
        if key % 250 == 0:
            net.run(0.2)


@pytest.mark.parametrize("size", [1, 5000])
@pytest.mark.parametrize("whose", ["session", "player"])
@pytest.mark.parametrize("laggard", [1, 2], ids=["heir", "guest"])
def test_a_guest_that_missed_the_deletions_brings_nothing_back(laggard, whose, size):
    net = Network(1, delay=0.01)
    host, *guests = sessions = party(net, 4)
    owner = guests[-1]

    def copy_on(session):
        return session.vars if whose == "session" else seen_by(session, owner).vars

    variables = host.vars if whose == "session" else owner.me.vars
    variables.update(doomed=bytes(size), kept=bytes(size))
    net.run(2)
    net.block(host, sessions[laggard])
    del variables["doomed"]
    delete_many(net, variables)
    net.run(1)
    net.machine(host).crash()
    net.run(25)
    assert [session.is_host for session in guests] == [True, False, False]
    for session in guests:
        assert copy_on(session) == {"kept": bytes(size)}
        changes = [e.value for e in only(anetpy.VarChanged, session.poll()) if e.key == "doomed"]
        assert changes == [bytes(size), None]


def test_values_on_their_way_outlive_many_deletions(tmp_path):
    net = Network(1, delay=0.01, bandwidth=2e6)
    host, owner, asker = party(net, 3)
    owner.me.vars["large"] = bytes(1_000_000)
    owner.me.vars.set("private", "hello", on_demand=True)
    delete_many(net, owner.me.vars)
    owner.me.vars.send("private", seen_by(owner, asker))
    host.freeze(tmp_path / "freeze.dat")
    host = net.machine(host).thaw(tmp_path / "freeze.dat")
    delete_many(net, owner.me.vars)
    net.run(30)
    assert seen_by(asker, owner).vars == {"large": bytes(1_000_000), "private": "hello"}
    assert seen_by(host, owner).vars == {"large": bytes(1_000_000)}


def test_a_new_hosts_deletions_spare_what_it_has_yet_to_hear_of():
    net = Network(1, delay=0.01)
    host, heir = party(net)
    host.vars["map"] = bytes(1_000_000)
    host.transfer_host(seen_by(host, heir))
    net.run_until(lambda: heir.is_host)
    delete_many(net, heir.vars)
    net.run(10)
    assert heir.vars == host.vars == {"map": bytes(1_000_000)}


@pytest.mark.parametrize("key", [True, 1.0])
def test_a_key_that_only_equals_a_real_one_does_not_reach_the_wire(key):
    net = Network(1)
    host, guest = party(net)
    guest.me.vars[1] = "one"
    with pytest.raises(anetpy.InvalidArgument):
        del guest.me.vars[key]
    net.run(1)
    assert seen_by(host, guest).vars == {1: "one"}
