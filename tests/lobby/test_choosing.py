"""bootserv.txt, the servers that servers tell of, and their pings."""

from pathlib import Path

import pytest

import anetpy
from anetpy.lobby import census, messages
from served import publish


def test_no_server_is_built_in(net, server):
    sent = []
    net.tap = lambda *datagram: sent.append(datagram)
    assert net.list_servers() == []
    assert sent == []


def test_servers_come_best_first_with_their_pings_losses_and_counts(net):
    far, near, lossy, dead = (net.server(name=name) for name in ("Far", "Near", "Lossy", "Dead"))
    publish(net, far)
    net.connect(far.address).wait_connected()
    far.machine.set(delay=0.1)
    lossy.machine.set(loss=0.5)
    dead.crash()
    Path("bootserv.txt").write_text(f"{dead.url} dead.example\n{far.url} far.example\n")
    found = net.list_servers([lossy.url, near.url], timeout=3)
    assert [info.name for info in found] == ["Near", "Far", "Lossy", "dead.example"]
    assert [info.rtt for info in found] == pytest.approx([0.04, 0.12, 0.04, None])
    assert [info.loss for info in found] == [0, 0, pytest.approx(0.5, abs=0.3), 1]
    assert (found[1].users, found[1].games) == (2, 1)
    assert len(net.discover(server=found[1])) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_bootserv_is_read_as_anet_read_it(net, encoding):
    text = "10.9.9.1  café  extra words\r\nshort\r\n\r\n# a note\r\n\t10.9.9.2:7000\tsecond"
    Path("list.txt").write_bytes(text.encode(encoding))
    found = net.list_servers(bootserv="list.txt", timeout=0)
    assert [(info.address, info.name) for info in found] == [
        ("udp://10.9.9.1:21157", "café"),
        ("udp://10.9.9.2:7000", "second"),
    ]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("10.9.9.1", "10.9.9.1:21157"),
        ("udp://10.9.9.1;ours", "10.9.9.1:21157"),
        ("10.9.9.1# ours", "10.9.9.1:21157"),
        ("10.9.9.1 #ours", "10.9.9.1:21157"),
        ("10.9.9.1 Den; ours", "Den"),
        ("10.9.9.1 Den// ours", "Den"),
        ("10.9.9.1, Den", "Den"),
        ('"10.9.9.1"\u00a0"The Den"', "The Den"),
    ],
)
def test_bootserv_as_people_type_it(net, line, name):
    Path("bootserv.txt").write_text(f"Servers:\n  ; 10.9.9.2 old\n{line}\n", "utf-8")
    (info,) = net.list_servers(timeout=0)
    assert (info.address, info.name) == ("udp://10.9.9.1:21157", name)


@pytest.mark.parametrize("header", ["Address Name", "server,name", '"IP address"\tLocation'])
def test_a_header_row_in_bootserv_is_no_server(net, header):
    Path("bootserv.txt").write_text(f"{header}\n10.9.9.1 Den\n")
    assert [info.name for info in net.list_servers(timeout=0)] == ["Den"]


def test_a_bad_bootserv_is_named(net):
    with pytest.raises(anetpy.ConfigError, match=r"missing\.txt"):
        net.list_servers(bootserv="missing.txt")
    Path("bootserv.txt").write_text("10.9.9.1 fine\ntcp://10.9.9.2 not\n")
    with pytest.raises(anetpy.ConfigError, match="line 2"):
        net.list_servers()


def test_the_servers_that_one_tells_of_are_kept_and_listed_only_with_it(net):
    friend, stranger = net.server(name="Friend"), net.server(name="Stranger")
    teller = net.server(name="Teller", other_servers=((friend.address, "friend"),))
    machine = net.add_machine()
    assert len(machine.list_servers(teller.url)) == 1
    machine.discover(server=teller.url)
    teller.crash()
    best, gone = machine.list_servers(teller.url)
    assert (best.address, gone.address, gone.rtt) == (friend.address, teller.address, None)
    assert [info.name for info in machine.list_servers(stranger.url)] == ["Stranger"]


def test_a_ping_is_never_answered_with_more_than_it_brought(net):
    server = net.server(name="☃" * 64)
    answers = []
    net.tap = lambda _source, _target, datagram: answers.append(datagram)
    ping = census.encode(messages.Census(b"12345678"))
    for datagram in (ping, ping[:60], ping[:8], ping[:7] + b"\xff" * 300):
        net.inject("udp://10.9.9.9:1", server.url, datagram)
    net.run(1)
    assert [len(answer) <= len(ping) for answer in answers] == [True]
