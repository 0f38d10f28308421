"""One machine's game in a soak: it uses every feature at random, and checks all that it gets."""

from contextlib import suppress

import anetpy
from anetpy import ALL, Delivery, Reason
from soak.ledger import BULK, CHAT, ORDERED, Ledger, Numbered

OPTIONS = {"game": "soak", "player": "p", "messages": [Numbered]}
PATIENT = anetpy.Config(close_timeout=150)
"""A leaver waits out a peer's stall or freeze, so that it owes nobody anything."""

_KEYS_KEPT = 8
_GROUPS_KEPT = 4


class ThrownOut(AssertionError):
    """A machine that had joined has lost the session."""


class Member:
    def __init__(self, session, rng):
        self.session = session
        self.ledger = Ledger()
        self.is_playing = self.is_frozen = False
        self._rng = rng
        self._known = set()
        self._newest = 0
        self._second = None

    def poll(self):
        for event in self.session.poll():
            match event:
                case anetpy.Joined():
                    self.is_playing = True
                case anetpy.Message(sender, Numbered() as message, channel=lane):
                    assert sender.id in self._known
                    self.ledger.take(self.session.machine, sender.id, lane, message)
                case anetpy.PlayerJoined(player) if player.id not in self._known:
                    self._meet(player)
                case anetpy.PlayerLeft(player, reason, detail):
                    self._see_off(player, reason, detail)
                case anetpy.Frozen(_, error):
                    assert error is None, error
                    self.is_frozen = True
                case anetpy.BadMessage():
                    raise AssertionError(event)
                case anetpy.SessionLost() if self._known:
                    raise ThrownOut(f"machine {self.session.machine}: {event}")

    def _meet(self, player):
        if self.session.machine in self._known:  # Up to its own player, it was told the roster.
            self.ledger.note_step(f"{player.id} joined")
        self._known.add(player.id)
        self._newest = max(self._newest, player.machine)

    def _see_off(self, player, reason, detail):
        self._known.remove(player.id)
        self.ledger.note_step(f"{player.id} left")
        if reason is Reason.LEFT and detail and player.id == player.machine:
            self.ledger.check_has_all(self.session.machine, player.id, detail)
        self.ledger.forget(player.id)

    def play(self):
        """Do one thing that a game might."""
        moves = {
            lambda: self._send(CHAT, self._rng.randrange(60)): 40,
            lambda: self._send(ORDERED, self._rng.randrange(60)): 20,
            lambda: self._send(BULK, self._rng.randrange(8000)): 2,
            lambda: self.session.send(ALL, b"here", delivery=Delivery.LATEST): 10,
            self._change_variables: 20,
            self._change_players: 4,
            self._change_groups: 4,
        }
        if self.is_playing:
            self._rng.choices(list(moves), moves.values())[0]()

    def _send(self, lane, size):
        message = self.ledger.next_message(lane, self._newest, self._rng.randbytes(size))
        delivery = Delivery.LOCKSTEP if lane == ORDERED else Delivery.RELIABLE
        self.session.send(ALL, message, delivery=delivery, channel=lane)

    def _change_variables(self):
        """Keys are never used twice, which leaves the most to be remembered."""
        for variables in [self.session.me.vars, self.session.vars][: 1 + self.session.is_host]:
            for _ in range(_KEYS_KEPT // 2):
                size = 2000 if self._rng.random() < 0.02 else 8
                variables[self._rng.getrandbits(60)] = self._rng.randbytes(size)
            for key in list(variables)[:-_KEYS_KEPT]:
                del variables[key]

    def _change_players(self):
        if second := self.session.players.get(self._second):
            self.session.remove_player(second)
        else:
            self._second = self.session.create_player("second").id

    def _change_groups(self):
        if self.session.is_host:
            self.session.create_group("team").add(self._anyone())
            for group in list(self.session.groups.values())[:-_GROUPS_KEPT]:
                self.session.remove_group(group)

    def _anyone(self):
        return self._rng.choice(list(self.session.players.values()))

    def hand_over(self):
        with suppress(anetpy.InvalidArgument):  # The choice may fall on this machine.
            self.session.transfer_host(self._anyone())

    def leave(self):
        self.is_playing = False
        self.session.close(self.ledger.last_words(), wait=False)

    def freeze(self, path):
        self.is_playing = False
        self.session.freeze(path, wait=False)

    def thaw(self, entrance, path, config):
        self.session = entrance.thaw(path, messages=OPTIONS["messages"], config=config)
        self.is_frozen = False

    def view(self):
        """Return what must be the same on every machine once all is quiet."""
        session = self.session
        return (
            session.host_player.id,
            {id: dict(player.vars) for id, player in session.players.items()},
            {id: [player.id for player in group.members] for id, group in session.groups.items()},
            dict(session.vars),
        )

    def check_has_all(self, last_words):
        """Once all is quiet: take each machine's `last_words`, and check that nothing is owed."""
        me = self.session.machine
        assert {player.machine for player in self.session.players.values()} == set(last_words)
        for sender in last_words.keys() - {me}:
            self.ledger.check_has_all(me, sender, last_words[sender])
