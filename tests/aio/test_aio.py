import asyncio
import functools
import uuid

import pytest

import anetpy
from anetpy import aio

HERE = "udp://127.0.0.1:0"


class LoopWithoutReaders(asyncio.SelectorEventLoop):
    """As Windows' default loop is."""

    def add_reader(self, *arguments):
        raise NotImplementedError


def on_both_loops(test):
    @pytest.mark.parametrize("loop", [asyncio.SelectorEventLoop, LoopWithoutReaders])
    def run(loop, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        with asyncio.Runner(loop_factory=loop) as runner:
            runner.run(asyncio.wait_for(test(), 60))

    return run


async def first(kind, events):
    async for event in events:
        if isinstance(event, kind):
            return event
    pytest.fail(f"no {kind.__name__}")


host = functools.partial(aio.host, "Game", game="aio", player="Ada", at=HERE)
join = functools.partial(aio.join, game="aio", player="Bo")


@on_both_loops
async def test_an_echo_and_a_farewell():
    async def echo(session):
        async for event in session:
            match event:
                case anetpy.Message(sender, data):
                    session.send(sender, data.upper())
                case anetpy.PlayerLeft(_, _, detail):
                    return detail
        return None

    async with host() as server, await join(server.address) as guest:
        serving = asyncio.create_task(echo(server))
        await guest.wait_joined()
        guest.flush()  # Later sends wait, but only for the loop's next turn.
        for data in (b"a", b"b", b"c" * 1_000_000):
            guest.send(anetpy.HOST, data)
            assert (await first(anetpy.Message, guest)).data == data.upper()
        assert await guest.close("bye")
        assert await serving == "bye"


@on_both_loops
async def test_leaving_a_loop_early_loses_no_event():
    async with host() as session:
        await first(anetpy.Joined, session)
        assert await session.poll() == [anetpy.PlayerJoined(session.me)]
        assert await session.poll(timeout=0.01) == await session.poll(timeout=0) == []


@on_both_loops
async def test_closing_ends_another_tasks_loop():
    async def read(session):
        return [type(event) async for event in session]

    async with host() as session:
        reading = asyncio.create_task(read(session))
        await asyncio.sleep(0.01)
    assert (await reading)[:2] == [anetpy.Joined, anetpy.PlayerJoined]
    await asyncio.sleep(0.01)
    assert len(asyncio.all_tasks()) <= 2  # This one and its time-out.


@on_both_loops
async def test_a_refusal_raises_and_ends_the_events():
    async with host() as server, aio.join(server.address, game="other") as guest:
        with pytest.raises(anetpy.JoinRefused, match="wrong game"):
            await guest.wait_joined()
        assert [type(event) async for event in guest] == [anetpy.SessionLost]


@on_both_loops
async def test_a_session_freezes_and_thaws_and_survives_a_failed_freeze():
    async with host() as server, join(server.address) as guest:
        await guest.wait_joined()
        with pytest.raises(anetpy.FreezeError):
            await guest.freeze("missing/frozen")
        server.send(anetpy.ALL, b"still here")
        assert (await first(anetpy.Message, guest)).data == b"still here"
        await guest.freeze("frozen")
        server.send(anetpy.ALL, b"meanwhile")
        async with aio.thaw("frozen") as thawed:
            assert (await first(anetpy.Message, thawed)).data == b"meanwhile"


@on_both_loops
async def test_games_are_found_and_their_players_listed():
    game = uuid.uuid4().hex
    async with host(game=game) as server, aio.browse(game, at="udp://127.0.0.1") as browser:
        found = await first(anetpy.SessionFound, browser)
        assert found.info.address == server.address
        assert await aio.list_players(found.info, timeout=20) == ["Ada"]
        while not (listed := await aio.discover(game, timeout=0.1, at="udp://127.0.0.1")):
            pass
        assert [info.id for info in listed] == [found.info.id]


@on_both_loops
async def test_a_session_whose_events_go_unread_stops_taking_more():
    async with host() as server, join(server.address) as guest:
        await guest.wait_joined()
        block, sent = bytes(1 << 20), 0
        while sent < 50:
            if guest.host_player.queued < 28 << 20:
                guest.send(anetpy.HOST, block)
                sent += 1
            await asyncio.sleep(0.001)
        await asyncio.sleep(0.3)
        assert server.stats.bytes_received < 40 << 20
        for _ in range(sent):
            await first(anetpy.Message, server)
