"""A GameNet referee, an agent and two players on the simulator, with no process started."""

from contextlib import suppress
from functools import partial
from itertools import count
from queue import SimpleQueue
from types import SimpleNamespace
from unittest.mock import patch

import anetpy
from anetpy import kit
from gamenet import games, match, referee, stable
from gamenet.agent import Agent
from gamenet.entrants import DEMO, Entrant
from gamenet.errors import GameNetError
from gamenet.machines import OtherMachine
from gamenet.player import Player
from gamenet.protocol import GAME, MESSAGES, Exited, Finish, Stop, Turn, Verdict
from gamenet.tournament import Plan, SingleGame

_FRAME = 0.01


class _Nursery:
    """Starts each player as a session on the players' machine."""

    def __init__(self, machine, board):
        self.replies = SimpleQueue()
        self._machine, self._board = machine, board
        self._players = {}

    def send(self, request):
        if not isinstance(request, Stop):
            order = request.order
            terms = {"game": GAME, "player": "Player", "data": order.seat, "messages": MESSAGES}
            session = self._machine.join(request.address, **terms)
            self._players[order.seat] = session, Player(order, self._board())
        elif self._players.pop(request.seat, None):
            self.replies.put(Exited(request.seat, "was stopped"))

    def poll(self):
        for session, player in self._players.values():
            for event in session.poll():
                match event:
                    case anetpy.Message(_, Turn(_, move)):
                        kit.Requests(session).reply(event, player.answer(move))
                    case anetpy.Message(_, Finish(_, move)):
                        player.hear(move)
                        kit.Requests(session).reply(event, Verdict(player._board.outcome))


def _keep_polling(net, polls):
    for poll in polls:
        poll()
    net.call_at(net.now + _FRAME, _keep_polling, net, polls)


def _play(game, seconds, forger, rogue):
    net, (judging, hosting, playing) = forger.net, forger.machines(3, rogue)
    board = games.find(game)
    nursery, keys = _Nursery(playing, board), count()
    clock = SimpleNamespace(monotonic=lambda: net.now)
    with (
        patch.multiple(anetpy, host=hosting.host, join=judging.join),
        patch.object(stable, "Child", lambda *_, **__: nursery),
        patch.object(match.secrets, "token_hex", lambda _: f"seat {next(keys)}"),
        patch.object(match, "time", clock),
        patch.object(referee, "time", clock),
        patch("traceback.print_exc"),
        suppress(GameNetError),
    ):
        agent = Agent("udp://:1", game, {DEMO: DEMO}, "")
        _keep_polling(net, [partial(agent.poll, 0), nursery.poll])
        machine = OtherMachine(agent.session.address, "")
        with patch.object(machine.requests, "ask", partial(_ask_briefly, machine.requests.ask)):
            machine.check(board.title, [DEMO])
        plan = Plan(game, (Entrant("Ada", "1", DEMO), Entrant("Ben", "2", DEMO)), 0.1, 1)
        referee.Referee(SingleGame(plan), board, [machine], 1, repr).run(seconds)


def _ask_briefly(ask, player, request, timeout):
    return ask(player, request, timeout=0.1)


checkers = partial(_play, "checkers", 0.2)
noughts_and_crosses = partial(_play, "tictactoe", 0.5)
