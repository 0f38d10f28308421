"""Chat between tables: who hears what, and its commands."""

import pytest

from t2net import bots
from t2net.notices import Chat
from t2net.rules import Special
from t2net.table import Entrant
from t2net.views import Phase
from t2net_club import Club


@pytest.fixture
def club():
    club = Club()
    club.ada = club.host(Entrant("Ada", "red"))
    club.bo = club.join(Entrant("Bo", "Red"))
    club.cy = club.join(Entrant("Cy", "red"))
    club.eve = club.join(name="Eve")
    return club


def hearers(club, text):
    club.run(1)
    return [
        name
        for name in ("ada", "bo", "cy", "eve")
        if text in dict(club.chat(getattr(club, name))).values()
    ]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("hello", ["ada", "bo", "cy", "eve"]),
        (":2 hello", ["bo", "cy"]),
        (":2hello", ["bo", "cy"]),
        (":9 hello", ["ada", "cy"]),
        (":7 hello", []),
    ],
)
def test_a_line_reaches_only_those_it_is_for(club, typed, expected):
    club.cy.say(typed)
    assert hearers(club, "hello") == expected


def test_lines_tell_who_spoke_and_how(club):
    club.eve.say(":2 /ME waves")
    club.run(1)
    club.ada.say("<b>\\r[red]你好\udcff" + "!" * 600)
    club.run(1)
    assert club.seen(club.bo, Chat) == [
        Chat(0, "Eve", "waves", "private", emote=True, to=2),
        Chat(1, "Ada", ("<b>\\r[red]你好?" + "!" * 600)[:500]),
    ]


def test_help_lists_every_special_to_the_asker_alone(club):
    club.bo.say(" Help ")
    club.run(1)
    assert {special.letter for special in Special} <= {
        line.split()[0] for line in club.told(club.bo)
    }
    assert club.chat(club.ada) == []


def test_away_gives_up_the_seat_and_comes_back_to_the_same_score(club):
    club.ada.start()
    club.run(1)
    club.bo.say("/away tea")
    club.run(1)
    assert "Bo is away (tea)." in club.told(club.eve)
    assert [row.name for row in club.eve.standings()] == ["Ada", "Cy"]
    club.bo.say("/away")
    club.run(1)
    assert club.told(club.eve)[-1] == "Bo is back."
    assert [(row.name, row.score) for row in club.eve.standings()][1] == ("Bo", 1)


@pytest.mark.parametrize(("answer", "phase"), [("/yes", Phase.PAUSED), ("/no", Phase.PLAYING)])
def test_the_players_can_vote_to_pause(club, answer, phase):
    club.ada.start()
    club.bo.say("/vote pause")
    club.run(1)
    assert club.told(club.cy)[-1] == "Bo asks to pause. Answer /yes or /no."
    club.cy.say("/yes")
    club.eve.say("/no")
    club.ada.say(answer)
    club.run(1)
    assert club.bo.phase is phase


class Parrot(bots.Bot):
    def act(self, view):
        return next((bots.Say(f":{heard.player} {heard.text}?") for heard in view.messages), None)


def test_bots_hear_and_speak_by_the_same_rules(club):
    club.bo.add_seat(Entrant("Polly", bot=bots.DirectRunner(Parrot())))
    club.run(1)
    club.ada.start()
    club.run(1)
    club.ada.say(":2 secret")
    club.cy.say(":4 cracker")
    club.run(1)
    assert club.chat(club.cy) == [("Cy", "cracker"), ("Polly", "cracker?")]
    assert club.chat(club.ada) == [("Ada", "secret")]
