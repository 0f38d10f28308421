"""Joins a client, and on the hosting machine a server, to a session.

When the host goes, the machine that the session picks starts a server from its own client's copy.
"""

import math
from contextlib import suppress
from random import Random

import anetpy
from anetpy import HOST, Player, kit
from anetpy_games.command import explain
from kamikaze import protocol as p
from kamikaze import wire
from kamikaze.bot import Bot
from kamikaze.client import Client
from kamikaze.maps import Map
from kamikaze.server import Server
from kamikaze.world import MOST_SEATS, Verb

PARTING_SECONDS = 10
"""How long a leaving host waits while nothing more of what it sent arrives."""


class Game:
    """`setup` is the table's first state, and counts only on the machine that hosts first."""

    def __init__(
        self, session: anetpy.Session, maps: list[Map], setup: p.State, seed: int | None = None
    ) -> None:
        self.session = session
        self.client = Client()
        self.client.state = setup
        self.server: Server | None = None
        self.autopilot: Bot | None = None
        self.ending: str | None = None
        """Why the session is over, once it is."""
        self.ticker = kit.Ticker(session, p.TICKS_A_SECOND, catch_up=0)
        self.rng = Random(seed)
        self._maps = maps
        self._observers = kit.Observers(session, others=self._admit)
        self._host = HOST.machine
        self._present: dict[int, Player] = {}

    @property
    def people(self) -> list[Player]:
        return [each for each in self._present.values() if not self._watches(each)]

    def poll(self, timeout: float = 0) -> None:
        self._send()
        events = self.session.poll(timeout)
        self.client.clock = self.session.clock
        if self.server:
            self.server.clock = self.client.clock
        for event in self._observers.process(events):
            if self.ending is None:
                self._handle(event)
        if self.ticker.due() and self.server:
            self.server.tick()
        if self.autopilot:
            self._fly(self.autopilot)
        self._send()

    def close(self) -> None:
        """Leave. A host first lets its last words arrive: after its successor's, they are void.

        `Session.close` waits only for guests that are answering, and loss can hide one that is.
        """
        session, least, deadline = self.session, math.inf, math.inf
        while session.is_host and session.is_open and least and session.clock < deadline:
            if (queued := sum(player.queued for player in session.players.values())) < least:
                least, deadline = queued, session.clock + PARTING_SECONDS
            session.poll(1 / p.TICKS_A_SECOND)
        session.close()

    def _watches(self, player: Player) -> bool:
        """A machine has one keyboard, so only its first player gets a seat."""
        return player in self._observers or player.id != player.machine

    def _admit(self, _request: anetpy.JoinRequest) -> str | None:
        return "every seat is taken" if len(self.people) >= MOST_SEATS else None

    def _handle(self, event: anetpy.Event) -> None:
        match event:
            case anetpy.Joined():
                self.client.player = self.session.me.id if self.session.me else None
                self._follow(self.session.host_player)
            case anetpy.HostChanged(player):
                self._follow(player)
            case anetpy.PlayerJoined(player):
                self._present[player.id] = player
                self._introduce(player)
            case anetpy.PlayerLeft(player):
                self._present.pop(player.id, None)
                if self.server:
                    self.server.leave(player.id)
            case anetpy.Message(sender, data, channel=p.TO_CLIENT) if self._hosts(sender):
                self._hear_host(data)
            case anetpy.Message(sender, data):
                self._hear_player(sender, data)
            case anetpy.SessionLost(reason, detail):
                self.ending = explain(reason, detail)

    def _hosts(self, sender: Player) -> bool:
        # `Player.is_host` tells of the present, but a host's last words come before it is replaced.
        return sender is HOST or sender.machine == self._host

    def _follow(self, host: Player | None) -> None:
        self._host, self.server = (host or HOST).machine, None
        if not self.session.is_host:
            return
        client = self.client
        self.server = Server(self._maps, client.state, self.rng)
        self.server.clock = client.clock
        if client.state.phase is p.Phase.PLAYING and client.world.seats:
            self.server.take_over(client.state, client.world, set(self._present))
        for player in self._present.values():
            self._introduce(player)

    def _introduce(self, player: Player) -> None:
        if self.server:
            self.server.join(player.id, player.name, observer=self._watches(player))

    def _hear_host(self, data: bytes) -> None:
        try:
            self.client.receive(wire.decode(data))
        except p.ProtocolError as error:
            self.ending = f"the host sent {error}"
            self.session.close(self.ending, wait=False)

    def _hear_player(self, sender: Player, data: bytes) -> None:
        try:
            if self.server:
                self.server.receive(sender.id, wire.decode(data))
        except p.ProtocolError as error:
            self._cut_off(sender, str(error))

    def _cut_off(self, player: Player, reason: str) -> None:
        if self.server:
            self.server.leave(player.id)
        if player.id in self.session.players and self.session.is_host:
            self.session.kick(player, reason)

    def _fly(self, bot: Bot) -> None:
        client, seat = self.client, self.client.seat
        if seat is None or not client.can_act:
            return
        if action := bot.act(client.world, seat, client.place(seat), client.now):
            if action.verb is Verb.PLAYER_MOVE:
                client.move(action.at)
            else:
                client.bomb()

    def _send(self) -> None:
        with suppress(anetpy.NotJoined):
            for message in self.client.outbox:
                self.session.send(HOST, wire.encode(message), channel=p.TO_HOST)
            if self.server:
                self._send_as_host(self.server)
            self.session.flush()
        self.client.outbox.clear()

    def _send_as_host(self, server: Server) -> None:
        outbox, server.outbox = server.outbox, []
        for number, message in outbox:
            if player := self._present.get(number):
                try:
                    self.session.send(player, wire.encode(message), channel=p.TO_CLIENT)
                except anetpy.SendQueueFull:
                    self._cut_off(player, "too far behind")
