import shutil
from pathlib import Path

import pytest

from gamenet import report
from gamenet.entrants import Entrant, read_players, read_serverrc
from gamenet.errors import GameNetError
from gamenet.record import Record

FORMAT_1 = Path(__file__).with_name("format-1.tournament")
PLAYERS = "Felix Cheng,12345678,demo\nZoë,007,bots/zoe.py\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        PLAYERS,
        PLAYERS.replace("\n", ",,\r\n\r\n,,,,\r\n"),
        PLAYERS.replace(",", " , ").replace("demo", "Demo"),
        "sep=;\nName;ID;Path\n" + PLAYERS.replace(",", ";"),
        "# Class of 97\n" + PLAYERS.replace(",", "\t"),
        'id,path,name\n"12345678","demo","Felix Cheng"\n007,bots/zoe.py,Zoë',
        ";note\n" + PLAYERS.replace("demo", "demo;note").replace(".py", ".py # note"),
        PLAYERS.replace("demo", "demo ; late, again").replace(".py", ".py # a, b, c"),
        "name,id,path\n" + PLAYERS.replace("demo", "demo # late, again"),
        "Class of 97;;\nNotes;Name;Id;Path\nlate;Felix Cheng;12345678;demo\n;Zoë;007;bots/zoe.py",
    ],
)
def test_a_players_file_as_people_save_it(saved, text, encoding):
    assert read_players(saved(text, encoding)) == (
        Entrant("Felix Cheng", "12345678", "demo"),
        Entrant("Zoë", "007", "bots/zoe.py"),
    )


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "has no players"),
        (PLAYERS + "Lee, Ann,3,demo", "line 3: expected name,id,path"),
        ("name,id,path\nLee, Ann,3,demo", "line 2: expected name,id,path"),
        ("Ann,,demo", "line 1: expected name,id,path"),
        (PLAYERS + "Ann,007,demo", "line 3: the id 007 is also Zoë's"),
        ("Ann,1,ann.c", "compile it first"),
        ("Ann,1,/homes/ann/client", "is not demo"),
        ("A" * 65 + ",1,demo", "at most 64"),
        ("".join(f"A,{n},demo\n" for n in range(257)), "limit of 256"),
    ],
    ids=range(9),
)
def test_an_unclear_players_file_is_refused(saved, text, complaint):
    with pytest.raises(GameNetError, match=complaint):
        read_players(saved(text))


def test_serverrc(saved):
    assert read_serverrc(saved("Address\none.test")) == ["one.test"]
    assert read_serverrc(saved("server\none.test")) == ["server", "one.test"]
    text = "#1 lab\r\n;note\r\n one.test  # by the door\r\n\r\nLocal\r\n"
    assert read_serverrc(saved(text, "utf-16")) == ["one.test", "local"]
    with pytest.raises(GameNetError, match="line 1: expected one address"):
        read_serverrc(saved("one.test two.test"))
    with pytest.raises(GameNetError, match="a space before a comment"):
        read_serverrc(saved("one.test;note"))


def test_a_tournament_of_format_1_opens():
    played = Record(FORMAT_1).read()
    assert played.is_over
    points = [(row["name"], row["points"]) for row in report.table(played)]
    assert points == [("Zoë", 4), ("Ann", 7), ("Quitter", 0)]
    assert [result.forfeit for result in played.results].count("exited with status 3") == 2


def test_a_line_that_a_crash_cut_short_is_dropped(saved):
    cut = Record(saved(FORMAT_1.read_text("utf-8")[:-9])).read()
    assert cut.unplayed() == [Record(FORMAT_1).read().results[-1].fixture]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"gamenet_tournament":1', '"gamenet_tournament":2', "has version 2"),
        ("gamenet_tournament", "other", "not a tournament file"),
        ('"round":1', '"round":7', "line 2: is damaged"),
    ],
)
def test_a_tournament_that_cannot_be_read_says_why(saved, old, new, complaint):
    with pytest.raises(GameNetError, match=complaint):
        Record(saved(FORMAT_1.read_text("utf-8").replace(old, new, 1))).read()


def test_two_referees_cannot_share_a_tournament(tmp_path):
    path = shutil.copy(FORMAT_1, tmp_path)
    with Record(path).held(), pytest.raises(GameNetError, match="another referee"):  # noqa: SIM117
        with Record(path).held():
            pass
