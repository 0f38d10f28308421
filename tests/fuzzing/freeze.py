"""Freeze files: thawed among the peers that they were frozen from, and then played on.

An input that is a MessagePack map becomes a file's body, under a checksum that fits it. Its extra
key `scene` tells who froze, and when. Any other input is the whole file.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from msgspec import Struct, msgpack

from anetpy import ALL, FreezeError
from anetpy.node.freezing import MAGIC, VERSION
from anetpy.sim import Network
from fuzzing.inputs import UNREADABLE
from fuzzing.server import start_server
from fuzzing.session import CONFIG, act, join, look
from simulated import GAME

_HEAD = MAGIC + bytes([VERSION])
_SCENES = [(who, is_busy, False) for who in (0, 1) for is_busy in (False, True)] + [(0, 0, True)]


class _Scene(Struct):
    scene: int = 0


def _freeze(scene, path):
    """Freeze a member of a session, and return the network, its machine and the others."""
    who, is_busy, has_server = _SCENES[scene % len(_SCENES)]
    net = Network(1, delay=0.005)
    server = start_server(net.add_machine()).address if has_server else None
    host = net.host("Party", game=GAME, player="Ada", config=CONFIG, server=server)
    host.create_group("red").add(host.me)
    host.vars["map"] = "delta"
    sessions = [host, join(net, host.address, "Ben"), join(net, host.address, "Cal")]
    net.run(0.1)
    for session in sessions:
        session.poll()
    if is_busy:
        _keep_busy(net, sessions)
    frozen = sessions.pop(who)
    with patch("os.fsync"):
        frozen.freeze(path, wait=False)
        if is_busy:  # Too late for an answer to come before the file is written.
            net.run(0.008)
            frozen.send(ALL, b"held", sender=frozen.create_player("extra"))
            frozen.remove_player(frozen.me)
        net.run_until(lambda: not frozen.is_open)
    return net, net.machine(frozen), sessions


def _keep_busy(net, sessions):
    """Leave events unread, and a large variable on its way."""
    for session in sessions:
        act(session)
    net.run(0.06)
    sessions[2].me.vars["large"] = bytes(1500)
    net.run(0.012)


def run(data):
    scene = 0
    with suppress(*UNREADABLE):
        scene = msgpack.decode(data, type=_Scene).scene
        data = _HEAD + hashlib.sha256(data).digest() + data
    with TemporaryDirectory() as folder:
        path = Path(folder, "frozen")
        net, machine, others = _freeze(scene, path)
        path.write_bytes(data)
        try:
            thawed = machine.thaw(path, config=CONFIG)
        except FreezeError:
            assert path.read_bytes() == data
            return
    for seconds in 0.1, 0.6:
        for session in thawed, *others:
            look(session)
            act(session)
        net.run(seconds)
    thawed.close(wait=False)
    net.run(0.1)


def seeds():
    files = []
    with TemporaryDirectory() as folder:
        for scene in range(len(_SCENES)):
            _freeze(scene, Path(folder, "frozen"))
            files.append(Path(folder, "frozen").read_bytes())
    bodies = [msgpack.decode(file[len(_HEAD) + 32 :]) for file in files]
    return [*(msgpack.encode(body | {"scene": n}) for n, body in enumerate(bodies)), files[0]]
