import hashlib
import sys
from pathlib import Path
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import anetpy
from accounted import problem
from anetpy import Problem, ServerError, Update
from anetpy.lobby.addresses import key_text
from anetpy.lobby.updates import CHUNK, CheckUpdate, sign
from anetpy.server.store import updates

KEY = Ed25519PrivateKey.generate()
PUBLISHER = key_text(KEY.public_key().public_bytes_raw())
PATCH = Random(1).randbytes(20 * CHUNK + 5)


def publish(server, version, patch=b"", *, key=KEY, served=None, platform="any", language="any"):
    digest = hashlib.sha256(patch).digest()
    update = Update("tanks", platform, language, version, "", len(patch), digest)
    served = served or patch
    pieces = [served[start : start + CHUNK] for start in range(0, len(served), CHUNK)]
    server.database.run(updates.publish, sign(update, key), pieces)
    return update


@pytest.fixture
def client(net, server):
    return net.connect(server.address)


def check(client, version, **options):
    return client.check_update("tanks", version, publisher=PUBLISHER, **options)


def test_the_newest_version_that_suits_is_offered(server, client):
    assert check(client, "1").result() is None
    general = publish(server, "1.10")
    german = publish(server, "2.0", platform="win32", language="de")
    assert check(client, "1.9", platform="linux", language="de").result() == general
    assert check(client, "1.9", platform="Win32", language="DE").result() == german
    assert check(client, "1.10.0", platform="linux").result() is None
    assert check(client, "2.1", platform="win32", language="de").result() is None


def test_a_server_cannot_make_an_update_up_or_pass_off_another_games(server, client):
    update = publish(server, "9", key=Ed25519PrivateKey.generate())
    assert problem(check(client, "1")) is Problem.NOT_AUTHENTIC
    server.hub.handle(CheckUpdate, lambda *_: sign(update, KEY))
    assert problem(client.check_update("golf", "1", publisher=PUBLISHER)) is Problem.NOT_AUTHENTIC


@pytest.mark.parametrize("served", [PATCH[:-1] + b"!", PATCH + b"!"], ids=["altered", "longer"])
def test_a_false_patch_never_reaches_its_path(server, client, served):
    update = publish(server, "2", PATCH, served=served)
    assert problem(client.download_update(update, "patch")) is Problem.NOT_AUTHENTIC
    assert not Path("patch").exists()


def test_a_download_resumes_in_another_run_and_rides_out_a_restart(net, server, client):
    net.set(loss=0.05)
    update = publish(server, "2", PATCH)
    first = client.download_update(update, "new/patch")
    net.run_until(lambda: first.progress > 0.4)
    first.cancel()
    (part,) = Path("new").iterdir()
    part.write_bytes(part.read_bytes() + b"half a piece")

    second = net.connect(server.address).download_update(update, "new/patch")
    assert second.received == first.received
    net.run_until(lambda: second.received > first.received)
    server.stop()
    server.start()
    assert second.result().read_bytes() == PATCH
    assert list(Path("new").iterdir()) == [Path("new/patch")]
    assert client.download_update(update, "new/patch").done


def test_two_downloads_to_one_path_leave_it_whole_and_no_older_parts(net, server, client):
    Path("patch.0123456789ab.part").touch()
    update = publish(server, "2", PATCH)
    first = client.download_update(update, "patch")
    net.run_until(lambda: first.progress > 0.2)
    second = net.connect(server.address).download_update(update, "patch")
    assert first.result().read_bytes() == second.result().read_bytes() == PATCH
    assert list(Path().glob("patch*")) == [Path("patch")]


def test_a_crowd_of_downloads_takes_turns_and_nobody_is_dropped(net, server, monkeypatch):
    monkeypatch.setattr("anetpy.server.upkeep._CROWDED", 2 * CHUNK)
    monkeypatch.setattr("anetpy.server.upkeep._MOST_QUEUED", 4 * CHUNK)
    update, queued = publish(server, "2", PATCH[: 6 * CHUNK]), []
    server.hub.every(0.02, lambda: queued.append(server.hub.endpoint.queued))
    calls = [net.connect(server.address).download_update(update, f"patch{n}") for n in range(8)]
    assert {call.result().read_bytes() for call in calls} == {PATCH[: 6 * CHUNK]}
    assert 4 * CHUNK < max(queued) < 6 * CHUNK


def test_a_path_that_cannot_be_written_fails_the_call(server, client):
    Path("file").touch()
    call = client.download_update(publish(server, "2", PATCH), "file/patch")
    assert problem(call) is Problem.FAILED


def test_a_patch_runs_only_when_asked_and_only_unaltered(server, client):
    update = publish(server, "2", b"open('patched', 'w')")
    path = client.download_update(update, "patch.py").result()
    assert not Path("patched").exists()
    assert anetpy.run_update(update, path, opener=[sys.executable]).wait() == 0
    assert Path("patched").exists()
    path.write_text("open('harmed', 'w')")
    with pytest.raises(ServerError, match="not the publisher's"):
        anetpy.run_update(update, path, opener=[sys.executable])
