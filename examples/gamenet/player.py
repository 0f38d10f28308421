"""A player's process: it joins as a guest, and plays one game.

It keeps a board of its own, from which it tells the referee how it saw the game end. The program
is loaded on its first turn, so that whatever fails before then is not the program's fault.
"""

import random
import traceback
from contextlib import suppress
from pathlib import Path

import anetpy
from anetpy import kit
from anetpy_games import loading
from gamenet import programs
from gamenet.board import Board, IllegalMove
from gamenet.entrants import DEMO
from gamenet.protocol import GAME, MESSAGES, Broke, Finish, Moved, Start, Turn, Verdict


def attend(
    order: Start, board: Board, address: str, password: str | None, config: anetpy.Config
) -> None:
    """Play until sent away."""
    player = Player(order, board)
    session = anetpy.join(
        address,
        game=GAME,
        player="Player",
        password=password,
        data=order.seat,
        messages=MESSAGES,
        config=config,
    )
    requests = kit.Requests(session)
    while session.is_open:
        for event in session.poll(None):
            match event:
                case anetpy.Message(_, Turn(order.seat, move)):
                    requests.reply(event, player.answer(move))
                case anetpy.Message(_, Finish(order.seat, move)):
                    player.hear(move)
                    requests.reply(event, Verdict(board.outcome))


class Player:
    def __init__(self, order: Start, board: Board) -> None:
        self._program = order.program
        self._board = board
        self._luck = random.Random(order.seed)
        self._mover: programs.Mover | None = None
        random.seed(order.seed)

    def hear(self, move: bytes) -> None:
        # Judging is for the referee.
        with suppress(IllegalMove):
            if move:
                self._board.play(move)

    def answer(self, move: bytes) -> Moved | Broke:
        self.hear(move)
        try:
            reply = self._think(move)
        except programs.ProgramError as error:
            return Broke(_sendable(str(error)))
        except Exception as error:
            traceback.print_exc()
            return Broke(_sendable(loading.summary(error, Path(self._program))))
        self.hear(reply)
        return Moved(reply)

    def _think(self, move: bytes) -> bytes:
        if self._program == DEMO:
            return self._board.suggest(self._luck)
        self._mover = self._mover or programs.load(Path(self._program))
        return self._mover(move)


def _sendable(text: str) -> str:
    return text[:400].encode(errors="replace").decode()
