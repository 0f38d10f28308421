"""The lines in which the shell tells what has happened."""

import hashlib

import anetpy
from anetpy import Delivery, Player
from anetpy.cli.output import milliseconds

CHAT_CHANNEL = 0
_LONGEST_SHOWN = 200


def named(player: Player) -> str:
    return "the host" if player is anetpy.HOST else f"{player.name} ({player.id})"


def shown(value: object) -> str:
    """Spell a variable's value."""
    if isinstance(value, bytes):
        return f"{len(value)} bytes, SHA-256 {hashlib.sha256(value).hexdigest()[:16]}"
    text = str(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _because(reason: anetpy.Reason, detail: str) -> str:
    return f"{reason}: {detail}" if detail else str(reason)


def narrate(event: anetpy.Event) -> str | None:
    """Return the line for an event that is always worth one."""
    return _of_session(event) or _of_traffic(event) or _of_groups(event)


def _of_session(event: anetpy.Event) -> str | None:
    match event:
        case anetpy.PlayerJoined(player):
            return f"{named(player)} joined"
        case anetpy.PlayerLeft(player, anetpy.Reason.LEFT, ""):
            return f"{named(player)} left"
        case anetpy.PlayerLeft(player, reason, detail):
            return f"{named(player)} left ({_because(reason, detail)})"
        case anetpy.HostChanged(player):
            return f"{named(player) if player else 'a machine with no player'} now hosts"
        case anetpy.SessionLost(reason, detail):
            return f"session lost ({_because(reason, detail)})"
        case anetpy.Published(code):
            return f"published with the code {code}"
    return None


def _of_traffic(event: anetpy.Event) -> str | None:
    match event:
        case anetpy.Message(delivery=Delivery.UNRELIABLE | Delivery.LATEST):
            return None
        case anetpy.Message(sender, bytes(data), channel=channel) if channel == CHAT_CHANNEL:
            return f"{named(sender)} says: {data[:2000].decode(errors='replace')}"
        case anetpy.Message(sender, channel=channel):
            return f"{named(sender)} sent a reliable message on channel {channel}"
        case anetpy.VarChanged(player, key, value) if not (player and player.is_local):
            return f"{named(player or anetpy.HOST)} set {key} to {shown(value)}"
        case anetpy.Pong(player, None):
            return f"{named(player)}: no answer"
        case anetpy.Pong(player, rtt, loss):
            return f"{named(player)}: {milliseconds(rtt)}, {loss:.0%} loss"
    return None


def _of_groups(event: anetpy.Event) -> str | None:
    match event:
        case anetpy.GroupCreated(group):
            return f"group {group.name} ({group.id}) made"
        case anetpy.GroupRemoved(group):
            return f"group {group.name} ({group.id}) removed"
        case anetpy.MemberAdded(group, player):
            return f"{named(player)} is in group {group.name}"
        case anetpy.MemberRemoved(group, player):
            return f"{named(player)} is out of group {group.name}"
    return None


def of_server(event: anetpy.Event) -> str | None:
    """Return the line for an event of the shell's own connection to a game server."""
    match event:
        case anetpy.ServerConnected(address):
            return f"connected to {address}"
        case anetpy.ServerLost(problem, detail):
            return f"server lost ({problem}: {detail})"
        case anetpy.LobbyEntered(member):
            return f"{member.name} is in the lobby"
        case anetpy.LobbyLeft(member):
            return f"{member.name} has left the lobby"
        case anetpy.LobbyChat(member, text):
            return f"{member.name} says: {text}"
    return None


def player_delta(event: anetpy.Event) -> str | None:
    """Return the line for an event that `pdeltas` asks for."""
    match event:
        case anetpy.PlayerChanged(player):
            return f"{named(player)} changed; its blob is {player.blob.decode(errors='replace')!r}"
        case anetpy.PlayerQuiet(player, quiet):
            return f"{named(player)} {'is quiet' if quiet else 'answers again'}"
    return None


def session_delta(event: anetpy.Event) -> str | None:
    """Return the line for a change in a live list of sessions."""
    match event:
        case anetpy.SessionFound(info) | anetpy.SessionUpdated(info):
            verb = "found" if isinstance(event, anetpy.SessionFound) else "changed"
            return f"session {info.name} {verb}: {info.player_count}/{info.max_players} players"
        case anetpy.SessionGone(info):
            return f"session {info.name} is gone"
    return None
