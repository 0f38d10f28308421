"""A server in a thread, on loopback: the plain and asyncio calls, and the file of pins."""

import asyncio
import json
import subprocess
import sys
import time

import pytest

import anetpy
from anetpy import aio
from anetpy.server.settings import Lobby
from served import real_server
from simulated import GAME, received

HERE = "udp://127.0.0.1:0"
PATIENT = anetpy.Config(join_timeout=30)


def poll_until(is_done, *polled):
    give_up = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < give_up
        for each in polled:
            each.poll(0.002)


def test_a_game_is_published_found_and_joined_by_a_name():
    with real_server() as hub:
        named = hub.url.replace("127.0.0.1", "localhost")
        with anetpy.host("Party", game=GAME, player="Ada", at=HERE, server=named) as host:
            poll_until(lambda: host.code, host)
            (info,) = anetpy.discover(GAME, server=hub.address, config=PATIENT)
            guest = anetpy.join(info, game=GAME, player="Ben", config=PATIENT)
            poll_until(lambda: guest.me, host, guest)
            guest.send(anetpy.HOST, b"hello")
            poll_until(lambda: received(host) == [b"hello"], guest)
            guest.close(wait=False)
            poll_until(lambda: not guest.is_open, host, guest)
            with anetpy.survey_servers(hub.url) as survey:
                poll_until(lambda: survey.servers[0].games == 1, survey, host)


def test_a_pin_is_kept_in_a_file(tmp_path):
    with real_server() as hub:
        url, address = hub.url, hub.address
        anetpy.discover(server=url, config=PATIENT)
    stored = json.loads((tmp_path / "data" / "servers.json").read_text())
    assert stored == {"version": 1, "keys": {url: address.partition("#")[2]}, "told_of": {}}
    with real_server(url):
        with pytest.raises(anetpy.ServerError, match="another key"):
            anetpy.discover(server=url, config=PATIENT)
        anetpy.forget_server(url)
        assert anetpy.discover(server=url, config=PATIENT) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "truncated"), ('{"version": 2}', "newer"), ('{"version":1,"keys":{"a":"b"}}', "key")],
)
def test_a_damaged_file_of_pins_is_named_and_left_alone(tmp_path, text, cause):
    (tmp_path / "data").mkdir()
    (file := tmp_path / "data" / "servers.json").write_text(text)
    with pytest.raises(anetpy.ConfigError, match=rf"servers\.json: .*{cause}"):
        anetpy.connect("udp://127.0.0.1:9")
    assert file.read_text() == text


def test_a_data_folder_that_cannot_be_written_stops_nothing(tmp_path, caplog):
    (tmp_path / "data").write_text("a file is in the way")
    with real_server() as hub:
        assert anetpy.discover(server=hub.url, config=PATIENT) == []
    assert "was not saved" in caplog.text


def test_asyncio_has_the_same_calls():
    async def first(kind, stream):
        async for event in stream:
            if isinstance(event, kind):
                return event
        raise AssertionError(f"no {kind.__name__}")

    async def play(address):
        async with aio.browse(GAME, server=address, config=PATIENT) as server:
            await server.wait_connected()
            (lobby,) = await server.lobbies()
            await server.enter_lobby(lobby, "Ada")
            await server.say("anyone?")
            assert (await first(anetpy.LobbyChat, server)).text == "anyone?"
            async with aio.host("Party", game=GAME, player="Ada", at=HERE, server=server) as host:
                found = await first(anetpy.SessionFound, server)
                assert await aio.discover(GAME, server=address, config=PATIENT) == [found.info]
                assert await aio.list_players(found.info, timeout=30) == ["Ada"]
                async with aio.join(anetpy.ANY, game=GAME, player="Ben", server=server) as guest:
                    await guest.wait_joined()
                    assert guest.code == host.code
                    assert (await guest.server.list_sessions()).total == 1
            with pytest.raises(anetpy.ServerError, match="no game has the code"):
                await server.list_players("ZZZZZZ")
        assert not server.is_open
        assert len(await aio.list_servers(address, timeout=0.1)) == 1

    with real_server(lobbies=(Lobby(GAME, "Lounge"),)) as hub:
        asyncio.run(asyncio.wait_for(play(hub.address), 120))


def test_games_without_a_server_do_not_load_its_code():
    check = "import sys, anetpy; assert not [m for m in sys.modules if 'lobby' in m]; anetpy.Call"
    subprocess.run([sys.executable, "-c", check], check=True)
