"""T2net's networking: one anetpy session, and what each of its events means for the table.

Everything that matters is a LOCKSTEP command, which every machine, the sender too, applies to its
own `State` in the host's order. The kit catches late joiners up, counts votes and keeps the list of
spectators. Chat and falling pieces go straight from machine to machine.
"""

import anetpy
from anetpy import ALL, Delivery, Player, Session, kit
from t2net.notices import Lost, Seated
from t2net.rules import IllegalPlay, Settings
from t2net.table import messages as m
from t2net.table import talk
from t2net.table.chat import TOPICS
from t2net.table.referee import Referee
from t2net.table.scorer import Scorer
from t2net.table.stage import Stage
from t2net.table.state import Change, State

WELCOME = "welcome"
"""The session variable that holds the host's greeting."""

MOTIONS: dict[str, m.Command] = {"pause": m.Pause(True), "resume": m.Pause(False), "stop": m.Stop()}


class Network:
    def __init__(self, session: Session, settings: Settings, stage: Stage) -> None:
        self.session = session
        self.replica = kit.Replica(session, State(settings, host=session.machine))
        self.votes = kit.Votes(session, TOPICS, voters=self.people)
        self.referee = Referee(session, self.replica, self.send)
        self.leaving = False
        self._stage = stage
        self._scorer = Scorer(session, stage.tell)

    @property
    def state(self) -> State:
        return self.replica.state

    @property
    def is_live(self) -> bool:
        return self.replica.caught_up and self.session.is_open and not self.leaving

    def send(self, command: m.Command, sender: Player | None = None) -> None:
        if self.is_live and (sender is None or sender.id in self.session.players):
            self.session.send(ALL, command, delivery=Delivery.LOCKSTEP, sender=sender)

    def people(self) -> list[Player]:
        """List the players who have a seat and are not bots."""
        seated = {seat.player for seat in self.state.seats.values() if not seat.badge.is_bot}
        return [player for player in self.session.players.values() if player.id in seated]

    def lag(self) -> float:
        """On the host, return the longest round trip to a machine that has a bot."""
        bots = [seat.player for seat in self.state.seats.values() if seat.badge.is_bot]
        players = map(self.session.players.get, bots if self.session.is_host else ())
        return max((player.rtt or 0.0 for player in players if player), default=0.0)

    def receive(self, events: list[anetpy.Event]) -> None:
        observed = self.referee.observers.process(events)
        for event in self.replica.process(self.votes.process(observed)):
            if isinstance(event, anetpy.SessionLost):
                self.leaving = True
                self._stage.notices.append(Lost(event.reason, event.detail))
            elif self.replica.caught_up:
                self._apply(event)
                self._mention(event)

    def _apply(self, event: anetpy.Event) -> None:
        match event:
            case kit.CaughtUp():
                self._show([Seated(), *self.state.under_way()])
            case anetpy.Message():
                self._message(event)
            case anetpy.BadMessage(sender, error):
                self.referee.expel(sender, f"sent a malformed message: {error}")
            case anetpy.PlayerLeft(player, reason):
                how = "left" if reason is anetpy.Reason.LEFT else f"left ({reason})"
                self._show(self.state.leave(player, how))
            case anetpy.HostChanged(player):
                self.state.host = (player or anetpy.HOST).machine
                self._scorer.take_over()
            case kit.VoteClosed(vote, passed=True) if self.session.is_host:
                self.send(MOTIONS.get(vote.topic, m.Stop()))

    def _message(self, message: anetpy.Message) -> None:
        sender, data = message.sender, message.data
        ordered = message.delivery is Delivery.LOCKSTEP and message.to is ALL
        if isinstance(data, m.Hover):
            self._stage.hover(self.state, sender, data.poses)
        elif isinstance(data, m.Say):
            if not sender.is_local:
                self._stage.hear(self.state, talk.received(self.state, message))
        elif isinstance(data, m.Command) and ordered:
            try:
                self._show(self.state.apply(sender, data))
            except IllegalPlay as error:
                self.referee.expel(sender, str(error))
        else:
            self.referee.expel(sender, "sent a message that is not part of the game")

    def _show(self, changes: list[Change]) -> None:
        for change in changes:
            self.referee.note(change)
            self._stage.show(self.state, change)
            self._scorer.note(self.state, change)

    def _mention(self, event: anetpy.Event) -> None:
        """Tell the user of what changes no state."""
        tell, name = self._stage.tell, self.state.name_of
        match event:
            case kit.CaughtUp() | anetpy.VarChanged(None, "welcome"):
                if (welcome := self.session.vars.get(WELCOME)) and not self.session.is_host:
                    tell(str(welcome)[: m.TEXT_LENGTH])
            case anetpy.HostChanged(Player() as player):
                tell(f"{name(player)} is now the host.")
            case anetpy.Published(code):
                tell(f"The table is on the server, with the code {code}.")
            case anetpy.MemberAdded(_, player):
                tell(f"{player.name} is watching.")
            case kit.VoteOpened(vote) if proposer := self.session.players.get(vote.proposer):
                tell(f"{name(proposer)} asks to {vote.topic}. Answer /yes or /no.")
            case kit.VoteClosed(vote, passed):
                tell(f"The vote to {vote.topic} {'passed' if passed else 'failed'}.")
