"""The Help dialog: the rules, the player's own keys, chat's commands, and what T2net is."""

from importlib import metadata

from pygame import Rect

from t2net.rules import Special
from t2net.table.chat import HELP
from t2net.window.controls import BASIC_COMMANDS
from t2net.window.dialog import Dialog
from t2net.window.markup import Line, Span
from t2net.window.preferences import Bindings
from t2net.window.shell import Shell

SIZE = (700, 420)
RULES = (
    "Fill a line to clear it. Clear 2, 3 or 4 at once, and 1, 2 or 4 rise under each opponent. "
    "The last team whose fields have not overflowed wins. To make a team, type the same name "
    "into the Teams panel.",
    "The last three players standing score 3, 2 and 1, and so do the last three teams.",
)
SPECIALS = (
    "Clearing lines scatters lettered blocks over your field. Clear their lines to collect them, "
    "then play the top one on any player, by their number."
)
WINDOW_KEYS = (
    "F1 help, F2 start, F3 pause, F4 stop, F5 tile, F6 network. Escape leaves the chat or a dialog."
)


class HelpDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        page = Rect((0, 0), SIZE).clip(shell.ui.rect.inflate(-40, -110).move_to(topleft=(0, 0)))
        super().__init__(shell.ui, "Help", page.size)
        first, second = shell.preferences.keys
        about = f"T2net is the example game of anetpy {metadata.version('anetpy')}. MIT licence."
        sections = {
            "The game": _plain(*RULES),
            "Keys, for the first player and the second": [
                *_keys(first, second),
                *_plain(WINDOW_KEYS),
            ],
            "Special blocks": _plain(SPECIALS, *HELP[: len(Special)]),
            "Chat": _plain(*HELP[len(Special) :]),
            "About": _plain(about),
        }
        lines: list[Line] = []
        for heading, body in sections.items():
            lines += [[Span(heading, self.ui.skin.accent, bold=True)], *body, *_plain(" ")]
        self.ui.text_box(page, lines[:-1], self.body)
        self.buttons(("Done", self.close), cancel=False)


def _plain(*paragraphs: str) -> list[Line]:
    return [[Span(text)] for text in paragraphs]


def _keys(*people: Bindings) -> list[Line]:
    uses = BASIC_COMMANDS | {
        "opponent 1": "Special on an opponent",
        "friend 1": "Special on a friend",
    }
    return [
        [
            Span(f"{use}:  "),
            Span("  /  ".join(keys.get(name) or "none" for keys in people), bold=True),
        ]
        for name, use in uses.items()
    ]
