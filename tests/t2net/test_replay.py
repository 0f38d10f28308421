"""Replays: exact, versioned, and clear about files that are not."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from t2net.notices import Attacked, GameOver, Knockout, Landed
from t2net.replay import MAGIC, Playback, Replay, ReplayError, save_automatically
from t2net.rules import Place, Settings
from t2net_club import Club, bot

FORMAT_1 = Path(__file__).with_name("format-1.t2r")


@pytest.fixture(scope="module")
def club():
    club = Club(loss=0.1)
    club.first = club.host(bot("expert"), settings=Settings(seed=4, algo_delay_ms=20, start_with=2))
    club.join(bot())
    club.run(3)
    club.late = club.join()
    club.finish()
    return club


@pytest.mark.parametrize("machine", ["first", "late"])
def test_a_saved_game_plays_back_exactly(club, machine, tmp_path):
    table = getattr(club, machine)
    club.seen(table, GameOver)[0].replay.save(tmp_path / "game.t2r")
    playback, outcomes = Playback(Replay.load(tmp_path / "game.t2r")), []
    while not playback.finished:
        outcomes += playback.advance(0.1)
    assert playback.fields() == [replace(view, is_local=False) for view in table.fields()]
    for kind in (Attacked, Knockout):
        assert [each for each in outcomes if isinstance(each, kind)] == club.seen(table, kind)
    assert sum(isinstance(each, Landed) for each in outcomes) > 20


def test_seeking_back_shows_what_playing_did():
    playback = Playback(Replay.load(FORMAT_1))
    playback.advance(2)
    then = playback.fields()
    playback.seek(playback.duration)
    assert playback.finished
    assert playback.fields() != then
    playback.seek(2)
    assert playback.fields() == then


def test_format_1_still_opens():
    replay = Replay.load(FORMAT_1)
    assert [badge.name for badge in replay.players.values()] == ["expert", "novice", "novice 2"]
    assert replay.end.ranking()[0] == 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a T2net replay"),
        (lambda data: b"hello" * 9, "not a T2net replay"),
        (lambda data: MAGIC, "damaged"),
        (lambda data: data[:-40], "damaged"),
        (lambda data: data[:300] + b"oops" + data[304:], "damaged"),
        (lambda data: MAGIC + b"\2" + data[len(MAGIC) + 1 :], "newer T2net"),
    ],
)
def test_a_bad_file_is_named_for_what_it_is(spoil, message, tmp_path):
    (tmp_path / "bad.t2r").write_bytes(spoil(FORMAT_1.read_bytes()))
    with pytest.raises(ReplayError, match=message):
        Replay.load(tmp_path / "bad.t2r")


def test_plays_that_do_not_lead_to_the_result_are_refused(tmp_path):
    replay = Replay.load(FORMAT_1)
    replay.steps.remove([step for step in replay.steps if isinstance(step.play, Place)][-1])
    replay.save(tmp_path / "cut.t2r")
    with pytest.raises(ReplayError, match="do not lead"):
        Replay.load(tmp_path / "cut.t2r")


def test_automatic_saves_never_overwrite(tmp_path):
    replay = Replay.load(FORMAT_1)
    paths = {save_automatically(replay, tmp_path / "new") for _ in range(3)}
    assert len(paths) == 3
    assert all(Replay.load(path) == replay for path in paths)
