"""The program that a user's bot runs in: `python -m t2net.bots.worker PATH`."""

import os
import sys
import time
import traceback
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO

from msgspec import msgpack
from msgspec.structs import replace

from anetpy_games import child, loading
from t2net.bots import pipe
from t2net.bots.interface import Action, Bot, BotError, BotInfo, Say, View
from t2net.rules import RUBBLE, Field

WITHOUT_SPECIALS = bytes(min(cell, RUBBLE) for cell in range(256))


def main(path: Path) -> None:
    incoming, outgoing = child.take_pipes()
    requests: SimpleQueue[pipe.Request | None] = SimpleQueue()
    Thread(target=_listen, args=[incoming, requests], daemon=True).start()
    try:
        bot = _load(path)
        info = bot.describe()
        child.write(outgoing, pipe.Loaded(info))
        while (request := requests.get()) is not None:
            child.write(outgoing, pipe.Answered(_answer(bot, info, request)))
    except BotError as error:
        child.write(outgoing, child.Failed(str(error)))
    except Exception as error:
        traceback.print_exc()
        child.write(outgoing, child.Failed(loading.summary(error, path)))


def _listen(stream: IO[bytes], requests: SimpleQueue[pipe.Request | None]) -> None:
    decoder = msgpack.Decoder(pipe.Request)
    try:
        for frame in child.frames(stream):
            requests.put(decoder.decode(frame))
    finally:
        # T2net has dismissed the bot, or is gone. A bot that hangs must not outlive it.
        requests.put(None)
        time.sleep(child.GRACE_SECONDS)
        os._exit(1)


def _load(path: Path) -> Bot:
    if path.suffix.lower() != ".py":
        from t2net.bots.native import NativeBot  # Python bots need not wait for cffi to load.

        return NativeBot(path)
    bots: set[type[Bot]] = loading.subclasses(loading.run_file(path, "users_bot"), Bot)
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


if __name__ == "__main__":
    main(Path(sys.argv[1]))
