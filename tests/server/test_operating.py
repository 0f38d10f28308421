"""`anet server` and `anet admin`, as an operator runs them."""

import json
import re
import shutil
import signal
import socketserver
import stat
import subprocess
import sys
import threading
from pathlib import Path
from queue import Queue
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

import anetpy
from accounted import PASSWORD, problem
from anetpy import Problem
from anetpy.server import settings_file
from anetpy.server.settings import Lobby
from commands import failure, output

HOSTILE = "<script>document.title='run'</script><img src=x>"


def status_url(server):
    return next(line for line in server.stderr if line.startswith("Status: ")).split()[1]


def metrics(url):
    text = build_opener(ProxyHandler({})).open(url + "metrics").read().decode()
    families = text_string_to_metric_families(text)
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_it_needs_no_set_up_reloads_on_sighup_and_stops_cleanly(anet, tmp_path):
    Path("server.ini").write_text("[server]\nname = Arcade\n")
    server = anet.serve("--settings", "server.ini")
    assert status_url(server).startswith("http://127.0.0.1:")
    assert stat.S_IMODE(next(tmp_path.rglob("server.db")).stat().st_mode) == 0o600
    (listed,) = json.loads(output(anet("servers --json --timeout 3", server.address)))
    assert (listed["name"], listed["address"]) == ("Arcade", server.address)

    client = anet.connect(server.address)
    Path("server.ini").write_text("[server]\nlobbies = lobbies.txt\n")
    Path("lobbies.txt").write_text("tanks Hall\n")
    server.send_signal(signal.SIGHUP)
    anet.until(lambda: client.lobbies().result())
    server.terminate()
    anet.until(lambda: any("shutting down" in getattr(e, "detail", "") for e in client.poll()))
    assert server.wait() == 0
    assert not list(tmp_path.rglob("server.db-wal"))


def test_mistakes_get_one_clear_line(anet):
    Path("junk.db").write_text("not a database, " * 20)
    blocked = "import sys; sys.modules['{}'] = None; from anetpy.cli import main; exit(main())"
    serve = "server --at udp://127.0.0.1:0"

    def without(module, line):
        return anet(line, command=[sys.executable, "-c", blocked.format(module)])

    mistakes = {
        "anetpy[server]": without("sqlalchemy", serve),
        "anetpy[postgres]": without("psycopg", f"{serve} --db postgresql:///anet?host=/nowhere"),
        "not a database": anet(f"{serve} --db junk.db"),
        "anet:***@": anet(f"{serve} --db postgresql://anet:secret@/a?host=/no&password=secret"),
        "no database at": anet("admin accounts --db absent.db"),
    }
    for expected, process in mistakes.items():
        assert expected in (line := failure(process))
        assert "secret" not in line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_people_save_them(encoding):
    text = "[Server]\r\n Name = Café Zoë ; ours\r\nlobbies=l.txt\r\n[accounts]\r\nactivation=On\r\n"
    Path("server.ini").write_bytes(text.encode(encoding))
    Path("l.txt").write_bytes("# Ours\r\ntanks\t-v=1 -l=50  Le Café ; #1\r\n\r\n".encode(encoding))
    settings, policy = settings_file.read(Path("server.ini"))
    assert (settings.name, policy.activation) == ("Café Zoë", True)
    assert settings.lobbies == (Lobby("tanks", "Le Café", 50),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[server]\nmax_client=5", "max_client is not"),
        ("[server]\nmax_clients=5,000", "max_clients: must be a whole number"),
        ("[server]\ntimeout=nan", "timeout: must be"),
        ("[server]\ntimeout=1", "timeout: must be at least"),
        ("[server]\npublic_address=tcp://here", "public_address: "),
        ("name=Arcade", "go under"),
        ("[accounts]\nsmtp=mail.example.org", "smtp must be like"),
        ("[accounts]\nsmtp=smtp://mail.example.org", "mail_from"),
    ],
)
def test_a_bad_setting_is_named(text, cause):
    Path("server.ini").write_text(text)
    with pytest.raises(anetpy.ConfigError, match=cause):
        settings_file.read(Path("server.ini"))


class PostOffice(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.letters.put(b"".join(iter(self.rfile.readline, b".\r\n")).decode())
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_accounts_by_mail_and_by_the_operators_word(anet):
    office = anet.enter_context(socketserver.TCPServer(("127.0.0.1", 0), PostOffice))
    office.letters = Queue()
    threading.Thread(target=office.serve_forever).start()
    anet.callback(office.shutdown)
    smtp = f"smtp://127.0.0.1:{office.server_address[1]}"
    Path("server.ini").write_text(f"[accounts]\nsmtp={smtp}\nmail_from=anet@example.org\n")
    client = anet.connect(anet.serve("--settings", "server.ini").address)

    client.create_account("Ada", PASSWORD, "ada@example.org").result()
    client.request_code("Ada", PASSWORD).result()
    letters = [office.letters.get(timeout=60) for _ in range(2)]
    assert all("To: ada@example.org" in letter for letter in letters)
    client.activate("Ada", re.search(r"code is (\d+)", letters[0])[1]).result()
    client.log_in("Ada", PASSWORD).result()

    client.create_account("Ben", PASSWORD, "ben@example.org").result()
    anet.admin("activate ben")
    anet.admin("password ben", typed="battery staple\n")
    assert client.log_in("Ben", "battery staple").result().name == "Ben"
    client.log_in("Ben", "battery staple")
    client.log_out().result()
    anet.admin("ban ada")
    assert problem(client.log_in("Ada", PASSWORD)) is Problem.NOT_PERMITTED
    assert client.account is None


def test_updates_and_crashes_from_end_to_end(anet, db):
    client = anet.connect(anet.serve("--db", db).address)
    anet.environment["ANET_DB"] = db
    publisher = anet.admin("keygen publisher.pem").strip()
    Path("patch.bin").write_bytes(patch := bytes(range(256)) * 1000)
    anet.admin("publish tanks 1.1 patch.bin --key publisher.pem --notes Faster")
    update = client.check_update("tanks", "1.0", publisher=publisher).result()
    assert update.notes == "Faster"
    assert client.download_update(update, "got.bin").result().read_bytes() == patch
    anet.admin("withdraw tanks")
    assert problem(client.download_update(update, "again.bin")) is Problem.NOT_FOUND

    reports = anetpy.CrashReports("tanks", "1.0")
    reports.record(ValueError("a \0 and an \x1b[2J"))
    assert client.upload_crashes(reports).result() == 1
    (group,) = json.loads(anet.admin("crashes --json"))
    shown = anet.admin("crash", group["id"][:8])
    assert "ValueError: a " in shown
    assert "\x1b" not in shown


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_users_text_stays_text_on_the_status_page(anet, tmp_path):
    server = anet.serve("--name", HOSTILE)
    host = anet.host(anet.connect(server.address, HOSTILE), HOSTILE, HOSTILE)
    secret = anet.host(server.address, "Private", listed=False)
    anet.until(lambda: host.me.uid, host)
    host.server.report_scores({host.me: 1234}, round=1).result()
    assert HOSTILE in output(anet("leaderboard --server", server.address, HOSTILE))

    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    browser = ["chromium", *flags.split(), *offline, f"--user-data-dir={tmp_path}/chromium"]
    page = subprocess.run(
        [*browser, status_url(server)], env=anet.environment, capture_output=True, text=True
    ).stdout
    as_text = HOSTILE.replace("<", "&lt;").replace(">", "&gt;")
    # The title, the heading, the server, the session and its game, the leaderboard and its player.
    assert page.count(as_text) == 7
    assert not re.search(f"<script|<img|Private|{secret.code}", page)
    assert host.code in page
    assert "1,234" in page


def test_a_flood_of_bad_logins_leaves_memory_flat_and_players_served(anet):
    server = anet.serve()
    url, ada = status_url(server), anet.connect(server.address, "Ada")
    anet.connect(server.address, "Ben")
    flooders = [
        anetpy.host("", game="test", at=f"udp://127.0.1.{number}:0", server=server.address)
        for number in range(1, 11)
    ]
    for each in flooders:
        anet.callback(each.close, wait=False)

    def flood():
        before = metrics(url)["anet_calls_total"]
        calls = [each.server.log_in("Ben", "a guess") for each in flooders for _ in range(200)]
        calls.append(real := ada.log_in("Ada", PASSWORD))
        anet.until(lambda: all(call.done for call in calls), ada, *flooders)
        assert [call for call in calls if not call.error] == [real]
        anet.until(lambda: metrics(url)["anet_calls_total"] > before + 2000, ada, *flooders)
        return metrics(url)

    first, last = flood(), [flood() for _ in range(2)][-1]
    assert last["anet_rate_limited_total"] > 5500
    growth = last["process_resident_memory_bytes"] - first["process_resident_memory_bytes"]
    assert growth < 48 << 20  # Each of two threads may or may not hold a hash's 19 MiB.
