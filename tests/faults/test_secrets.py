"""No key or password is in a log, a trace or a crash report, in any spelling."""

import hmac
import json
import logging
import random
from base64 import b64decode, b64encode, urlsafe_b64encode

import pytest

import anetpy
from anetpy import ALL, AnetError, Config, CrashReports, Delivery
from anetpy.config import Logging
from anetpy.link.crypto import Sealer
from anetpy.link.handshake import PasswordExchange
from anetpy.sim import Network
from simulated import GAME, party

SESSION, GUESS, ACCOUNT = "open sesame", "open barley", "correct horse"


@pytest.fixture
def secrets(monkeypatch):
    """The passwords, and every key that is drawn or derived from now on."""
    found = {word.encode() for word in (SESSION, GUESS, ACCOUNT)}
    draw, derive, agree = random.Random.randbytes, hmac.digest, PasswordExchange.finish

    def keep(*keys):
        found.update(key for key in keys if len(key) == 32)
        return keys[0]

    monkeypatch.setattr(random.Random, "randbytes", lambda rng, size: keep(draw(rng, size)))
    monkeypatch.setattr(hmac, "digest", lambda key, *rest: keep(derive(key, *rest), key))
    monkeypatch.setattr(PasswordExchange, "finish", lambda *given: keep(agree(*given)))
    return found


@pytest.fixture
def config(tmp_path, monkeypatch):
    """Has everything written down that can be."""
    logger = logging.getLogger("anetpy")
    level = logger.level
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", False)
    log = Logging(everything=True, datagrams=True, to="reopened", file=str(tmp_path / "dp.log"))
    yield Config(logging=log, trace=tmp_path / "traces", trace_payloads=True)
    logger.setLevel(level)


def leaked(secrets, written):
    def spellings(secret):
        encoded = b64encode(secret)[:12], urlsafe_b64encode(secret)[:12]
        return secret, secret.hex().encode(), repr(secret)[2:-1].encode(), *encoded

    return [secret for secret in secrets if any(each in written for each in spellings(secret))]


def play(net, config, folder):
    """Use every secret there is."""
    server = net.server()
    connection = net.connect(server.address, config=config)
    connection.create_account("Ada", ACCOUNT).result()
    connection.log_in("Ada", ACCOUNT).result()
    host, one, other = party(net, 3, config=config, password=SESSION, server=connection)
    net.partition([one], [other])
    host.admit = lambda request: 1 / 0
    for password in SESSION, GUESS:
        net.join(host.address, game=GAME, password=password, config=config)
    one.server.log_in("Ada", ACCOUNT)
    one.server.log_in("Ada", GUESS)
    for delivery in Delivery:
        one.send(ALL, b"attack at dawn", delivery=delivery)
    net.run(2)
    other.freeze(folder / "frozen")
    other = net.machine(other).thaw(folder / "frozen", config=config)
    net.run(1)
    for session in host, one, other:
        session.close()


def test_logs_and_traces_hold_none(secrets, config, tmp_path):
    play(Network(1, delay=0.01), config, tmp_path)
    log = (tmp_path / "dp.log").read_bytes()
    traces = b"".join(path.read_bytes() for path in (tmp_path / "traces").iterdir())
    frames = [frame for line in traces.splitlines() for frame in json.loads(line).get("frames", [])]
    payloads = b"".join(b64decode(frame.get("payload", "")) for frame in frames)
    assert b"ZeroDivisionError" in log
    assert b" bytes from udp://" in log
    assert b"attack at dawn" in payloads
    assert len(secrets) > 100
    assert leaked(secrets, log + traces + payloads) == []


def test_a_freeze_file_shows_that_a_leak_would_be_found(secrets, tmp_path):
    host, _ = party(Network(1), password=SESSION)
    host.freeze(tmp_path / "frozen")
    assert len(leaked(secrets, (tmp_path / "frozen").read_bytes())) >= 5


def test_crash_reports_hold_none(secrets, tmp_path, monkeypatch):
    net = Network(1)
    host, guest = party(net, password=SESSION)
    connection = net.connect(net.server().address)
    guest.freeze(frozen := tmp_path / "frozen")
    frozen.write_bytes(frozen.read_bytes()[:-20])

    def fail_among_the_keys():
        monkeypatch.setattr(Sealer, "seal", lambda *_: 1 / 0)
        net.run(200)

    reports = CrashReports(GAME, folder=tmp_path / "crashes")
    for mistake in (
        lambda: net.join(host.address, game=GAME, password=GUESS).wait_joined(),
        lambda: net.host("A", game=GAME, password=SESSION * 100),
        lambda: net.host("A", game=GAME, password=SESSION.encode()),
        lambda: net.host("A", game=GAME, password=SESSION + "\ud800"),
        lambda: net.host("A", game=GAME, password="open sesame", at="udp://:port"),
        lambda: connection.log_in("Ada", ACCOUNT).result(),
        lambda: anetpy.thaw(frozen),
        fail_among_the_keys,
    ):
        with pytest.raises((AnetError, ZeroDivisionError)) as raised:
            mistake()
        assert reports.record(raised.value)
    written = b"".join(path.read_bytes() for path in reports.folder.iterdir())
    assert leaked(secrets, written) == []
