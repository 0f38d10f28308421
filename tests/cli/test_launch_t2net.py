import json
import time
from threading import Thread

import pytest

import anetpy
from anetpy import launch
from commands import PATIENCE
from t2net.bots import open_bot
from t2net.notices import SeriesOver
from t2net.rules import Settings
from t2net.table import Entrant, Table
from t2net.table.launched import LaunchedTable
from t2net.table.messages import MESSAGES

QUICKLY = "--json --algo-delay 0 --bot novice"


def read_until(process, text):
    assert any(text in line for line in process.stderr)


def play_until(table, is_done, *, beside=None):
    notices, give_up = [], time.monotonic() + PATIENCE
    while not is_done(notices):
        assert time.monotonic() < give_up
        notices += table.poll(0.01)
        if beside:
            beside.poll()


@pytest.mark.parametrize("launcher_hosts", [True, False])
def test_a_session_goes_to_t2net_and_back_twice_and_nobody_sees_a_leave(start, launcher_hosts):
    entrants = [Entrant("Bo", bot=open_bot("novice"))]
    if launcher_hosts:
        launcher = start(f"launch t2net --player Ada --at loopback://den --stay -- {QUICKLY}")
        read_until(launcher, "Hosting at")
        table = Table.join("loopback://den", entrants)
    else:
        settings = Settings(algo_delay_ms=0, start_with=2)
        table = Table.host(entrants, at="loopback://den", settings=settings)
        launcher = start(f"launch t2net --player Ada --join loopback://den --stay -- {QUICKLY}")

    seen, poll = [], table.session.poll
    table.session.poll = lambda timeout: [seen.append(event) or event for event in poll(timeout)]

    def count(kind):
        return sum(isinstance(event, kind) for event in seen)

    def seated():
        return {standing.name for standing in table.standings()}

    def play_a_series():
        play_until(table, lambda notices: any(isinstance(each, SeriesOver) for each in notices))
        play_until(table, lambda _: seated() == {"Bo"} and table.session.is_host)
        (ada,) = (player for player in table.session.players.values() if not player.is_local)
        (reading := Thread(target=read_until, args=[launcher, "Press Enter"], daemon=True)).start()
        play_until(table, lambda _: not reading.is_alive())
        table.session.ping(ada)
        pongs = count(anetpy.Pong)
        play_until(table, lambda _: count(anetpy.Pong) > pongs)
        assert [event for event in seen if isinstance(event, anetpy.Pong)][-1].rtt is not None

    with table:
        play_a_series()
        print(file=launcher.stdin, flush=True)
        play_until(table, lambda _: seated() == {"Ada", "Bo"})
        table.start()
        play_a_series()
        assert count(anetpy.PlayerLeft) == 0
        summary = table.summary()
        print("q", file=launcher.stdin, flush=True)
        play_until(table, lambda _: count(anetpy.PlayerLeft) == 1)
    assert launcher.wait(PATIENCE) == 0
    assert json.loads(launcher.stdout.readlines()[-1]) == summary


def test_a_guest_who_waited_while_the_host_was_in_its_launcher_gets_a_seat():
    launcher = launch.find("t2net").host("Den", player="Ada", at="loopback://den")
    guest = Table.join("loopback://den", [Entrant("Bo")])
    while not any(isinstance(event, anetpy.Message) for event in launcher.poll(0.01)):
        guest.poll()
    launcher.freeze("frozen", wait=False)
    play_until(guest, lambda _: not launcher.is_open, beside=launcher)
    host = LaunchedTable(anetpy.thaw("frozen", messages=MESSAGES), [Entrant("Ada")], Settings())
    play_until(guest, lambda _: len(guest.standings()) == 2, beside=host)
    assert {standing.name for standing in host.standings()} == {"Ada", "Bo"}
    guest.close(wait=False)
    play_until(host, lambda _: not guest.session.is_open, beside=guest)
    host.close()
