"""The `gamenet` command."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated

from msgspec import structs
from typer import Argument, Option

from anetpy import files
from anetpy_games import command, display, samples
from anetpy_games.command import At, Json, Password, Problem, Seed
from gamenet import entrants, games, kit, record, report, terminal
from gamenet.agent import Agent
from gamenet.entrants import DEMO, LOCAL
from gamenet.errors import GameNetError
from gamenet.machines import Machine, OtherMachine, ThisMachine
from gamenet.protocol import MOST_SEATS
from gamenet.record import Record
from gamenet.referee import Referee
from gamenet.tournament import Format, Plan, SingleGame, Tournament

CLOCK = 10.0
SERVERRC = Path("serverrc")
MOST_PARALLEL = MOST_SEATS // 2

Program = Annotated[str, Argument(help="A Python file, a C library, or demo.")]
Players = Annotated[Path, Argument(help="A file with name,id,path on each line.")]
Game = Annotated[str, Option(help="checkers, tictactoe, or a Python file with another game.")]
Clock = Annotated[float, Option(min=0.05, max=100, help="Seconds for each move.")]
Serverrc = Annotated[
    Path | None, Option(help="The machines to play on. By default ./serverrc, or else this one.")
]
Terminal = Annotated[bool, Option("--terminal", help="Open no window.")]
Csv = Annotated[Path | None, Option(help="Also write the table to this file.")]
GamesCsv = Annotated[Path | None, Option(help="Also write every game's result to this file.")]

app = command.new_app("GameNet: a referee, and tournaments, for programs that play board games.")


@app.command("game")
def one_game(
    first: Program = DEMO,
    second: Program = DEMO,
    names: Annotated[tuple[str, str] | None, Option(help="The two players' names.")] = None,
    game: Game = "checkers",
    clock: Clock = CLOCK,
    seed: Seed = None,
    serverrc: Serverrc = None,
    password: Password = None,
    in_terminal: Terminal = False,
    as_json: Json = False,
) -> None:
    """Play one game between two programs."""
    one, other = names or (Path(first).name, Path(second).name)
    if one == other:
        one, other = f"{one} 1", f"{other} 2"
    players = (
        entrants.new_entrant(one, "1", first, "the first player"),
        entrants.new_entrant(other, "2", second, "the second player"),
    )
    board = games.find(game)
    single = SingleGame(Plan(board.title, players, clock, _seed(seed)))
    with _machines(single.plan, game, Path(), serverrc, password) as machines:
        referee = Referee(single, board, machines, 1, keep=lambda _: None)
        _attend(referee, in_terminal=in_terminal, as_json=as_json)
    if not (single.results and referee.featured):
        raise Problem("the game was not finished")
    if as_json:
        (result,) = single.results
        history = [list(move) for move in result.moves]
        command.print_json(report.game(single, result) | {"history": history})
    else:
        terminal.print_board(referee.featured)
        terminal.print_outcome(single)


@app.command()
def tournament(
    players: Players,
    format: Annotated[Format, Option(help="Who plays whom.")] = Format.LEAGUE,
    group_size: Annotated[int, Option(min=2, max=entrants.MOST_ENTRANTS)] = 4,
    game: Game = "checkers",
    clock: Clock = CLOCK,
    seed: Seed = None,
    parallel: Annotated[
        int, Option(min=1, max=MOST_PARALLEL, help="How many games are played at once.")
    ] = min(os.cpu_count() or 1, MOST_PARALLEL),
    record_path: Annotated[
        Path | None, Option("--record", help="The tournament file. By default PLAYERS.tournament.")
    ] = None,
    restart: Annotated[bool, Option("--restart", help="Begin anew, and do not resume.")] = False,
    serverrc: Serverrc = None,
    password: Password = None,
    csv: Csv = None,
    games_csv: GamesCsv = None,
    in_terminal: Terminal = False,
    as_json: Json = False,
) -> None:
    """Play a tournament, or resume one that was interrupted."""
    field = entrants.read_players(players)
    if len(field) < 2:
        raise Problem(f"{players}: a tournament needs at least two players")
    board = games.find(game)
    plan = Plan(board.title, field, clock, _seed(seed), format, group_size)
    kept = Record(record_path or record.beside(players))
    _protect([players, kept.path], [csv, games_csv])
    with kept.held(), _machines(plan, game, players.parent, serverrc, password) as machines:
        running = _begin(kept, plan, restart=restart, is_seeded=seed is not None)
        referee = Referee(running, board, machines, parallel, keep=kept.append)
        _attend(referee, in_terminal=in_terminal, as_json=as_json)
    if not running.is_over:
        raise Problem(f"{report.progress(running)} Run the same command to resume.")
    _publish(running, csv, games_csv, as_json=as_json)


@app.command()
def results(
    file: Annotated[Path, Argument(help="A tournament file, or the players file beside it.")],
    csv: Csv = None,
    games_csv: GamesCsv = None,
    as_json: Json = False,
) -> None:
    """Show or export a tournament, finished or not."""
    path = record.beside(file) if record.beside(file).exists() else file
    _protect([file, path], [csv, games_csv])
    _publish(Record(path).read(), csv, games_csv, as_json=as_json)


@app.command()
def agent(
    players: Players,
    at: At = command.DEFAULT_ADDRESS,
    game: Game = "checkers",
    password: Annotated[
        str | None, Option(envvar="ANETPY_PASSWORD", help="By default one is made up, and shown.")
    ] = None,
) -> None:
    """Run the programs in a players file, and no others, for referees who know the password."""
    programs = entrants.locate(entrants.read_players(players), players.parent)
    secret = password or secrets.token_hex(8)
    with closing(Agent(at, game, programs, secret)) as running, suppress(KeyboardInterrupt):
        command.announce(running.session)
        if not password:
            command.tell(f"Referees need --password {secret}")
        while running.session.is_open:
            running.poll(0.02)
        raise Problem("the connection has failed")


@app.command("kit")
def write_kit(folder: Annotated[Path, Argument(help="Where to put them.")] = Path()) -> None:
    """Write out the C header, a sample player in C and in Python, and a players file."""
    samples.copy(kit.__name__, kit.FILES, folder)


def _seed(given: int | None) -> int:
    return secrets.randbelow(10**9) if given is None else given % 2**63


def _protect(inputs: list[Path], exports: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in filter(None, exports):
        if path.resolve() in taken:
            raise Problem(f"{path}: is already in use; export to another file")
        taken.add(path.resolve())


@contextmanager
def _machines(
    plan: Plan, game: str, folder: Path, serverrc: Path | None, password: str | None
) -> Iterator[list[Machine]]:
    """Yield a machine for each line of serverrc."""
    serverrc = serverrc or (SERVERRC if SERVERRC.exists() else None)
    addresses = entrants.read_serverrc(serverrc) if serverrc else [LOCAL]
    machines: dict[str, Machine] = {}
    with ExitStack() as stack:
        for address in dict.fromkeys(addresses):
            if address == LOCAL:
                here = ThisMachine(game, entrants.locate(plan.entrants, folder))
                machines[address] = stack.enter_context(closing(here))
            elif password:
                machines[address] = there = OtherMachine(address, password)
                stack.callback(there.close)
                there.check(plan.game, dict.fromkeys(each.path for each in plan.entrants))
            else:
                raise Problem(f"{serverrc} names the agent at {address}: give its --password")
        yield [machines[address] for address in addresses]


def _begin(kept: Record, plan: Plan, *, restart: bool, is_seeded: bool) -> Tournament:
    """Resume an unfinished tournament. Any other that is in the file is kept under a new name."""
    running = Tournament(plan)
    if kept.path.exists():
        earlier = None if restart else kept.read()
        if earlier and earlier.results and not earlier.is_over:
            _check_same(
                plan if is_seeded else structs.replace(plan, seed=earlier.plan.seed), earlier
            )
            command.tell(f"Resuming {kept.path}: {report.progress(earlier)}")
            running = earlier
        elif not earlier or earlier.results:
            command.tell(f"The last tournament is kept as {kept.set_aside()}")
    kept.write(running)
    return running


def _check_same(plan: Plan, earlier: Tournament) -> None:
    for key, value in structs.asdict(earlier.plan).items():
        if getattr(plan, key) != value:
            difference = "other players" if key == "entrants" else f"{key} {value}"
            raise Problem(
                f"an unfinished tournament has {difference.replace('_', ' ')}: "
                "give the same to resume it, or --restart"
            )


def _attend(referee: Referee, *, in_terminal: bool, as_json: bool) -> None:
    with suppress(KeyboardInterrupt):
        if as_json:
            referee.run(float("inf"))
        elif in_terminal or display.problem():
            terminal.attend(referee)
        else:
            from gamenet import window

            window.attend(referee)


def _publish(
    played: Tournament, csv: Path | None, games_csv: Path | None, *, as_json: bool
) -> None:
    if as_json:
        command.print_json(report.summary(played))
    else:
        terminal.print_outcome(played)
    for path, rows in (csv, report.table), (games_csv, report.games):
        if path:
            files.write_atomically(path, report.as_csv(rows(played)))


def main() -> None:
    command.run(app, "gamenet", GameNetError)
