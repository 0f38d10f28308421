"""What a session says of itself: its listing, its statistics and the bandwidth report."""

from typing import TYPE_CHECKING

from msgspec import Struct

from anetpy.discovery import SessionInfo

if TYPE_CHECKING:
    from anetpy.session.core import Core


class Stats(Struct, frozen=True, kw_only=True):
    """A machine's traffic since it hosted, joined or thawed. Bytes are those of datagrams."""

    messages_sent: int
    messages_received: int
    datagrams_sent: int
    datagrams_received: int
    bytes_sent: int
    bytes_received: int
    datagrams_lost: int
    """Sent, and never acknowledged."""
    unreliable_dropped: int
    """Unreliable messages, or runs of them, given up here for want of room or a missing part."""
    rejected: dict[str, int]
    """Datagrams that arrived and were thrown away, by reason."""
    queued: int
    """Bytes of reliable data not yet acknowledged."""
    links: int


def stats(core: Core) -> Stats:
    """Read the counters."""
    counted = core.endpoint.stats
    return Stats(
        messages_sent=core.outbox.sent + len(core.outbox.run.messages),
        messages_received=core.inbox.received,
        datagrams_sent=counted.datagrams_sent,
        datagrams_received=counted.datagrams_received,
        bytes_sent=counted.bytes_sent,
        bytes_received=counted.bytes_received,
        datagrams_lost=counted.lost,
        unreliable_dropped=counted.unreliable_dropped,
        rejected=dict(counted.dropped),
        queued=core.endpoint.queued,
        links=len(core.peers),
    )


def bandwidth(core: Core, seconds: float) -> str:
    """Sum up a session's traffic for the log."""
    total = stats(core)

    def direction(messages: int, datagrams: int, size: int) -> str:
        rate = size * 8 / seconds if seconds else 0
        return f"{messages} messages, {datagrams} datagrams, {size} bytes ({rate:.0f} bit/s)"

    sent = direction(total.messages_sent, total.datagrams_sent, total.bytes_sent)
    received = direction(total.messages_received, total.datagrams_received, total.bytes_received)
    return (
        f"bandwidth report for {seconds:.1f} s: sent {sent}; received {received}; "
        f"{total.datagrams_lost} datagrams lost, {sum(total.rejected.values())} rejected; "
        f"{total.unreliable_dropped} unreliable messages dropped"
    )


def session_info(core: Core, address: str) -> SessionInfo:
    """Describe the session as a listing would."""
    roster, leader = core.roster, core.role.leader
    host = roster.machines.get(roster.host)
    return SessionInfo(
        name=roster.description.name,
        game=core.game,
        address=address,
        player_count=len(roster.players),
        max_players=roster.description.max_players,
        has_password=core.endpoint.password is not None,
        rtt=leader.link.rtt if leader else None,
        id=roster.charter.id,
        key=host.key if host else b"",
        data=roster.description.data,
        locked=roster.description.locked,
        code=core.server.member.code if core.server else "",
    )


def public_names(core: Core) -> list[str] | None:
    """Return the players' names, unless a stranger has to be let in before it may see them."""
    if core.endpoint.password is not None or core.admit or core.roster.charter.screened:
        return None
    return [player.name for player in core.roster.players.values()]
