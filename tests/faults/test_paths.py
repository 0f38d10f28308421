"""Paths that are narrow, that shrink, or that move."""

import random

import pytest

from anetpy import HOST, Delivery, Message, PlayerLeft, Reason, SessionLost
from anetpy.sim import Network
from simulated import only, party, received, seen_by

KIB, MIB = 1 << 10, 1 << 20


def test_a_megabyte_passes_a_vpn_and_no_datagram_is_too_large_for_it():
    net = Network(1, delay=0.02, mtu=1280)
    host, guest = party(net)
    guest.send(HOST, data := random.Random(1).randbytes(MIB))
    net.run(10)
    assert received(host) == [data]
    assert guest.stats.datagrams_lost == 0


@pytest.mark.parametrize("mtu", [1200, 576, 200, 110])
@pytest.mark.parametrize("forwarded", [False, True])
def test_large_datagrams_stop_passing_one_way_and_the_link_recovers(mtu, forwarded):
    net = Network(1, delay=0.02)
    _, one, other = party(net, 3)
    if forwarded:
        net.partition([one], [other])
    one.send(seen_by(one, other), bytes(20 * KIB))
    net.run(5)
    net.machine(other).set(mtu=mtu)
    one.send(seen_by(one, other), data := random.Random(1).randbytes(20 * KIB))
    net.run_until(lambda: other.stats.messages_received == 2, timeout=30)
    assert received(other) == [bytes(20 * KIB), data]


def snapshots_that_arrive(net, host, guest, count):
    for _ in range(count):
        guest.send(HOST, bytes(1000), delivery=Delivery.LATEST)
        net.run(1 / 30)
    return len(received(host))


def test_unreliable_snapshots_also_find_the_size_that_passes():
    net = Network(1, delay=0.02)
    host, guest = party(net)
    net.machine(host).set(mtu=576)
    assert snapshots_that_arrive(net, host, guest, 60) > 15
    assert snapshots_that_arrive(net, host, guest, 450) >= 449


def test_the_full_size_comes_back_when_the_path_allows_it():
    net = Network(1, delay=0.02)
    host, guest = party(net)
    net.machine(host).set(mtu=576)
    snapshots_that_arrive(net, host, guest, 60)
    net.machine(host).set(mtu=1500)
    snapshots_that_arrive(net, host, guest, 150)
    before = guest.stats.datagrams_sent
    assert snapshots_that_arrive(net, host, guest, 30) == 30
    assert guest.stats.datagrams_sent - before < 40


def test_a_path_that_passes_acks_but_no_data_ends_with_an_error():
    net = Network(1, delay=0.02)
    host, guest = party(net, migrate=False)
    net.machine(guest).set(mtu=68)
    host.send(seen_by(host, guest), bytes(5000))
    net.run(90)
    (left,) = only(PlayerLeft, host.poll())
    assert left.reason is Reason.TIMED_OUT
    assert only(SessionLost, guest.poll())


def test_a_guest_changes_port_then_address_and_a_late_packet_does_not_switch_back():
    net = Network(1, delay=0.02, loss=0.02, bandwidth=2e6)
    host, guest = party(net)
    player, machine = seen_by(host, guest), net.machine(guest)
    sent = [b"%4d" % number * 500 for number in range(600)]
    for data in sent:
        guest.send(HOST, data)
    withheld, destinations = [], set()
    for keep_ip in True, False:
        net.run(1)
        net.tap = lambda *datagram: withheld.append(datagram) or []
        guest.send(HOST, b"", delivery=Delivery.UNRELIABLE)
        net.run(0.01)
        net.tap = None
        machine.move(keep_ip=keep_ip)
    net.run(1)
    assert guest.stats.queued
    late = [each for each in withheld if each[1] == host.address]
    assert len({source for source, _, _ in late}) == 2
    net.tap = lambda source, destination, datagram: destinations.add(destination)
    for datagram in late:
        net.inject(*datagram)
    net.run(15)
    events = host.poll()
    assert [m.data for m in only(Message, events) if m.data] == sent
    assert {message.sender for message in only(Message, events)} == {player}
    assert destinations == {host.address, player.address}
    assert machine.ip in player.address


def test_a_growing_snapshot_stays_unreliable_and_its_remains_expire():
    net = Network(1, delay=0.02, loss=0.02)
    host, guest = party(net)
    sizes = [round(500 * (64 * KIB / 500) ** (step / 149)) for step in range(150)]
    for size in sizes:
        guest.send(HOST, bytes(size), delivery=Delivery.UNRELIABLE)
        assert guest.stats.queued == 0
        net.run(0.1)
    net.run(10)
    arrived = [len(data) for data in received(host)]
    assert arrived == sorted(set(arrived).intersection(sizes))
    assert max(arrived) > 50 * KIB
    missing = set(sizes).difference(arrived)
    counted = host.stats.unreliable_dropped + guest.stats.unreliable_dropped
    # A snapshot of which nothing arrived shows only as a lost datagram.
    assert 10 < sum(size > 3000 for size in missing) <= counted <= len(missing)
    assert guest.stats.datagrams_lost >= len(missing) - guest.stats.unreliable_dropped
    assert guest.stats.bytes_sent < 1.05 * sum(sizes)


@pytest.mark.parametrize(("bandwidth", "worst_delay"), [(256e3, 0.35), (25e6, 0.1)])
def test_a_map_fills_the_link_and_input_stays_prompt(bandwidth, worst_delay):
    net = Network(1, delay=0.025, bandwidth=bandwidth, queue=1.0)
    host, guest = party(net)
    player, started = seen_by(host, guest), net.now
    host.send(player, bytes(3 * MIB), channel=1)
    sent_at, delays, map_took = [], [], None
    while map_took is None:
        sent_at.append(net.now)
        host.send(player, b"input")
        tick_ends = net.now + 1 / 30
        while net.now < tick_ends - 1e-9:
            for message in only(Message, guest.poll(tick_ends - net.now)):
                if message.channel:
                    map_took = net.now - started
                else:
                    delays.append(net.now - sent_at[len(delays)])
    ramp_up = 0.3
    assert 3 * MIB * 8 / (map_took - ramp_up) > 0.8 * bandwidth
    assert len(delays) >= len(sent_at) - 30 * worst_delay
    assert max(delays) < worst_delay
