"""The shell, the launcher and the session list, against a real `anet server`."""

import json
from pathlib import Path

import pytest

from anetpy import trace
from commands import output

pytest.importorskip("sqlalchemy", reason="needs anetpy[server]")

SETTINGS = "[server]\nname=Den\nlobbies=lobbies.txt\nknocks_per_second=100\n"
HERE = "--at udp://127.0.0.1:0"


@pytest.fixture
def serve(start):
    def serve(more=""):
        Path("server.ini").write_text(SETTINGS + more)
        Path("lobbies.txt").write_text("55 Front porch\n")
        process = start(f"server {HERE} --db den.db --status off --settings server.ini")
        return process.stdout.readline().strip()

    return serve


@pytest.fixture
def run(anet):
    def run(script, server=None):
        Path("script").write_text(script)
        status, out, error = anet(f"shell script {HERE}", *(["--server", server] if server else []))
        assert status == 0, error
        return out

    return run


def read_until(stream, text):
    return next(line for line in stream if text in line)


def test_two_shells_meet_on_a_server_and_record_scores(serve, start, run, anet):
    server = serve()
    Path("host").write_text(
        """acctcreate ada "open sesame"
        login ada "open sesame"
        host den
        newplayer ada
        wait n_players == 2 200
        scorestart
        scorereport thisPlayer 30
        scorereport anyPlayer 0x10
        scoreend
        assert theError == 0
        chat done
        wait n_leaves == 1 200"""
    )
    host = start(f"shell host {HERE} --server {server}")
    code = read_until(host.stdout, "published with the code").split()[-1]
    (row,) = json.loads(anet("sessions 55 --json --server", server)[1])
    assert (row["name"], row["code"]) == ("den", code)

    Path("bootserv.txt").write_text(f"{server} den.example\n")
    out = run(
        f"""gameservers
        setGameServer den 55
        login bo "open sesame"
        assert theError == 31
        acctcreate bo "open sesame"
        login bo "open sesame"
        join ZZZZZZ
        assert theError == 2
        sessions
        joinany
        dpClose
        join {code.lower()}
        newplayer bo
        players
        wait n_messages == 1 200"""
    )
    assert "1 server\n" in out
    assert "local, uid 2" in out
    output(host)
    board = json.loads(anet("leaderboard 55 --json --server", server)[1])
    assert [(line["name"], line["points"]) for line in board] == [("ada", 30), ("bo", 16)]


def test_activation_lobbies_patches_and_crashes(serve, run, anet):
    server = serve("[accounts]\nactivation=on\n")
    waiting = 'login ada "open sesame"\nassert theError == 32\n'
    run(f'acctcreate ada "open sesame"\n{waiting}requestcode', server)
    (account,) = json.loads(anet("admin accounts --db den.db --json")[1])

    key = anet("admin keygen key.pem")[1].strip()
    Path("fix").write_bytes(b"the patch")
    anet("admin publish tanks 1.10 fix --key key.pem --db den.db")
    Path("anet.inf").write_text(
        f"[ActiveNet]\nName=Tanks\nRun=python\nSessionType=tanks\nVersion=1.9\nPublisher={key}"
    )
    Path("crashing").write_text("crash\nquit 0")
    assert anet("shell crashing")[0] == 1

    script = "lobby\njoinany 0 55 16\nchat hello\ngdeltas on\nsdeltas on\npickapp .\npatch apply"
    out = run(f"{waiting}acctactivate {account['code']}\n{script}\nassert theError == 0", server)
    for expected in ("logged in as ada", "Front porch: 0/", "ada says: hello", "version 1.10"):
        assert expected in out
    assert Path("1.10.patch").read_bytes() == b"the patch"
    assert "crashed on purpose" in anet("admin crashes --db den.db")[1]


def test_a_launched_game_is_published_and_keeps_the_login(serve, start, run):
    server = serve()
    run('acctcreate ada "open sesame"', server)
    Path("anet.inf").write_text("[ActiveNet]\nName=Who\nRun=who.py\nSessionType=who")
    Path("who.py").write_text(
        "from anetpy import ALL, Message, launch\n"
        "with launch.resume() as session:\n"
        "    events, players = [], session.players\n"
        # A uid may follow its player, once the server's word has been checked.
        "    while len(players) < 2 or not any(p.uid for p in players.values()):\n"
        "        events += session.poll(0.05)\n"
        "        players = session.players\n"
        "    print(sorted((p.name, p.uid) for p in players.values()))\n"
        "    session.send(ALL, b'seen')\n"
        "    while Message not in map(type, events):\n"
        "        events += session.poll(1)\n"
    )
    start.environment["ANETPY_ACCOUNT_PASSWORD"] = "open sesame"
    for joining in ("--any", "--join CODE"):
        host = start(f"launch . {HERE} --server {server} --account ada")
        code = read_until(host.stderr, "The code is").split()[-1]
        guest = start(f"launch . --server {server} --player bo {joining.replace('CODE', code)}")
        assert output(host) == output(guest) == "[('ada', 1), ('bo', None)]\n"


def test_a_trace_with_payloads_keeps_nothing_of_calls_to_a_server(serve, run):
    server = serve()
    Path("gtest.ini").write_text("[Debug]\ntrace=traces\ntrace_payloads=1\n")
    run('acctcreate ada "open sesame"\nlogin ada "open sesame"\nhost den', server)
    frames = [
        frame
        for path in trace.find_traces("traces")
        for record in trace.TraceReader(path)
        for frame in getattr(record, "frames", ())
    ]
    assert any(frame.kind == "server" for frame in frames)
    assert all(frame.payload is None for frame in frames)
