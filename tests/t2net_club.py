"""T2net tables on the simulator. `python tests/t2net_club.py 200` plays 200 games with a crash."""

import sys
from random import Random

from anetpy.sim import Network
from t2net.bots import open_bot
from t2net.notices import Chat, GameOver, Info, SeriesOver
from t2net.rules import Settings
from t2net.table import Entrant, Table
from t2net.views import Phase


def bot(source="novice", name=None, team=""):
    return Entrant(name or source, team, open_bot(source))


class Club:
    """Several machines' tables, each polled once a frame. `notices` keeps what each reported."""

    def __init__(self, seed=1, frame=1 / 30, **conditions):
        self.net = Network(seed, **{"delay": 0.02} | conditions)
        self.frame = frame
        self.notices = {}

    def host(self, *entrants, **options):
        return self._add(Table.host(_entrants(entrants), net=self.net, **options))

    def join(self, *entrants, wait=True, **options):
        host = next(
            table for table in self.notices if table.session.is_host and table.session.is_open
        )
        table = Table.join(host.session.address, _entrants(entrants), net=self.net, **options)
        self._add(table)
        if wait:
            self.run_until(lambda: _settled(table))
            self.run(0.3)
        return table

    def gather(self, *names, **settings):
        """Seat one person on each machine; the first hosts."""
        host = self.host(names[0], settings=Settings(**{"seed": 1} | settings))
        return [host, *map(self.join, names[1:])]

    def play(self, *names, **settings):
        tables = self.gather(*names, **settings)
        tables[0].start()
        self.run_until(lambda: all(table.phase is Phase.PLAYING for table in tables))
        return tables

    def crash(self, table):
        self.net.machine(table.session).crash()
        del self.notices[table]

    def step(self):
        self.net.run(self.frame)
        for table, notices in self.notices.items():
            notices += table.poll()

    def run(self, seconds):
        for _ in range(round(seconds / self.frame)):
            self.step()

    def run_until(self, is_done, timeout=120):
        deadline = self.net.now + timeout
        while not is_done():
            assert self.net.now < deadline, f"not done after {timeout} virtual seconds"
            self.step()

    def finish(self, timeout=900):
        self.run_until(lambda: all(self.seen(table, SeriesOver) for table in self.notices), timeout)

    def seen(self, table, kind):
        return [notice for notice in self.notices[table] if isinstance(notice, kind)]

    def told(self, table):
        return [info.text for info in self.seen(table, Info)]

    def chat(self, table):
        return [(line.name, line.text) for line in self.seen(table, Chat)]

    def _add(self, table):
        self.notices[table] = []
        return table


def _entrants(entrants):
    return [Entrant(each) if isinstance(each, str) else each for each in entrants]


def _settled(table):
    seats = all(seat.number or seat.refusal for seat in table.local_seats)
    return not table.session.is_open or (table.seated and seats)


def game_with_a_host_crash(seed):
    """Play 2 to 8 bots, one a machine, at 20% loss. Return the club, whose host died mid-game."""
    luck = Random(seed)
    count = 2 + seed % 7
    club = Club(seed, frame=0.05, loss=0.2, delay=0.05, jitter=0.01)
    bots = [
        bot(luck.choice(["expert", "novice"]), team=luck.choice(["", "", "", "x"]))
        for _ in range(count - 1)
    ]
    settings = Settings(seed=seed + 1, algo_delay_ms=luck.choice([0, 20, 50]), start_with=count)
    host = club.host(bot("expert"), settings=settings)
    for entrant in bots:
        club.join(entrant, wait=False)
    club.run_until(lambda: all(table.phase is Phase.PLAYING for table in club.notices))
    lines = luck.randrange(1, 8)
    club.run_until(lambda: any(view.lines >= lines or not view.alive for view in host.fields()))
    assert host.phase is Phase.PLAYING
    club.crash(host)
    club.finish()
    return club


def agreed_summary(club):
    """Check that every table has the same scores, results and final fields, and return them."""
    first, *others = club.notices
    ends = [club.seen(table, GameOver)[-1].replay.end for table in club.notices]
    assert all(end == ends[0] for end in ends)
    assert all(table.summary() == first.summary() for table in others)
    return first.summary()


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        club = game_with_a_host_crash(seed)
        print(seed, f"{club.net.now:.0f} s", agreed_summary(club)["scores"], flush=True)
