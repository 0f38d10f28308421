"""Turns a player's program, in Python or C, into a function. Only its own process calls this."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from anetpy_games import loading
from gamenet.board import MOVE_BYTES

FUNCTION = "move_game_piece"

Mover = Callable[[bytes], bytes]


class ProgramError(Exception):
    """The message completes a sentence that begins with the player's name."""


def load(path: Path) -> Mover:
    return _python(path) if path.suffix.lower() == ".py" else _native(path)


def _python(path: Path) -> Mover:
    function = getattr(loading.run_file(path, "users_player"), FUNCTION, None)
    if function is None:
        raise ProgramError(f"does not define {FUNCTION}")

    def move(message: bytes) -> bytes:
        answer = function(message)
        if isinstance(answer, bytes | bytearray | list | tuple) and len(answer) <= MOVE_BYTES:
            return bytes(answer)
        raise ProgramError(f"returned {answer!r:.60}, not a move of up to {MOVE_BYTES} bytes")

    return move


def _native(path: Path) -> Mover:
    from cffi import FFI  # Python players need not wait for it to load.

    ffi: Any = FFI()
    ffi.cdef(f"void {FUNCTION}(char *msg); int fflush(void *stream);")
    try:
        library = ffi.dlopen(str(path))
    except OSError as error:
        raise ProgramError(loading.unloadable(error, path)) from None
    if not hasattr(library, FUNCTION):
        raise ProgramError(f"does not export {FUNCTION}")
    libc = ffi.dlopen("ucrtbase" if sys.platform == "win32" else None)

    def move(message: bytes) -> bytes:
        buffer = ffi.new(f"char[{MOVE_BYTES}]", message)
        library.move_game_piece(buffer)
        libc.fflush(ffi.NULL)  # A forked process ends without writing out what printf holds.
        return bytes(ffi.buffer(buffer))

    return move
