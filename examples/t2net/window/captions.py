"""What the window says about a table: its banner, its status line and the hint beside that."""

from collections.abc import Sequence

from anetpy import Session
from anetpy.driver import Status
from t2net.notices import SPECIAL_NAMES, GameStarted, Result
from t2net.table import Table
from t2net.views import FieldView, Phase
from t2net.window.preferences import Bindings
from t2net.window.settings import kind_name


def banner(
    table: Table, views: Sequence[FieldView], result: Result | None, where: str
) -> tuple[str, str] | None:
    if not table.seated:
        status = table.session.status
        return "Connecting…" if status is Status.READY else f"{status.value.capitalize()}…", where
    if table.phase is Phase.PLAYING:
        return None
    if table.phase is Phase.PAUSED:
        return "Paused", "F3 goes on" if table.has_control else "Type /vote resume to ask to go on"
    prompt = "Press F2 to start" if table.has_control else "Waiting for the game to be started"
    if result:
        winners = [view.name for view in views if view.playing and view.number in result.winners]
        if len(result.ranking) < 2 or not winners:
            return "Game over", prompt
        return f"{' and '.join(winners)} {'win' if winners[1:] else 'wins'}", prompt
    if table.session.address and table.session.is_host and len(views) < 2:
        return _waiting(table.session)
    return "Ready", prompt


def _waiting(session: Session) -> tuple[str, str]:
    if session.address.startswith(("serial:", "modem:")):
        title = (
            "Waiting for the other end" if session.status is Status.READY else session.status.value
        )
        return title.capitalize(), session.address
    if session.code:
        return "Waiting for players", f"They can join with the code {session.code}"
    if session.server:
        return "Waiting for the server", "The table gets its code when the server answers"
    return "Waiting for players", f"They can join at {session.address}"


def status(table: Table, game: GameStarted | None) -> str:
    if not table.seated:
        return ""
    session = table.session
    parts = [
        "" if not session.address else _hosting(session) if session.is_host else session.info.name,
        "" if table.local_seats else "Watching",
        kind_name(table.settings.rules),
        f"Level {table.level}",
        f"Game {game.index} of {game.of}" if game and game.of > 1 else "",
    ]
    return "  ·  ".join(filter(None, parts))


def _hosting(session: Session) -> str:
    return f"Hosting as {session.code}" if session.code else f"Hosting at {session.address}"


def hint(me: FieldView, keys: Bindings) -> str:
    """Name the keys that matter now: those for a special, once the player has one."""
    uses = {"rotate right": "rotates", "drop": "drops", "chat": "chats"}
    start, end = "", "  ·  F1 for help"
    if me.inventory and me.alive:
        uses = {"opponent 1": "on an opponent", "oneself": "on yourself", "discard": "discards"}
        start, end = f"{SPECIAL_NAMES[me.inventory[0]]}:  ", ""
    return (
        start
        + "  ·  ".join(f"{keys[name]} {use}" for name, use in uses.items() if keys.get(name))
        + end
    )
