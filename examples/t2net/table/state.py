"""What every machine at a table agrees on: seats, settings, the game and the scores.

It changes only with LOCKSTEP commands, departures and changes of host, which anetpy gives to all
machines in one order. So there is nothing to reconcile, and nothing to hand over to a new host.
Whether a command is allowed is judged here too, by everyone alike.
"""

from itertools import count

from msgspec import Struct, field
from msgspec.structs import replace

from anetpy import Player
from t2net.notices import GameStarted, Info, Notice, Paused, Result, SeriesOver
from t2net.rules import MAX_PLAYERS, Game, LevelUp, Outcome, Play, Resign, Settings, points
from t2net.rules.dice import Dice
from t2net.rules.plays import Number
from t2net.rules.settings import Count
from t2net.table import messages as m
from t2net.views import Badge, Phase


class Seat(Struct, frozen=True):
    player: int
    machine: int
    badge: Badge


class Score(Struct, frozen=True):
    points: Count = 0
    team_points: Count = 0
    games: Count = 0


class Series(Struct):
    """The games that one start sets off."""

    seed: int = 0
    length: int = 0
    results: list[Result] = field(default_factory=list)
    running: bool = False


class Played(Struct, frozen=True):
    number: int
    play: Play
    outcomes: list[Outcome]


class Ended(Struct, frozen=True):
    result: Result | None
    last: bool


class Refused(Struct, frozen=True):
    """A player got no seat."""

    player: int
    why: str


type Change = Notice | Played | Ended | Refused


class State(Struct):
    settings: Settings
    host: int = 0
    controller: int | None = None
    """The machine, besides the host's, that may start, pause and configure."""
    seats: dict[Number, Seat] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)
    """By name, so that a player who comes back finds theirs."""
    phase: Phase = Phase.LOBBY
    series: Series = field(default_factory=Series)
    serial: Count = 0
    """How many games have been started."""
    game: Game | None = None
    lineup: dict[int, Seat] = field(default_factory=dict)
    """The seats as they were when `game` began."""

    def __post_init__(self) -> None:
        """A late joiner's state comes from the host, so it is checked as it is decoded."""
        if self.game is None:
            is_sound = self.phase is Phase.LOBBY
        else:
            is_sound = self.game.is_well_formed and self.lineup.keys() == self.game.boards.keys()
        if not is_sound:
            raise ValueError("the game does not match its rules and players")

    def number_of(self, player: int) -> int | None:
        return next((n for n, seat in self.seats.items() if seat.player == player), None)

    def name_of(self, player: Player) -> str:
        number = self.number_of(player.id)
        return self.seats[number].badge.name if number else player.name

    def under_way(self) -> list[Change]:
        """Return what a machine that has just caught up must be told of the present game."""
        if self.phase is Phase.LOBBY:
            return []
        started = GameStarted(len(self.series.results) + 1, self.series.length)
        return [started, Paused(True)] if self.phase is Phase.PAUSED else [started]

    def teams(self) -> dict[int, int]:
        """Number each seat's team from 1. A player who names no team is one alone."""
        teams = {n: self.seats[n].badge.team or n for n in sorted(self.seats)}
        order = list(dict.fromkeys(teams.values()))
        return {number: order.index(team) + 1 for number, team in teams.items()}

    def in_control(self, machine: int) -> bool:
        return machine in (self.host, self.controller)

    def refusal(self, seats: int, *, bots: bool) -> str | None:
        """Say why a guest may not have this many seats, if it may not."""
        if len(self.seats) + seats > self.settings.seats:
            return (
                f"the table is full: {len(self.seats)} of its {self.settings.seats} seats are taken"
            )
        return "this table does not allow bots" if bots and not self.settings.bots_allowed else None

    def apply(self, sender: Player, command: m.Command) -> list[Change]:
        """Carry out a command, or raise `IllegalPlay`.

        One that the sender has no right to is ignored, since it may have had it when it sent it.
        """
        match command:
            case m.Turn(serial, play):
                return self._turn(sender, play) if serial == self.serial else []
            case m.Sit():
                return self._sit(sender, command)
            case m.Stand(None):
                return self._stand(sender.id, "stands up")
            case m.Stand(away):
                return self._stand(sender.id, f"is away ({away})" if away else "is away")
            case m.GiveControl(machine):
                return self._give_control(machine) if sender.machine == self.host else []
            case _:
                return self._control(command) if self.in_control(sender.machine) else []

    def leave(self, player: Player, how: str) -> list[Change]:
        if player.id == self.controller:
            self.controller = None
        return self._stand(player.id, how) or [Info(f"{player.name} {how}.")]

    def _sit(self, sender: Player, sit: m.Sit) -> list[Change]:
        if number := self.number_of(sender.id):
            seat = self.seats[number]
            self.seats[number] = replace(seat, badge=replace(seat.badge, team=sit.team))
            return []
        if why := self.refusal(1, bots=sit.is_bot and sender.machine != self.host):
            return [Refused(sender.id, why)]
        free = [number for number in range(1, MAX_PLAYERS + 1) if number not in self.seats]
        # Leave a field that is still in the game on view, if there is any other number.
        number = min(free, key=lambda n: self.phase is not Phase.LOBBY and n in self.lineup)
        name = self._distinct(sit.name or "Player")
        self.seats[number] = Seat(sender.id, sender.machine, Badge(name, sit.team, sit.is_bot))
        return [Info(f"{name} is back." if sit.is_back else f"{name} is player {number}.")]

    def _distinct(self, name: str) -> str:
        taken = {seat.badge.name for seat in self.seats.values()}
        names = (f"{name} {copy}" if copy > 1 else name for copy in count(1))
        return next(name for name in names if name not in taken)

    def _stand(self, player: int, how: str) -> list[Change]:
        if not (number := self.number_of(player)):
            return []
        seat = self.seats.pop(number)
        return [Info(f"{seat.badge.name} {how}."), *self._play(number, Resign())]

    def _give_control(self, machine: int | None) -> list[Change]:
        self.controller = machine
        names = (seat.badge.name for seat in self.seats.values() if seat.machine == machine)
        name = next(names, "A spectator")
        return [Info(f"{name} now has control." if machine else "Only the host has control.")]

    def _control(self, command: m.Control) -> list[Change]:
        idle = self.phase is Phase.LOBBY
        match command:
            case m.Configure(settings):
                self.settings = settings
            case m.Start(seed) if idle and self.seats:
                self.series = Series(seed, self.settings.games, running=True)
                return self._begin_game()
            case m.NextGame() if idle and self.series.running:
                if self._still_a_contest():
                    return self._begin_game()
                return [Info("The series ends early: no opponent is left."), *self._end_series()]
            case m.Pause(paused) if not idle and paused != (self.phase is Phase.PAUSED):
                self.phase = Phase.PAUSED if paused else Phase.PLAYING
                return [Paused(paused)]
            case m.Stop() if self.series.running:
                self.phase = Phase.LOBBY
                return ([] if idle else [Ended(None, last=True)]) + self._end_series()
            case m.ResetScores():
                self.scores = {}
                return [Info("The scores were reset.")]
        return []

    def _still_a_contest(self) -> bool:
        teams_before = len(self.game.team_ranking()) if self.game else 1
        return len(set(self.teams().values())) >= min(2, teams_before)

    def _begin_game(self) -> list[Change]:
        rules, teams, index = self.settings.rules, self.teams(), len(self.series.results) + 1
        if max(teams.values()) == 1 and not all(s.badge.is_bot for s in self.seats.values()):
            rules = replace(rules, sudden_death=0)  # People with no opponent may play on.
        self.game = Game.new(rules, Dice(self.series.seed, "game", index).below(2**63), teams)
        self.lineup = dict(self.seats)
        self.serial += 1
        self.phase = Phase.PLAYING
        return [GameStarted(index, self.series.length)]

    def _turn(self, sender: Player, play: Play) -> list[Change]:
        if isinstance(play, LevelUp):
            return self._play(0, play) if sender.machine == self.host else []
        number = self.number_of(sender.id)
        return self._play(number, play) if number else []

    def _play(self, number: int, play: Play) -> list[Change]:
        if self.game is None or self.phase is Phase.LOBBY:
            return []
        played = Played(number, play, self.game.apply(number, play))
        return [played, *self._end_game(self.game)] if self.game.over else [played]

    def _end_game(self, game: Game) -> list[Change]:
        ranking, teams = game.ranking(), game.team_ranking()
        names = {number: seat.badge.name for number, seat in self.lineup.items()}
        for place, number in enumerate(ranking):
            score = self.scores.get(names[number], Score())
            self.scores[names[number]] = Score(
                score.points + points(place, len(ranking)),
                score.team_points + points(teams.index(game.boards[number].team), len(teams)),
                score.games + 1,
            )
        result = Result(
            ranking=tuple(names[number] for number in ranking),
            lines={names[number]: game.boards[number].lines for number in ranking},
            winners=tuple(number for number in ranking if game.boards[number].team == teams[0]),
        )
        self.phase = Phase.LOBBY
        self.series.results.append(result)
        last = len(self.series.results) == self.series.length
        return [Ended(result, last), *(self._end_series() if last else [])]

    def _end_series(self) -> list[Change]:
        self.series.running = False
        return [SeriesOver()]
