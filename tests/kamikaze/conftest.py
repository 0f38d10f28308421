"""A table of Kamikaze on the simulator."""

import pytest

from anetpy.sim import Network
from kamikaze import maps
from kamikaze import protocol as p
from kamikaze.game import Game

MAPS = [maps.parse("lane", "1..2.L\n......\n3....4"), *maps.built_in()]


class Table:
    def __init__(self, host="Ada", loss=0, seed=1, **setup):
        self.net = Network(seed, delay=0.05, loss=loss)
        session = self.net.host("Kamikaze", game=p.GAME, player=host)
        self.host = Game(session, MAPS, p.State(**setup), seed=1)
        self.games = [self.host]
        self.run(0.1)

    def connect(self, name, **options):
        host = next(game for game in self.games if game.session.is_host and game.session.is_open)
        return self.net.join(host.session.address, game=p.GAME, player=name, **options)

    def join(self, name, **options):
        self.games.append(game := Game(self.connect(name, **options), MAPS, p.State()))
        self.until(lambda: game.client.state.maps or game.ending)
        self.run(0.5)
        return game

    def leave(self, game):
        game.session.close(wait=False)
        self.run(0.5)
        self.games.remove(game)

    def start(self, chooser=None, map=0, bots=0):
        client = (chooser or self.host).client
        client.choose(map, bots, p.Intent.PICK)
        self.until(lambda: client.can_act)
        self.run(0.2)

    def run(self, seconds):
        end = self.net.now + seconds
        self.until(lambda: self.net.now >= end)

    def until(self, is_so):
        deadline = self.net.now + 120
        while not is_so():
            assert self.net.now < deadline
            self.net.run(0.025)
            for game in self.games:
                game.poll()


@pytest.fixture
def lay_table():
    return Table
