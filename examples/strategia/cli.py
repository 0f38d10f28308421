"""The `strategia` command."""

from contextlib import suppress
from random import Random
from typing import Annotated

import msgspec
import typer
from typer import Option

import anetpy
from anetpy import kit
from anetpy_games import command
from anetpy_games.command import Address, Json, Name, Password, Problem, Seed
from strategia import terminal, words
from strategia.bot import Bot
from strategia.debugger import Debugger
from strategia.desks import DebuggerDesk, KernelDesk, PlayerDesk
from strategia.kernel import Kernel, Terms
from strategia.local import LocalGame
from strategia.player import Seat
from strategia.protocol import GAME, MESSAGES, Result
from strategia.rules import MOST_PLAYERS
from strategia.terminal import FRAME

USUAL = Terms()
MATCH_TURN_SECONDS = 1.0

Turns = Annotated[int, Option(min=1, max=1000, help="The most turns that the game lasts.")]
TurnSeconds = Annotated[float, Option(min=0.05, max=3600, help="How long a turn lasts.")]

app = command.new_app()


@app.callback(invoke_without_command=True)
def play_alone(context: typer.Context) -> None:
    """Strategia: a small war on a grid, for two to four. With no command, you play a bot."""
    if not context.invoked_subcommand:
        game = LocalGame([command.login_name(), "The bot"], 1, USUAL)
        terminal.attend(PlayerDesk(game.seats[0], game.step))
        _conclude(game.seats[0], as_json=False)


@app.command()
def kernel(
    at: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", help="Where to listen. Repeat it for several drivers."),
    ] = None,
    turns: Turns = USUAL.turns,
    turn_seconds: TurnSeconds = USUAL.turn_seconds,
    seed: Seed = None,
    debug: Annotated[
        bool, Option("--debug", help="Let in debuggers, who see all and can speak for anyone.")
    ] = False,
    password: Password = None,
    as_json: Json = False,
) -> None:
    """Run one game for the players who come."""
    at = at or [command.DEFAULT_ADDRESS]
    with anetpy.host(
        "Strategia", game=GAME, at=at, password=password, messages=MESSAGES, guest_messages=False
    ) as session:
        command.announce(session)
        running = Kernel(session, Terms(turns, turn_seconds, seed, debug))
        if as_json:
            with suppress(KeyboardInterrupt):
                while session.is_open and not running.result:
                    running.poll(FRAME)
        else:
            terminal.attend(KernelDesk(running))
        if not session.is_open:
            raise Problem("the connection has failed")
        _print(running.stop(), as_json=as_json)


@app.command()
def play(
    address: Address,
    others: Annotated[
        list[str], Option("--with", metavar="NAME", help="Someone to play with. Repeat for more.")
    ],
    name: Name = None,
    bot: Annotated[bool, Option("--bot", help="Let a bot play.")] = False,
    password: Password = None,
    as_json: Annotated[bool, Option("--json", help="Let a bot play, and print JSON.")] = False,
) -> None:
    """Ask a kernel for a game. It begins when everyone whom the first player named has come."""
    name = name or command.login_name()
    with anetpy.join(
        address, game=GAME, player=name, password=password, messages=MESSAGES
    ) as session:
        seat = Seat(session, others)
        if bot or as_json:
            player = Bot(seat, Random())
            while not seat.is_done:
                player.poll(FRAME)
        else:
            terminal.attend(PlayerDesk(seat))
        _conclude(seat, as_json=as_json)


@app.command()
def debug(address: Address, password: Password = None) -> None:
    """See every message of a kernel that was started with --debug, and inject your own."""
    with anetpy.join(
        address,
        game=GAME,
        player="Debugger",
        password=password,
        data=kit.OBSERVER,
        messages=MESSAGES,
    ) as session:
        session.wait_joined()
        command.tell("Connected.")
        debugger = Debugger(session)
        terminal.attend(DebuggerDesk(debugger))
        if debugger.trouble:
            raise Problem(debugger.trouble)


@app.command()
def match(
    bots: Annotated[int, Option(min=2, max=MOST_PLAYERS, help="How many bots play.")] = 2,
    turns: Turns = USUAL.turns,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Play bots against each other on this machine."""
    names = [f"Bot {seat + 1}" for seat in range(bots)]
    game = LocalGame(names, bots, Terms(turns, MATCH_TURN_SECONDS, seed))
    while not game.seats[0].is_done:
        game.step()
    _conclude(game.seats[0], as_json=as_json)


def _conclude(seat: Seat, *, as_json: bool) -> None:
    if seat.trouble:
        raise Problem(seat.trouble)
    if seat.result:
        _print(seat.result, as_json=as_json)
    else:
        terminal.say("You have quit.")


def _print(result: Result, *, as_json: bool) -> None:
    if as_json:
        command.print_json(msgspec.to_builtins(result))
    else:
        terminal.say(*words.describe_result(result))


def main() -> None:
    command.run(app, "strategia")
