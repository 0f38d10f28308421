"""The host's side of the dialogue: launched, map, waiting, playing, and back to the map.

It does no I/O. It is told who comes, goes and speaks, and leaves what to send in `outbox`. Every
move that a ready player asks for is answered by exactly one move, which is what lets a client run
ahead: the move itself, to everyone, or the player's true place, to that player alone.
"""

import math
from collections import Counter
from copy import deepcopy
from random import Random
from typing import Any

from msgspec import Struct, structs

from kamikaze import protocol as p
from kamikaze.bot import Bot
from kamikaze.maps import Map
from kamikaze.protocol import Phase
from kamikaze.referee import Referee
from kamikaze.world import NOBODY, Action, Seat, SeatKind, Verb, World

COUNTDOWN_SECONDS = 2
READY_SECONDS = 10
"""A game starts without those who take longer than this to be ready."""


class Server:
    def __init__(self, maps: list[Map], state: p.State, rng: Random) -> None:
        self.outbox: list[tuple[int, Struct]] = []
        self.state = structs.replace(
            state, phase=Phase.LAUNCHED, chooser=NOBODY, map=0, maps=[each.name for each in maps]
        )
        self.clock = 0.0
        self._maps = maps
        self._rng = rng
        self._audience: list[int] = []
        self._people: dict[int, str] = {}
        """The audience less the observers, in order of arrival."""
        self._unready: Counter[int] = Counter()
        self._referee: Referee | None = None
        self._bots: dict[int, Bot] = {}
        self._start_by = math.inf

    def take_over(self, state: p.State, world: World, present: set[int]) -> None:
        """Carry on a game whose host has gone, from a client's copy. Players `join` afterwards."""
        self._referee = Referee(deepcopy(world), state.seconds)
        self._change(phase=Phase.PLAYING, first_tick=state.first_tick)
        for player in {seat.player for seat in world.seats} - present - {NOBODY}:
            self._give_seat_to_bot(player)

    def join(self, player: int, name: str, *, observer: bool = False) -> None:
        if not observer:
            self._people[player] = name
            self._take_seat_from_bot(player)
        self._audience.append(player)
        self._tell(player, self.state)
        if self._referee:
            self._shake_hands(player, self._referee.world)
        else:
            self._tell(player, self._preview())
        self._review()

    def leave(self, player: int) -> None:
        if player not in self._audience:
            return
        self._audience.remove(player)
        del self._unready[player]
        was_expected = self._people.pop(player, None) is not None
        state = self.state
        if self._referee:
            self._give_seat_to_bot(player)
        is_missed = state.phase >= Phase.WAITING and len(self._people) < state.people
        if was_expected and is_missed and state.bots < state.most_bots:
            self._expect_bots_instead(1)
        self._review()

    def receive(self, player: int, message: Struct) -> None:
        """Raises ProtocolError if the player is to be cut off."""
        match message:
            case p.Ready():
                self._unready -= Counter([player])
            case p.Choice():
                if player == self.state.chooser and not self._referee:
                    self._choose(message)
            case Action(Verb.BOMB_PLACED | Verb.PLAYER_MOVE):
                if self._referee and player not in self._unready:
                    self._judge(self._referee, player, message)
            case _:
                raise p.ProtocolError(f"only the host may send {message}"[:100])

    def tick(self) -> None:
        if self._referee and self.state.phase is Phase.PLAYING:
            self._play(self._referee)
        elif self._referee and (self.clock >= self._start_by or self._are_all_ready()):
            first_tick = math.ceil((self.clock + COUNTDOWN_SECONDS) * p.TICKS_A_SECOND)
            self._change(phase=Phase.PLAYING, first_tick=first_tick)

    # Before a game.

    def _review(self) -> None:
        """Move on as far as those who are here allow."""
        phase = self.state.phase
        if not self._referee and not self._people:
            phase = Phase.LAUNCHED
        elif phase is Phase.LAUNCHED:
            phase = Phase.MAP
        self._change(phase=phase, chooser=next(iter(self._people), NOBODY))
        if phase is Phase.WAITING and not self._referee and len(self._people) >= self._needed():
            self._lay_table()

    def _needed(self) -> int:
        starts = len(self._maps[self.state.map].starts)
        return max(min(self.state.people, starts), 1 if self.state.bots else 2)

    def _choose(self, choice: p.Choice) -> None:
        self._change(
            phase=Phase.MAP if choice.intent is p.Intent.LOOK else Phase.WAITING,
            map=choice.map % len(self._maps),
            bots=max(0, min(choice.bots, self.state.most_bots)),
        )
        self._broadcast(self._preview())
        if choice.intent is p.Intent.HURRY:
            self._expect_bots_instead(self.state.people - len(self._people))
        self._review()

    def _expect_bots_instead(self, people: int) -> None:
        state = self.state
        if (people := min(people, state.people - 1)) > 0:
            bots = min(state.bots + people, state.most_bots)
            self._change(people=state.people - people, bots=bots)

    def _preview(self) -> p.Table:
        return p.Table(self._maps[self.state.map].grid)

    def _lay_table(self) -> None:
        chosen = self._maps[self.state.map]
        world = chosen.build(self._rng)
        people = list(self._people.items())
        for number, start in enumerate(chosen.starts[: len(people) + self.state.bots]):
            if number < len(people):
                player, name = people[number]
                world.seats.append(Seat(SeatKind.PERSON, start, name, player))
            else:
                world.seats.append(Seat(SeatKind.BOT, start, bot_name(number)))
        self._referee, self._bots = Referee(world, self.state.seconds), {}
        self._start_by = self.clock + READY_SECONDS
        for player in self._audience:
            self._shake_hands(player, world)

    def _shake_hands(self, player: int, world: World) -> None:
        self._unready[player] += 1
        items = p.Items(list(world.items.values()))
        self._tell(player, p.Table(world.grid), _players(world), items, p.AskReady())

    def _are_all_ready(self) -> bool:
        return not self._unready.keys() & self._people.keys()

    # During a game.

    def _judge(self, referee: Referee, player: int, action: Action) -> None:
        if (seat := referee.world.seat_of(player)) is None:
            return
        now = self.state.elapsed(self.clock)
        if self.state.phase is Phase.PLAYING and referee.request(seat, action, now):
            self._publish(referee)
        elif action.verb is Verb.PLAYER_MOVE:
            self._tell(player, Action(Verb.PLAYER_MOVE, seat, referee.world.seats[seat].at))

    def _play(self, referee: Referee) -> None:
        world, now = referee.world, self.state.elapsed(self.clock)
        for number in self._rng.sample(world.survivors, len(world.survivors)):
            if world.seats[number].kind is SeatKind.BOT:
                bot = self._bots.setdefault(number, Bot(self._rng))
                if action := bot.act(world, number, world.seats[number].at, now):
                    referee.request(number, action, now)
        referee.advance(now)
        self._publish(referee)
        if referee.is_over:
            self._broadcast(p.GameOver(next(iter(world.survivors), NOBODY)))
            self._referee = None
            self._change(phase=Phase.MAP)
            self._broadcast(self._preview())
            self._review()

    def _take_seat_from_bot(self, player: int) -> None:
        if not self._referee or self._referee.world.seat_of(player) is not None:
            return
        world = self._referee.world
        for seat in world.seats:
            if seat.kind is SeatKind.BOT and seat.lives:
                seat.kind, seat.player, seat.name = SeatKind.PERSON, player, self._people[player]
                self._broadcast(_players(world))
                return

    def _give_seat_to_bot(self, player: int) -> None:
        if self._referee and (number := self._referee.world.seat_of(player)) is not None:
            seat = self._referee.world.seats[number]
            seat.kind, seat.player = SeatKind.BOT, NOBODY
            if seat.lives:
                seat.name = bot_name(number)
            self._broadcast(_players(self._referee.world))

    # Sending.

    def _change(self, **changes: Any) -> None:
        self.state = structs.replace(self.state, **changes)
        self._broadcast(self.state)

    def _publish(self, referee: Referee) -> None:
        self._broadcast(*referee.actions)
        referee.actions.clear()

    def _broadcast(self, *messages: Struct) -> None:
        for player in self._audience:
            self._tell(player, *messages)

    def _tell(self, player: int, *messages: Struct) -> None:
        self.outbox += [(player, message) for message in messages]


def bot_name(seat: int) -> str:
    return f"Bot {seat + 1}"


def _players(world: World) -> p.Players:
    return p.Players(deepcopy(world.seats))
