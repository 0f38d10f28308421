"""People who press everything, come and go on a bad network, and still end up agreeing."""

from random import Random

import pytest

from t2net.notices import GameOver, Lost
from t2net.replay import Replay
from t2net.rules import KINDS, Move, Settings
from t2net.table import Entrant
from t2net.views import Phase
from t2net_club import Club, bot

LINES = ["hi", ":2 psst", ":9 go", "/away", "/away tea", "/vote pause", "/vote stop", "/yes", "/no"]


def meddle(club, table, luck):
    client = luck.choice(table.clients() or [None])
    settings = Settings(rules=luck.choice([*KINDS.values()]), games=3, seed=1, algo_delay_ms=30)
    deeds = [
        (9, table.start),
        (3, table.pause),
        (1, table.stop),
        (9, lambda: table.say(luck.choice(LINES))),
        (2, lambda: table.configure(settings)),
        (2, lambda: table.add_seat(luck.choice([Entrant("Ada"), bot()]))),
        (2, lambda: table.give_control(client)),
        (1, lambda: table.close(wait=False) if len(members(club)) > 2 else None),
    ]
    if client:
        deeds += [(4, lambda: table.transfer(client)), (1, lambda: table.kick(client))]
    if table.session.is_host and table.session.is_open and len(members(club)) < 5:
        deeds += [(9, lambda: club.join(*luck.choice([[], ["Bo"], [bot()]]), wait=False))]
    for seat in table.local_seats:
        deeds += [
            (20, lambda seat=seat: seat.move(luck.choice([*Move]))),
            (1, lambda seat=seat: table.set_team(seat, luck.choice(["", "red"]))),
            (1, lambda seat=seat: table.remove_seat(seat)),
        ]
    weights, actions = zip(*deeds, strict=True)
    luck.choices(actions, weights)[0]()
    assert len({len(view.field) for view in table.fields()}) <= 1


def members(club):
    return [table for table in club.notices if table.session.is_open and not club.seen(table, Lost)]


def agreed(table):
    rows = [(row.number, row.name, row.team, row.score) for row in table.standings()]
    return rows, table.summary(), table.settings


@pytest.mark.parametrize("seed", range(3))
def test_whatever_everyone_does_the_tables_agree(seed, tmp_path):
    luck, club = Random(seed), Club(seed, frame=0.05, loss=0.15, delay=0.05)
    club.gather("Ada", "Bo", "Cy")
    for _ in range(600):
        meddle(club, luck.choice(members(club) or [*club.notices]), luck)
        club.step()
    club.run(20)
    for table in members(club):
        table.stop()
    club.run(5)
    tables = members(club)
    assert all(table.seated and table.phase is Phase.LOBBY for table in tables)
    assert all(agreed(table) == agreed(tables[0]) for table in tables)
    for table in club.notices:
        for over in club.seen(table, GameOver):
            over.replay.save(tmp_path / "game.t2r")
            assert Replay.load(tmp_path / "game.t2r") == over.replay
