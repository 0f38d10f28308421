"""Carries chat. A private or team line is sent only to the machines of those who may read it."""

from anetpy import ALL, Message, Player, Session
from t2net.notices import Chat, Info
from t2net.table.chat import Speak
from t2net.table.messages import CHAT_CHANNEL, Say
from t2net.table.state import State


def send(session: Session, state: State, sender: Player, line: Speak) -> Chat | Info:
    """Send a line, and return what its sender sees."""
    number = state.number_of(sender.id) or 0
    if line.say.scope == "all":
        session.send(ALL, line.say, channel=CHAT_CHANNEL, sender=sender)
        return _as_chat(state, sender, line.say)
    if not (seats := audience(state, number, line.say.scope, line.to)):
        return Info(f"There is no player {line.to}." if line.to else "You are in no team.")
    one_a_machine = {state.seats[seat].machine: state.seats[seat].player for seat in seats}
    for player in map(session.players.get, one_a_machine.values()):
        if player and not player.is_local:
            session.send(player, line.say, channel=CHAT_CHANNEL, sender=sender)
    return _as_chat(state, sender, line.say, line.to)


def received(state: State, message: Message) -> Chat:
    to = state.number_of(message.to.id) if isinstance(message.to, Player) else None
    return _as_chat(state, message.sender, message.data, to or 0)


def _as_chat(state: State, sender: Player, say: Say, to: int = 0) -> Chat:
    number = state.number_of(sender.id) or 0
    to = to if say.scope == "private" else 0
    return Chat(number, state.name_of(sender), say.text, say.scope, say.emote, sender.is_local, to)


def audience(state: State, number: int, scope: str, to: int) -> list[int]:
    """List the seats that may read a line from the player with this number."""
    teams = state.teams()
    if scope == "team":
        return [seat for seat, team in teams.items() if team == teams.get(number)]
    return [seat for seat in teams if scope == "all" or seat == to]
