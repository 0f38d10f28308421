"""Chat from the terminal. Ctrl-C leaves, and the others carry on, even without their host.

python chat.py Ada             # hosts, and prints the address
python chat.py Bo ADDRESS      # joins
"""

import queue
import sys
import threading
from contextlib import suppress

import anetpy


def show(line: str) -> None:
    # Other people's text could hold codes that control the terminal.
    print("".join(each for each in line if each.isprintable()), flush=True)


def read_keyboard(typed: queue.Queue[bytes]) -> None:
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
        for line in keyboard:
            typed.put(line.strip())


def chat(session: anetpy.Session) -> None:
    typed: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=read_keyboard, args=[typed], daemon=True).start()
    while session.is_open:
        for event in session.poll(timeout=0.05):
            match event:
                case anetpy.Joined():
                    show(f"* Others can join at {session.address}")
                case anetpy.PlayerJoined(player):
                    show(f"* {player.name} is here")
                case anetpy.PlayerLeft(player):
                    show(f"* {player.name} has left")
                case anetpy.Message(sender, data):
                    show(f"<{sender.name}> {data.decode(errors='replace')}")
                case anetpy.SessionLost(reason, detail):
                    show(f"* The chat is over ({reason}). {detail}")
                    sys.exit(1)
        while session.me and not typed.empty():
            session.send(anetpy.ALL, typed.get())


if __name__ == "__main__":
    match sys.argv[1:]:
        case [name]:
            session = anetpy.host(f"{name}'s chat", game="chat", player=name)
        case [name, address]:
            session = anetpy.join(address, game="chat", player=name)
        case _:
            sys.exit(__doc__)
    with session, suppress(KeyboardInterrupt):
        chat(session)
