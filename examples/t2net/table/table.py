"""What a front end calls: open a table, poll it once a frame, read it, and command it."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec
from msgspec import Struct

import anetpy
from anetpy import Player, ServerConnection, Session, SessionInfo
from t2net.notices import Notice
from t2net.rules import Settings
from t2net.table import chat, talk
from t2net.table import messages as m
from t2net.table.crew import Crew
from t2net.table.hover import Hoverer
from t2net.table.network import WELCOME, Network
from t2net.table.referee import SPECTATORS, join_data, new_series
from t2net.table.seat import Entrant, LocalSeat
from t2net.table.seating import Seating
from t2net.table.stage import Stage
from t2net.table.state import Score, State
from t2net.views import FieldView, Phase, Standing

GAME = "t2net"
DEFAULT_ADDRESS = "udp://:21157"
DEFAULT_SETTINGS = Settings()


class Client(Struct, frozen=True):
    """A machine at the table. `player` is its first, which tells its ping and loss."""

    player: Player
    names: tuple[str, ...]
    address: str
    is_host: bool
    is_local: bool
    has_control: bool
    is_spectator: bool


class Table:
    """Until `seated`, a table reads as empty and commands do nothing."""

    def __init__(
        self, session: Session, entrants: Sequence[Entrant], settings: Settings, *, simulated: bool
    ) -> None:
        self.session = session
        self._crew = Crew(self.say, wait_for_bots=simulated)
        self._stage = Stage(self._crew, lambda turn, sender: self._network.send(turn, sender))
        self._network = Network(session, settings, self._stage)
        self._seating = Seating(self._network, self._stage)
        self._hoverer = Hoverer(session)
        self._clock = 0.0
        for entrant in entrants:
            self._crew.add(entrant)

    @classmethod
    def host(
        cls,
        entrants: Sequence[Entrant],
        *,
        name: str | None = None,
        at: str | Sequence[str] = DEFAULT_ADDRESS,
        settings: Settings = DEFAULT_SETTINGS,
        password: str | None = None,
        welcome: str = "",
        server: str | ServerConnection | None = None,
        net: Any = anetpy,
    ) -> Self:
        """Open a table for others to join. `net` may be an `anetpy.sim.Network`."""
        settings, player = _checked(settings), _machine_name(entrants, name)
        session = net.host(
            f"{player}'s table",
            game=GAME,
            player=player,
            at=at,
            max_players=settings.seats + SPECTATORS,
            password=password or None,
            messages=m.MESSAGES,
            server=server,
        )
        table = cls(session, entrants, settings, simulated=net is not anetpy)
        table._network.receive(session.poll())
        table.set_welcome(welcome)
        if not entrants:
            table._network.referee.observers.add(session.me)
        return table

    @classmethod
    def join(
        cls,
        where: str | SessionInfo,
        entrants: Sequence[Entrant],
        *,
        name: str | None = None,
        password: str | None = None,
        server: str | ServerConnection | None = None,
        net: Any = anetpy,
    ) -> Self:
        """Start joining a table: with no entrants, as a spectator. A `server` takes codes."""
        session = net.join(
            where,
            game=GAME,
            player=_machine_name(entrants, name),
            password=password or None,
            data=join_data(len(entrants), bots=any(entrant.bot for entrant in entrants)),
            messages=m.MESSAGES,
            server=server,
        )
        return cls(session, entrants, Settings(), simulated=net is not anetpy)

    @classmethod
    def local(
        cls,
        entrants: Sequence[Entrant],
        *,
        settings: Settings = DEFAULT_SETTINGS,
        net: Any = anetpy,
    ) -> Self:
        """Open a table that no other machine can reach."""
        return cls.host(entrants, at=[], settings=settings, net=net)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def poll(self, timeout: float = 0.0) -> list[Notice]:
        """Run one frame. It waits for the network up to `timeout`, if nothing else is due."""
        network, stage = self._network, self._stage
        events = self.session.poll(min(timeout, self._crew.idle_time(stage.round)))
        elapsed, self._clock = max(0.0, self.session.clock - self._clock), self.session.clock
        stage.pass_time(self._state, elapsed)
        network.receive(events)
        if network.is_live:
            self._seating.update(self._crew.seats)
            stage.play(self._state, network.lag(), elapsed)
            network.referee.watch(elapsed)
            self._hoverer.show(self._crew.poses())
            self.session.flush()
        return stage.take_notices()

    def close(self, *, wait: bool = True) -> None:
        """Leave; a host hands the table on. Without `wait`, poll until the session is not open."""
        self._network.leaving = True
        for seat in self.local_seats:
            self._crew.remove(seat)
        self.session.close(wait=wait)

    # Reading

    @property
    def _state(self) -> State:
        return self._network.state

    @property
    def seated(self) -> bool:
        return self._network.replica.caught_up

    @property
    def phase(self) -> Phase:
        return self._state.phase

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def level(self) -> int:
        return self._state.game.level if self._state.game else self.settings.rules.start_level

    @property
    def has_control(self) -> bool:
        return self.seated and self._state.in_control(self.session.machine)

    @property
    def local_seats(self) -> list[LocalSeat]:
        return list(self._crew.seats)

    def fields(self) -> list[FieldView]:
        return self._stage.fields(self._state, self.session.players)

    def standings(self) -> list[Standing]:
        return [
            Standing(
                *(number, seat.badge.name, seat.badge.team, seat.badge.is_bot),
                seat.machine == self.session.machine,
                *msgspec.structs.astuple(self._state.scores.get(seat.badge.name, Score())),
            )
            for number, seat in sorted(self._state.seats.items())
        ]

    def summary(self) -> dict[str, Any]:
        """Return the latest series' results and everyone's points, the same on every machine."""
        results = self._state.series.results
        return {
            "games": [{"ranking": list(each.ranking), "lines": each.lines} for each in results],
            "scores": {name: score.points for name, score in sorted(self._state.scores.items())},
        }

    def clients(self) -> list[Client]:
        seats = [seat for _, seat in sorted(self._state.seats.items())]
        clients = []
        for player in self.session.players.values():
            if player.id == player.machine:
                names = tuple(seat.badge.name for seat in seats if seat.machine == player.machine)
                clients.append(
                    Client(
                        *(player, names or (player.name,), player.address or ""),
                        is_host=player.is_host,
                        is_local=player.is_local,
                        has_control=self._state.in_control(player.machine),
                        is_spectator=not names,
                    )
                )
        return clients

    # Seats and chat

    def add_seat(self, entrant: Entrant) -> LocalSeat:
        """Seat another player here. During a game, they play from the next."""
        return self._crew.add(entrant)

    def remove_seat(self, seat: LocalSeat) -> None:
        self._crew.remove(seat)
        if self._network.is_live:
            self._seating.release(seat)

    def set_team(self, seat: LocalSeat, team: str) -> None:
        seat.entrant = msgspec.structs.replace(seat.entrant, team=team)
        if seat.player and not seat.away:
            self._seating.sit(seat)

    def say(self, text: str, seat: LocalSeat | None = None) -> None:
        """Take a line of chat, from a seat or else from this machine's first person."""
        people = (each for each in self._crew.seats if not each.entrant.bot)
        seat = seat or next(people, None)
        sender = (seat and seat.player) or self.session.me
        if not (sender and sender.id in self.session.players and self._network.is_live):
            return
        match chat.parse(text):
            case chat.Speak() as line:
                self._stage.hear(self._state, talk.send(self.session, self._state, sender, line))
            case chat.Away(note) if seat and seat.player:
                self._seating.step_away(seat, note)
            case chat.Away():
                self._stage.tell("You have no seat to leave.")
            case chat.Propose() | chat.Answer() if sender not in self._network.people():
                self._stage.tell("Only people who have a seat can vote.")
            case chat.Propose(topic):
                self._network.votes.propose(topic, sender)
            case chat.Answer(yes):
                self._vote(yes)
            case chat.Reply(lines):
                self._stage.tell(*lines)

    def _vote(self, yes: bool) -> None:
        if not self._network.votes.open:
            self._stage.tell("There is no vote.")
        # Two people at one keyboard share one chat line.
        for person in self._network.people():
            if person.is_local:
                self._network.votes.answer(yes, person)

    # For whoever has control

    def start(self) -> None:
        if self._network.is_live:
            self._seating.update(self._crew.seats)
        self._command(new_series(self.settings))

    def pause(self) -> None:
        """Pause the game, or resume it."""
        self._command(m.Pause(self.phase is Phase.PLAYING))

    def stop(self) -> None:
        self._command(m.Stop())

    def reset_scores(self) -> None:
        self._command(m.ResetScores())

    def configure(self, settings: Settings) -> None:
        """Change the settings, or raise ValueError. New rules apply from the next game."""
        self._command(m.Configure(_checked(settings)))

    def _command(self, command: m.Control) -> None:
        if self.has_control:
            self._network.send(command)
        elif self.seated:
            self._stage.tell("Only the host, or whoever has control, can do that. Try /vote.")

    # For the host

    def give_control(self, client: Client | None) -> None:
        if self._hosting():
            machine = client.player.machine if client else None
            self._network.send(m.GiveControl(machine))

    def kick(self, client: Client) -> None:
        if self._hosting():
            self._network.referee.expel(client.player, "removed by the host")

    def transfer(self, client: Client) -> None:
        if self._hosting() and not client.is_local and client.player.id in self.session.players:
            try:
                self.session.transfer_host(client.player)
            except anetpy.AnetError as error:
                self._stage.tell(f"{client.names[0]} cannot become the host: {error}")

    def set_welcome(self, text: str) -> None:
        text = m.tidy(text, m.TEXT_LENGTH)
        if self._hosting() and text != self.session.vars.get(WELCOME, ""):
            self.session.vars[WELCOME] = text

    def _hosting(self) -> bool:
        if self._network.is_live and not self.session.is_host:
            self._stage.tell("Only the host can do that.")
        return self._network.is_live and self.session.is_host


def _machine_name(entrants: Sequence[Entrant], name: str | None) -> str:
    return m.tidy(entrants[0].name if entrants else name or "", m.NAME_LENGTH) or "Guest"


def _checked(settings: Settings) -> Settings:
    """Apply the checks that the other machines will, so that a mistake is an error here."""
    return msgspec.convert(msgspec.to_builtins(settings), Settings)
