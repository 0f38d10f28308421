"""The `t2net` command. Results go to standard output, and all else to standard error."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace
from rich.console import Console
from typer import Argument, Option

from anetpy_games import display
from anetpy_games.command import Json, Name, Problem, Seed, new_app, print_json, run, tell
from t2net import terminal, window
from t2net.bots import BotError, open_bot
from t2net.bots.kit import kit_command
from t2net.bots.rate import Kind, rate_command
from t2net.headless import TableLost, series, show, step_through
from t2net.notices import Notice
from t2net.replay import Playback, Replay, ReplayError
from t2net.rules import KINDS, MAX_PLAYERS, Settings
from t2net.table import DEFAULT_ADDRESS, Entrant, Table
from t2net.table.launched import LaunchedTable, take_session
from t2net.window import preferences

DEFAULT_BOT = "expert"
HUMAN_DELAY_MS = Settings().algo_delay_ms
MATCH_DELAY_MS = 20
SEEDS = 2**62

DEFAULT_KIND = Kind("classic2")

Team = Annotated[str, Option(help="Players who name the same team play together.")]
Bot = Annotated[
    str | None,
    Option(help="Let a bot play: expert (the default with --headless), novice, or a path."),
]
Spectate = Annotated[bool, Option("--spectate", help="Take no seat.")]
Password = Annotated[str | None, Option(envvar="ANETPY_PASSWORD", help="The table's password.")]
Server = Annotated[
    str | None, Option(metavar="ADDRESS", envvar="ANET_SERVER", help="A game server to go through.")
]
Headless = Annotated[bool, Option("--headless", help="Open no window, and exit after a series.")]
Replays = Annotated[
    Path | None, Option(file_okay=False, help="Without a window, save each game in this folder.")
]
Players = Annotated[
    int | None,
    Option(min=1, max=MAX_PLAYERS, help="Start when this many have joined (2 if headless)."),
]
Games = Annotated[int, Option(min=1, max=1000, help="How many games to play in a row.")]
AlgoDelay = Annotated[
    int, Option(min=0, max=5000, metavar="MS", help="The time between a bot's moves.")
]
KindOption = Annotated[Kind, Option(help="classic2 has specials, and full has pentominoes.")]

app = new_app("Falling blocks for up to eight players. With no command, it opens the game.")


@app.callback(invoke_without_command=True)
def play(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    if problem := display.problem():
        tell(f"{problem} Here is a match between two bots instead.")
        match()
    else:
        window.run()


@app.command()
def host(
    at: Annotated[
        list[str] | None,
        Option(
            metavar="ADDRESS",
            help=f"Where to listen; may be repeated. By default {DEFAULT_ADDRESS}",
        ),
    ] = None,
    players: Players = None,
    games: Games = 1,
    seed: Seed = None,
    algo_delay: AlgoDelay = HUMAN_DELAY_MS,
    kind: KindOption = DEFAULT_KIND,
    welcome: Annotated[str, Option(help="A message for those who join.")] = "",
    name: Name = None,
    team: Team = "",
    bot: Bot = None,
    spectate: Spectate = False,
    password: Password = None,
    server: Server = None,
    headless: Headless = False,
    as_json: Json = False,
    replays: Replays = None,
) -> None:
    """Host a table."""
    headless = _is_headless(headless or as_json)
    settings = _settings(kind, games, seed, algo_delay)
    settings = replace(settings, start_with=players or (2 if headless else 0))
    entrants = _entrants(name, team, bot, spectate=spectate, headless=headless)
    at = at or ["udp://:0" if server else DEFAULT_ADDRESS]
    table = Table.host(
        entrants,
        name=name,
        at=at,
        settings=settings,
        password=password,
        welcome=welcome,
        server=server,
    )
    for address in table.session.addresses if len(at) > 1 else [table.session.address]:
        tell(f"Hosting at {address}")
    _sit_at(table, headless=headless, as_json=as_json, replays=replays)


@app.command()
def join(
    address: Annotated[str, Argument(help="What the host printed, its name or IP, or a code.")],
    name: Name = None,
    team: Team = "",
    bot: Bot = None,
    spectate: Spectate = False,
    password: Password = None,
    server: Server = None,
    headless: Headless = False,
    as_json: Json = False,
    replays: Replays = None,
) -> None:
    """Join a table."""
    headless = _is_headless(headless or as_json)
    entrants = _entrants(name, team, bot, spectate=spectate, headless=headless)
    table = Table.join(address, entrants, name=name, password=password, server=server)
    _sit_at(table, headless=headless, as_json=as_json, replays=replays)


@app.command()
def launched(
    players: Players = None,
    algo_delay: AlgoDelay = HUMAN_DELAY_MS,
    kind: KindOption = DEFAULT_KIND,
    team: Team = "",
    bot: Bot = None,
    headless: Headless = False,
    as_json: Json = False,
) -> None:
    """Play in a launcher's session. `anet launch t2net` runs this."""
    headless = _is_headless(headless or as_json)
    settings = _settings(kind, 1, None, algo_delay)
    settings = replace(settings, start_with=players or (2 if headless else 0))
    if (session := take_session()) is None:
        raise Problem("no launcher has left a session here; try `anet launch t2net`")
    name = session.me.name if session.me else None
    table = LaunchedTable(
        session, _entrants(name, team, bot, spectate=False, headless=headless), settings
    )
    _sit_at(table, headless=headless, as_json=as_json, replays=None)


@app.command()
def match(
    bots: Annotated[int, Option(min=1, max=MAX_PLAYERS, help="How many bots play.")] = 2,
    bot: Annotated[
        list[str] | None,
        Option(help="expert (the default), novice, or a path. Repeat it to mix bots."),
    ] = None,
    games: Games = 1,
    seed: Seed = None,
    algo_delay: AlgoDelay = MATCH_DELAY_MS,
    kind: KindOption = DEFAULT_KIND,
    as_json: Json = False,
    replays: Replays = None,
) -> None:
    """Play bots against each other on this machine, in the terminal."""
    from anetpy.sim import Network

    sources = bot or [DEFAULT_BOT]
    if len(sources) > MAX_PLAYERS:
        raise Problem(f"a table seats at most {MAX_PLAYERS} players")
    seats = range(max(bots, len(sources)))
    entrants = [_bot_entrant(sources[seat % len(sources)]) for seat in seats]
    settings = replace(_settings(kind, games, seed, algo_delay), start_with=len(entrants))
    # On simulated time, a match is the same however fast it is run or drawn.
    with Table.local(entrants, settings=settings, net=Network(0)) as table:
        frames = series(table, replays)
        if as_json:
            for notices in frames:
                _report(notices)
        else:
            show(frames, table.fields, lambda: table.session.clock, Console())
        _print_result(table, as_json=as_json)


@app.command()
def replay(
    file: Annotated[Path, Argument(help="A saved game.")],
    in_terminal: Annotated[bool, Option("--headless", help="Draw it in the terminal.")] = False,
    speed: Annotated[float, Option(min=0.1, max=1000, help="How fast, in the terminal.")] = 1.0,
    as_json: Json = False,
) -> None:
    """Play a saved game back."""
    playback = Playback(Replay.load(file))
    if as_json:
        playback.seek(playback.duration)
        names = {view.number: view.name for view in playback.fields()}
        lines = {names[n]: playback.game.boards[n].lines for n in playback.game.ranking()}
        print_json({"ranking": list(lines), "lines": lines})
    elif in_terminal or display.problem():
        frames = step_through(playback, speed)
        show(frames, playback.fields, lambda: playback.position / speed, Console())
    else:
        window.run(replay=file)


app.command("rate")(rate_command)
app.command("bot-kit")(kit_command)


def _is_headless(asked: bool) -> bool:
    if not asked:
        display.require()
    return asked


def _settings(kind: Kind, games: int, seed: int | None, algo_delay: int) -> Settings:
    # To the settings, 0 means a new seed each time; here, any number that was typed repeats.
    fixed = 0 if seed is None else seed % SEEDS or SEEDS
    return Settings(rules=KINDS[kind.value], games=games, seed=fixed, algo_delay_ms=algo_delay)


def _entrants(
    name: str | None, team: str, bot: str | None, *, spectate: bool, headless: bool
) -> list[Entrant]:
    if spectate and bot:
        raise Problem("a spectator has no seat for a bot; leave out --spectate or --bot")
    if spectate:
        return []
    if bot or headless:
        return [_bot_entrant(bot or DEFAULT_BOT, name, team)]
    return [Entrant(name or preferences.load().names[0], team)]


def _bot_entrant(source: str, name: str | None = None, team: str = "") -> Entrant:
    runner = open_bot(source, preferences.load().bots)
    return Entrant(name or (runner.info.name if runner.info else source), team, runner)


def _sit_at(table: Table, *, headless: bool, as_json: bool, replays: Path | None) -> None:
    with table:
        if headless:
            for notices in series(table, replays):
                _report(notices)
            _print_result(table, as_json=as_json)
        else:
            window.run(table)


def _report(notices: Sequence[Notice]) -> None:
    for line in filter(None, map(terminal.headline, notices)):
        tell(line)


def _print_result(table: Table, *, as_json: bool) -> None:
    if as_json:
        print_json(table.summary())
    else:
        Console().print(terminal.scoreboard(**table.summary()))


def main() -> None:
    run(app, "t2net", BotError, ReplayError, TableLost)
