"""The `kamikaze` command."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import anetpy
from anetpy import kit, launch
from anetpy.sim import Network
from anetpy_games import command, display
from anetpy_games.command import Address, At, Json, Name, Password, Problem, Seed
from kamikaze import headless, maps
from kamikaze.client import Outcome
from kamikaze.game import Game
from kamikaze.protocol import GAME, USUAL_SECONDS, State
from kamikaze.server import bot_name
from kamikaze.world import MOST_SEATS

TITLE = "Kamikaze"
MOST_BOTS = MOST_SEATS - 1
USUAL_BOTS = 3

MapOption = Annotated[
    str | None, Option("--map", help="The map to offer first: courtyard, moat, pit, or a file.")
]
Players = Annotated[int, Option(min=1, max=MOST_SEATS, help="How many people to wait for.")]
Bots = Annotated[int, Option(min=0, max=MOST_BOTS, help="The most bots that may be picked.")]
Seconds = Annotated[int, Option(min=6, max=3600, help="The longest that a game lasts.")]
Headless = Annotated[bool, Option("--headless", help="Open no window: a bot plays one game.")]

app = command.new_app()


@app.callback(invoke_without_command=True)
def play(context: typer.Context) -> None:
    """Kamikaze: bombs in a maze, for up to eight. With no command, you play against bots."""
    if not context.invoked_subcommand:
        display.require("`kamikaze match` needs none.")
        net = Network(0)
        with net.host(TITLE, game=GAME, player=command.login_name()) as session:
            _show(Game(session, maps.built_in(), _setup(1, MOST_BOTS)), net.run)


@app.command()
def host(
    at: At = command.DEFAULT_ADDRESS,
    players: Players = 2,
    bots: Bots = MOST_BOTS,
    map: MapOption = None,
    seconds: Seconds = USUAL_SECONDS,
    name: Name = None,
    password: Password = None,
    seed: Seed = None,
    dedicated: Annotated[
        bool, Option("--dedicated", help="Take no seat, and host one game after another.")
    ] = False,
    no_window: Headless = False,
    as_json: Json = False,
) -> None:
    """Host a game. The first player picks the map and the number of bots."""
    offered, windowed = _maps(map), _wants_window(no_window or as_json or dedicated)
    player = None if dedicated else name or command.login_name()
    with anetpy.host(TITLE, game=GAME, player=player, at=at, password=password) as session:
        command.announce(session)
        game = Game(session, offered, _setup(players, bots, seconds), seed)
        with contextlib.suppress(KeyboardInterrupt):
            while dedicated and session.is_open:
                game.poll(game.ticker.wait)
        if not dedicated:
            _sit(game, windowed=windowed, as_json=as_json)


@app.command()
def join(
    address: Address,
    name: Name = None,
    password: Password = None,
    watch: Annotated[bool, Option("--watch", help="Take no seat.")] = False,
    no_window: Headless = False,
    as_json: Json = False,
) -> None:
    """Join a game, even one that has begun."""
    windowed = _wants_window(no_window or as_json)
    player, data = name or command.login_name(), kit.OBSERVER if watch else None
    with anetpy.join(address, game=GAME, player=player, password=password, data=data) as session:
        _sit(Game(session, maps.built_in(), State()), windowed=windowed, as_json=as_json)


@app.command()
def launched(
    players: Players = 2,
    bots: Bots = MOST_BOTS,
    map: MapOption = None,
    seconds: Seconds = USUAL_SECONDS,
    no_window: Headless = False,
    as_json: Json = False,
) -> None:
    """Play in a launcher's session. `anet launch kamikaze` runs this."""
    offered, windowed = _maps(map), _wants_window(no_window or as_json)
    if (session := launch.resume()) is None:
        raise Problem("no launcher has left a session here; try `anet launch kamikaze`")
    with session:
        seats = session.info.max_players
        players = min(players, seats)
        game = Game(session, offered, _setup(players, min(bots, seats - players), seconds))
        _sit(game, windowed=windowed, as_json=as_json)


@app.command()
def match(
    bots: Annotated[int, Option(min=2, max=MOST_SEATS, help="How many bots play.")] = 4,
    map: MapOption = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Play bots against each other on this machine; in a window, if there can be one."""
    offered = _maps(map)
    if bots > len(offered[0].starts):
        raise Problem(f"the map {offered[0].name} has only {len(offered[0].starts)} starts")
    net = Network(0)
    with net.host(TITLE, game=GAME, player=bot_name(0)) as session:
        game = Game(session, offered, State(most_bots=bots - 1, bots=bots - 1), seed)
        if as_json or display.problem():
            _print(headless.play(game), as_json=as_json)
            return
        bot = headless.hand_to_bot(game)

        def advance(seconds: float) -> None:
            net.run(seconds)
            next(bot, None)

        _show(game, advance)


def _setup(people: int, most_bots: int, seconds: int = USUAL_SECONDS) -> State:
    bots = min(most_bots, max(0, USUAL_BOTS + 1 - people))
    return State(people=people, most_bots=most_bots, bots=bots, seconds=seconds)


def _maps(first: str | None) -> list[maps.Map]:
    offered = maps.built_in()
    if first is None:
        return offered
    named = next((each for each in offered if each.name == first.lower()), None)
    chosen = named or maps.load(Path(first))
    return [chosen, *(each for each in offered if each is not chosen)]


def _wants_window(declined: bool) -> bool:
    if not declined:
        display.require()
    return not declined


def _sit(game: Game, *, windowed: bool, as_json: bool) -> None:
    with contextlib.closing(game):
        if windowed:
            _show(game)
        else:
            _print(headless.play(game), as_json=as_json)


def _show(game: Game, advance: Callable[[float], None] | None = None) -> None:
    from kamikaze import window

    window.run(game, advance)
    if game.ending:
        raise Problem(game.ending)


def _print(outcome: Outcome, *, as_json: bool) -> None:
    summary = outcome.summary()
    if as_json:
        command.print_json(summary)
    else:
        print(command.printable(f"{summary['winner'] or 'Nobody'} wins."))


def main() -> None:
    command.run(app, "kamikaze")
