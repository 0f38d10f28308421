"""Two homes behind real Linux NAT, and a server between them, all in network namespaces.

This namespace is the internet, and holds the server. Each home is a router with nftables'
masquerade and a firewall, and a player's machine behind it.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

import anetpy
from isolated import isolated, shell
from served import real_server
from simulated import GAME, received

SERVER = "udp://198.18.0.1:21157"
RULES = """
table ip home {
    chain out { type nat hook postrouting priority srcnat; oifname "wan" masquerade %s; }
    chain in { type filter hook input priority filter; iifname "wan" drop; }
    chain through { type filter hook forward priority filter; iifname "wan" ct state new drop; }
}
"""

pytestmark = pytest.mark.skipif(
    os.name != "posix"
    or os.geteuid() != 0
    or not shutil.which("nft", path=os.environ.get("PATH", "") + ":/usr/sbin"),
    reason="needs root and nftables",
)


@contextmanager
def namespace():
    """Yield the id of a process that holds a new network namespace."""
    command = ["unshare", "--net", "sh", "-c", "ip link set lo up; echo; read finished"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield holder.pid


def inside(pid, *command):
    return ["nsenter", f"--net=/proc/{pid}/ns/net", *command]


def build_home(stack, number, masquerade):
    router, machine = stack.enter_context(namespace()), stack.enter_context(namespace())
    shell(
        f"ip link add isp{number} type veth peer name wan netns {router};"
        f"ip address add 198.18.{number}.1/24 dev isp{number}; ip link set isp{number} up"
    )
    setup = (
        f"ip address add 198.18.{number}.2/24 dev wan; ip link set wan up;"
        f"ip route add default via 198.18.{number}.1;"
        f"ip link add lan type veth peer name eth netns {machine};"
        "ip address add 192.168.1.1/24 dev lan; ip link set lan up;"
        "echo 1 > /proc/sys/net/ipv4/ip_forward; nft -f -"
    )
    subprocess.run(
        inside(router, "sh", "-ec", setup), input=RULES % masquerade, text=True, check=True
    )
    setup = (
        f"ip address add 192.168.1.{10 + number}/24 dev eth; ip link set eth up;"
        "ip route add default via 192.168.1.1"
    )
    subprocess.run(inside(machine, "sh", "-ec", setup), check=True)
    return machine


def start(stack, machine, function, *arguments):
    call = "import runpy, sys; runpy.run_path(sys.argv[1])[sys.argv[2]](*sys.argv[3:])"
    command = inside(machine, sys.executable, "-c", call, __file__, function, *arguments)
    player = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(player.kill)
    return player.stdout


def echo(server):
    with anetpy.host("Echo", game=GAME, player="Ada", server=server) as session:
        for _ in range(6000):
            for event in session.poll(0.01):
                if isinstance(event, anetpy.Published):
                    print(event.code, flush=True)
                elif isinstance(event, anetpy.Message):
                    session.send(event.sender, event.data)


def call_out(server, code):
    began = time.monotonic()
    with anetpy.join(code, game=GAME, player="Ben", server=server) as session:
        session.wait_joined(30)
        print(time.monotonic() - began, flush=True)
        for rounds in (150, 20):
            for _ in range(rounds):
                session.send(anetpy.HOST, b"ping")
                give_up = time.monotonic() + 20
                while not received(session) and time.monotonic() < give_up:
                    time.sleep(0.01)
                assert time.monotonic() < give_up
            print(json.dumps(session.host_player.address), flush=True)


def play(masquerade):
    """Return where the guest sends to, and how many of the last datagrams were relayed."""
    shell("ip address add 198.18.0.1/32 dev lo; echo 1 > /proc/sys/net/ipv4/ip_forward")
    os.environ["XDG_DATA_HOME"] = os.getcwd()
    with ExitStack() as stack:
        hub = stack.enter_context(real_server(SERVER))
        homes = [build_home(stack, number, masquerade) for number in (1, 2)]
        code = start(stack, homes[0], "echo", hub.address).readline().strip()
        guest = start(stack, homes[1], "call_out", hub.address, code)
        print("seconds to join:", float(guest.readline()))
        guest.readline()
        before = hub.counters["relayed"]
        address = json.loads(guest.readline())
        assert {client.ip for client in hub.clients.values()} <= {"198.18.1.2", "198.18.2.2"}
        return address, hub.counters["relayed"] - before


@isolated
def test_a_hole_is_punched_through_two_masquerading_routers():
    assert play("") == ("udp://198.18.1.2:21157", 0)


@isolated
def test_routers_that_choose_ports_at_random_are_relayed():
    address, relayed = play("fully-random")
    assert address is None
    assert relayed >= 20
