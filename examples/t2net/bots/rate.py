"""Measures a bot: how many lines it clears alone, and how long it thinks about each piece.

The game is the real one, moves, gravity and levels included, but on a clock of its own that stands
still while the bot thinks. So the lines depend on the seed, and not on the machine.
"""

import json
from collections.abc import Callable
from enum import StrEnum
from math import ceil
from time import perf_counter
from typing import Annotated

import typer
from msgspec import Struct, to_builtins
from msgspec.structs import replace
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from t2net.bots.catalog import open_bot
from t2net.bots.interface import Action, BotError, PlaySpecial, Result, Setup, View
from t2net.bots.runner import Runner
from t2net.rules import (
    KINDS,
    Discard,
    Game,
    LevelUp,
    Move,
    Place,
    Rules,
    Settings,
    Use,
    fall_interval,
)

PLAYER = 1
DELAY_MS = 20
LEVEL_MS = Settings().level_seconds * 1000


class Rating(Struct, frozen=True):
    lines: int
    pieces: int
    survived: bool
    level: int
    decision_ms_median: float
    decision_ms_p99: float
    """A decision is all the time spent in the bot's calls for one piece."""
    error: str | None


class SoloGame:
    """One bot's game, played a piece at a time."""

    def __init__(self, runner: Runner, rules: Rules, seed: int, delay_ms: int) -> None:
        self.game = Game.new(replace(rules, sudden_death=0), seed, {PLAYER: 1})
        self.board = self.game.boards[PLAYER]
        self._runner = runner
        self._delay_ms = delay_ms
        self._level_ms = 0
        kind = rules.width, rules.height, rules.specials, rules.pentominoes
        name = runner.info.name if runner.info else ""
        runner.start(Setup(*kind, ((PLAYER,),), PLAYER, 1, delay_ms, {PLAYER: name}, seed))

    def play_piece(self) -> float:
        """Play until the piece has landed, and return the seconds that the bot thought."""
        self._piece = self.game.spawn(PLAYER)
        self._next_piece = self.game.piece(PLAYER, ahead=1)
        self._fall_ms = 0
        thought = 0.0
        while self._pass_time() and self.board.alive and not self._runner.error:
            began = perf_counter()
            action = self._runner.step(self._look, wait=True)
            thought += perf_counter() - began
            if action is Move.DROP or not self._obey(action):
                break
        self.game.apply(PLAYER, Place(self._piece.x, self._piece.y, self._piece.rotation))
        return thought

    def finish(self) -> None:
        one, none, lines = {PLAYER: 1}, {PLAYER: 0}, {PLAYER: self.board.lines}
        self._runner.end(Result((PLAYER,), (1,), one, one, one, lines, none), wait=True)

    def _look(self) -> View:
        board, piece = self.board, self._piece
        return View(
            board.field,
            piece.piece,
            self._next_piece,
            piece.x,
            piece.y,
            piece.rotation,
            board.placed,
            board.inventory,
            self.game.level,
            (PLAYER,),
            {PLAYER: board.field},
        )

    def _pass_time(self) -> bool:
        """Let one algo delay go by, and return whether the piece is still in the air."""
        self._level_ms += self._delay_ms
        if self._level_ms >= LEVEL_MS:
            self._level_ms -= LEVEL_MS
            self.game.apply(PLAYER, LevelUp())
        interval_ms = round(1000 * fall_interval(self.game.level))
        rows, self._fall_ms = divmod(self._fall_ms + self._delay_ms, interval_ms)
        return all(self._obey(Move.DOWN) for _ in range(rows))

    def _obey(self, action: Action | None) -> bool:
        """Carry out an action, and return whether the piece is still in the air."""
        before = self._piece
        match action:
            case Move():
                self._piece = before.moved(action, self.board.field)
                return action is not Move.DOWN or self._piece != before
            case PlaySpecial(target) if self.board.inventory:
                self.game.apply(PLAYER, Use(self.board.inventory[0], target))
                self._piece = before.lifted(self.board.field)
            case Discard():
                self.game.apply(PLAYER, action)
        return True


def rate(
    runner: Runner,
    *,
    lines: int,
    seed: int,
    rules: Rules = KINDS["classic1"],
    delay_ms: int = DELAY_MS,
    progress: Callable[[int], object] = lambda lines: None,
) -> Rating:
    """Let a bot play until it has cleared `lines`, or lost. `delay_ms` must be at least 1."""
    solo = SoloGame(runner, rules, seed, delay_ms)
    board = solo.board
    decisions = [solo.play_piece()]
    while board.alive and board.lines < lines and not runner.error:
        decisions.append(solo.play_piece())
        progress(board.lines)
    survived = board.alive and not runner.error
    solo.finish()
    decisions.sort()
    median, p99 = (
        round(1000 * decisions[ceil(share * len(decisions)) - 1], 3) for share in (0.5, 0.99)
    )
    return Rating(board.lines, board.placed, survived, solo.game.level, median, p99, runner.error)


Kind = StrEnum("Kind", list(KINDS))  # type: ignore[misc]


def rate_command(
    bot: Annotated[str, typer.Argument(help="expert, novice, or the path of a bot.")] = "expert",
    lines: Annotated[int, typer.Option(min=1, help="Stop at this many lines.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Picks the pieces.")] = 1,
    kind: Annotated[Kind, typer.Option(help="The kind of game.")] = Kind("classic1"),  # noqa: B008
    algo_delay: Annotated[
        int, typer.Option(min=1, max=5000, metavar="MS", help="Game time between the bot's moves.")
    ] = DELAY_MS,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Measure a bot: the lines that it clears alone, and how long it thinks."""
    try:
        runner = open_bot(bot)
    except BotError as error:
        raise typer.BadParameter(str(error), param_hint="BOT") from None
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with runner, bar:
        task = bar.add_task("Lines", total=lines)
        rating = rate(
            runner,
            lines=lines,
            seed=seed,
            rules=KINDS[kind.value],
            delay_ms=algo_delay,
            progress=lambda done: bar.update(task, completed=done),
        )
    typer.echo(json.dumps(to_builtins(rating)) if as_json else _report(rating))
    if rating.error:
        typer.echo(rating.error, err=True)
        raise typer.Exit(1)


def _report(rating: Rating) -> str:
    return (
        f"lines               {rating.lines} ({'still playing' if rating.survived else 'lost'})\n"
        f"pieces              {rating.pieces}\n"
        f"level               {rating.level}\n"
        f"decision_ms_median  {rating.decision_ms_median}\n"
        f"decision_ms_p99     {rating.decision_ms_p99}"
    )
