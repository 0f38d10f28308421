"""The program that a user's bot runs in: `python -m t2net.bots.worker PATH`."""

import importlib.util
import os
import signal
import sys
import time
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO

from msgspec import msgpack
from msgspec.structs import replace

from t2net.bots import pipe
from t2net.bots.interface import Action, Bot, BotError, BotInfo, Say, View
from t2net.rules import RUBBLE, Field

WITHOUT_SPECIALS = bytes(min(cell, RUBBLE) for cell in range(256))


def main(path: Path) -> None:
    # Ctrl-C reaches this process too, but it is for T2net to say when a bot ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    incoming, outgoing = _take_pipes()
    requests: SimpleQueue[pipe.Request | None] = SimpleQueue()
    Thread(target=_listen, args=[incoming, requests], daemon=True).start()
    try:
        bot = _load(path)
        info = bot.describe()
        pipe.write(outgoing, pipe.Loaded(info))
        while (request := requests.get()) is not None:
            pipe.write(outgoing, pipe.Answered(_answer(bot, info, request)))
    except BotError as error:
        pipe.write(outgoing, pipe.Failed(str(error)))
    except Exception as error:
        traceback.print_exc()
        pipe.write(outgoing, pipe.Failed(_summary(error, path)))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes out of the bot's way: it reads nothing, and prints to standard error."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _listen(stream: IO[bytes], requests: SimpleQueue[pipe.Request | None]) -> None:
    decoder = msgpack.Decoder(pipe.Request)
    try:
        for frame in pipe.frames(stream):
            requests.put(decoder.decode(frame))
    finally:
        # T2net has dismissed the bot, or is gone. A bot that hangs must not outlive it.
        requests.put(None)
        time.sleep(pipe.GRACE_SECONDS)
        os._exit(1)


def _load(path: Path) -> Bot:
    if path.suffix.lower() != ".py":
        from t2net.bots.native import NativeBot  # Python bots need not wait for cffi to load.

        return NativeBot(path)
    loader = SourceFileLoader("users_bot", str(path))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec is not None
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    loader.exec_module(module)
    bots = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Bot) and value.__module__ == loader.name
    }
    bots -= {base for bot in bots for base in bot.__bases__}
    if len(bots) != 1:
        raise BotError(f"must define one subclass of t2net.bots.Bot, but has {len(bots)}")
    return bots.pop()()


def _answer(bot: Bot, info: BotInfo, request: pipe.Request) -> Action | None:
    match request:
        case pipe.Start(setup):
            if setup.pentominoes and not info.pentominoes:
                raise BotError("cannot play with pentominoes")
            bot.setup = setup
            bot.start()
        case pipe.Act(view):
            action = bot.act(view if info.specials else _without_specials(view))
            if not isinstance(action, Action | None):
                raise BotError(f"returned {action!r:.60} from act(), which is not an action")
            return action
        case pipe.End(result):
            words = bot.end(result)
            if not isinstance(words, Say | None):
                raise BotError(f"returned {words!r:.60} from end(), which is not a Say")
            return words
        case pipe.Configure():
            bot.configure()
    return None


def _without_specials(view: View) -> View:
    def plain(field: Field) -> Field:
        return tuple(row.translate(WITHOUT_SPECIALS) for row in field)

    fields = {player: plain(field) for player, field in view.fields.items()}
    return replace(view, field=plain(view.field), fields=fields, inventory=())


def _summary(error: Exception, path: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    where = f" on line {lines[-1]}" if lines else ""
    return f"raised {type(error).__name__}{where}: {error!s:.200}"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
