"""Makes a shared library that follows `T2net_it.h` into a `Bot`. Only a bot's process loads this.

Every type and constant is read from the header that the library was compiled with.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from cffi import FFI

from anetpy_games import loading
from t2net.bots.interface import (
    Action,
    Bot,
    BotError,
    BotInfo,
    Heard,
    PlaySpecial,
    Result,
    Say,
    Seen,
    View,
)
from t2net.rules import EMPTY, Discard, Field, Move, Special

HEADER = (Path(__file__).parent / "kit" / "T2net_it.h").read_text(encoding="utf-8")
(INTERFACE_VERSION,) = re.findall(r'#define T2NET_INTERFACE_VERSION "(.*)"', HEADER)
REQUIRED = ("T2NetInfo", "T2NetInit", "T2NetEvent")
SHORT_MAX = 32767

ffi: Any = FFI()
# cffi has no preprocessor, but it does understand a #define of a number.
ffi.cdef(re.sub(r"^#(?!define \w+ \d).*|^T2NET_EXPORT", "", HEADER, flags=re.MULTILINE))
DEFINES = re.findall(r"^#define (\w+) (\d+)", HEADER, flags=re.MULTILINE)
C = SimpleNamespace(**{name: int(value) for name, value in DEFINES})

CELLS = bytes(
    cell if cell == EMPTY or cell in list(Special) else C.TAKEN_BLOCK for cell in range(256)
)
MOVES = {
    C.MOVE_LEFT: Move.LEFT,
    C.MOVE_RIGHT: Move.RIGHT,
    C.MOVE_ROT_LEFT: Move.ROTATE_LEFT,
    C.MOVE_ROT_RIGHT: Move.ROTATE_RIGHT,
    C.MOVE_DOWN: Move.DOWN,
    C.MOVE_DROP: Move.DROP,
}


class Ring[Item]:
    """The latest messages or actions that the bot has not asked for, and a count of them all."""

    def __init__(self, size: int) -> None:
        self.count = 0
        self._items: deque[Item] = deque(maxlen=size)

    def add(self, items: tuple[Item, ...]) -> None:
        self.count += len(items)
        self._items.extend(items)

    def drain(self, response: Any) -> Iterator[tuple[int, Item]]:
        """Fill in a response's `nb` and `first`, and yield each item with its slot."""
        response.nb, response.first = min(self.count, SHORT_MAX), 0
        yield from enumerate(self._items)
        self.count = 0
        self._items.clear()


class NativeBot(Bot):
    def __init__(self, path: Path) -> None:
        try:
            self._library = ffi.dlopen(str(path))
        except OSError as error:
            raise BotError(loading.unloadable(error, path)) from None
        if missing := [name for name in REQUIRED if not hasattr(self._library, name)]:
            raise BotError(f"does not export {' or '.join(missing)}")
        self._name = path.stem
        self._callback = ffi.callback("T2NetInfoFct", self._inform)

    def describe(self) -> BotInfo:
        info = ffi.new("T2NetInfoRsp *")
        self._library.T2NetInfo(info)
        if (version := _text(info.interfaceversion)) != INTERFACE_VERSION:
            raise BotError(
                f"has interface version {version!r}, not {INTERFACE_VERSION!r}: compile it with "
                "this release's T2net_it.h, and set interfaceversion to T2NET_INTERFACE_VERSION"
            )
        return BotInfo(
            name=_text(info.algoname) or self._name,
            author=_text(info.realname),
            email=_text(info.email),
            description=_text(info.description),
            version=_text(info.version),
            date=_text(info.date),
            specials=bool(info.special_blocks),
            pentominoes=bool(info.pentomino),
            configurable=hasattr(self._library, "T2NetParam"),
        )

    def configure(self) -> None:
        if hasattr(self._library, "T2NetParam"):
            self._library.T2NetParam()

    def start(self) -> None:
        self._fields: Mapping[int, Field] = {}
        self._messages = Ring[Heard](C.MAX_MSG)
        self._actions = Ring[Seen](C.MAX_ACTION)
        setup = self.setup
        init = {
            "dx": setup.width,
            "dy": setup.height,
            "special_blocks": setup.specials,
            "pentomino": setup.pentominoes,
            "teams": [(len(team), team) for team in setup.teams],
            "nb_teams": len(setup.teams),
            "num_player": setup.player,
            "num_team": setup.team,
            "AlgoInfoReq": ffi.cast("FARPROC", self._callback),
            "algo_delay": setup.delay_ms,
        }
        self._library.T2NetInit(ffi.new("T2NetInitInd *", init)[0])

    def act(self, view: View) -> Action | None:
        self._fields = view.fields
        self._messages.add(view.messages)
        self._actions.add(view.actions)
        request = {
            "field": _columns(view.field),
            "pc": view.piece,
            "next_pc": view.next_piece,
            "x": view.x,
            "y": view.y,
            "rot": view.rotation,
            "nb_inventory": len(view.inventory),
            "inventory": view.inventory,
            "level": view.level,
            "late_nb": min(view.late, SHORT_MAX),
            "miss_nb": min(view.missed, SHORT_MAX),
            "player_alive": _by_player(dict.fromkeys(view.alive, 1)),
            "pending_msgs": self._messages.count > 0,
            "pending_actions": self._actions.count > 0,
        }
        response = ffi.new("T2NetEventRsp *")
        self._library.T2NetEvent(ffi.new("T2NetEventReq *", request), response)
        return _action(response)

    def end(self, result: Result) -> Say | None:
        if not hasattr(self._library, "T2NetEnd"):
            return None
        request = {
            "kill_player_order": result.ranking,
            "kill_team_order": result.team_ranking,
            "players_score": _by_player(result.scores),
            "teams_score": _by_player(result.team_scores),
            "players_games": _by_player(result.games),
            "nb_lines": _by_player(result.lines),
            "nb_lines_added": _by_player(result.lines_added),
        }
        response = ffi.new("T2NetEndRsp *")
        self._library.T2NetEnd(ffi.new("T2NetEndReq *", request), response)
        return Say(_text(response.utype.msg.txt)) if response.action == C.ACTION_MESSAGE else None

    def _inform(self, request: Any, response: Any) -> None:
        """Answer the library's call of `AlgoInfoReq`."""
        ffi.buffer(response)[:] = bytes(ffi.sizeof("T2NetAlgoInfoRsp"))
        response.info = request.info
        answer = response.utype
        match request.info:
            case C.INFO_GAME:
                player = answer.gp.player = request.utype.gp.player
                answer.gp.name = _bytes(self.setup.names.get(player, ""), C.NAME_LENGTH)
                answer.gp.field = _columns(self._fields.get(player, ()))
            case C.INFO_MSG:
                for slot, heard in self._messages.drain(answer.mp):
                    answer.mp.messages[slot] = _bytes(heard.text, C.MAX_TXT)
                    answer.mp.player_msg[slot] = heard.player
            case C.INFO_ACTION:
                for slot, seen in self._actions.drain(answer.ap):
                    what = seen.special or C.LINE_ADDED + seen.lines
                    answer.ap.action[slot] = seen.source, seen.target, bytes([what])


def _action(response: Any) -> Action | None:
    match response.action:
        case C.ACTION_NOTHING:
            return None
        case C.ACTION_MOVE_PIECE:
            if (move := response.utype.mp.typemove) not in MOVES:
                raise BotError(f"gave typemove {move}, which is not a MOVE_ constant")
            return MOVES[move]
        case C.ACTION_PLAY_INVENTORY:
            return PlaySpecial(response.utype.pi.player)
        case C.ACTION_DISCARD_INVENTORY:
            return Discard()
        case C.ACTION_MESSAGE:
            return Say(_text(response.utype.msg.txt))
    raise BotError(f"gave action {response.action}, which is not an ACTION_ constant")


def _columns(field: Field) -> list[bytes]:
    cells = b"".join(field).translate(CELLS)
    width = len(field[0]) if field else 0
    return [cells[x::width] for x in range(width)]


def _by_player(values: Mapping[int, int]) -> list[int]:
    return [min(values.get(player + 1, 0), SHORT_MAX) for player in range(C.MAX_PLAYERS)]


def _text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8", "replace") if pointer else ""


def _bytes(text: str, size: int) -> bytes:
    """Encode as many whole characters as fit in a C array, with its final NUL."""
    return text.encode()[: size - 1].decode(errors="ignore").encode()
