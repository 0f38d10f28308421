"""A kernel and its bots in this process, each on a machine of a simulated network."""

from random import Random

from anetpy.sim import Network
from strategia.bot import Bot
from strategia.kernel import Kernel, Terms
from strategia.player import Seat
from strategia.protocol import GAME, MESSAGES
from strategia.terminal import FRAME


class LocalGame:
    """The first of `names` is left for a person, unless there are as many `bots` as names."""

    def __init__(self, names: list[str], bots: int, terms: Terms) -> None:
        self._net = net = Network(0, delay=0.001)
        self.kernel = Kernel(net.host("Strategia", game=GAME, messages=MESSAGES), terms)
        self.seats = [self._seat(name, names) for name in names]
        rng = Random(terms.seed)
        self._bots = [Bot(seat, rng) for seat in self.seats[len(names) - bots :]]
        self.seats[0].poll()  # The first to open gets the corner at a1.

    def _seat(self, name: str, names: list[str]) -> Seat:
        session = self._net.join(
            self.kernel.session.address, game=GAME, player=name, messages=MESSAGES
        )
        session.wait_joined()
        return Seat(session, names)

    def step(self) -> None:
        self._net.run(FRAME)
        self.kernel.poll()
        for bot in self._bots:
            bot.poll()
