"""How a table drives a bot. No method raises because of a bot: its failures show in `error`."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Self

from msgspec.structs import replace

from t2net.bots.interface import Action, Bot, BotInfo, Heard, Result, Seen, Setup, View
from t2net.rules import Special

NEWS_KEPT = 256
"""The most chat lines, and the most actions, that wait for a bot's next call."""


class Runner(ABC):
    """One bot player, kept from game to game."""

    def __init__(self) -> None:
        self.info: BotInfo | None = None
        """None until the bot has loaded."""
        self.error: str | None = None
        """Why the bot is out of this game. The next `start` gives it a new chance."""
        self._answers: deque[Action] = deque()
        self._messages: deque[Heard] = deque(maxlen=NEWS_KEPT)
        self._actions: deque[Seen] = deque(maxlen=NEWS_KEPT)
        self._late = 0
        self._serial = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self, setup: Setup) -> None:
        """Begin a game."""
        self._messages.clear()
        self._actions.clear()
        self._late = 0
        self._serial = -1

    @abstractmethod
    def step(self, look: Callable[[], View], *, wait: bool = False) -> Action | None:
        """Let the bot act on `look()`. Unless told to `wait`, its answer may come from `poll`."""

    @abstractmethod
    def end(self, result: Result, *, wait: bool = False) -> None:
        """Finish a game. The bot's parting words come from `poll`."""

    @abstractmethod
    def configure(self) -> None:
        """Press the bot's Param button."""

    def poll(self) -> Action | None:
        """Return an answer that has come in since, if any."""
        return self._answers.popleft() if self._answers else None

    def heard(self, player: int, text: str) -> None:
        """Pass on a line of chat."""
        self._messages.append(Heard(player, text))

    def saw(self, source: int, target: int, what: Special | int) -> None:
        """Pass on a special that was played, or a number of lines that were added."""
        if isinstance(what, Special):
            self._actions.append(Seen(source, target, special=what))
        else:
            self._actions.append(Seen(source, target, lines=what))

    def close(self) -> None:
        """Let go of the bot."""
        self._answers.clear()

    def _with_news(self, view: View) -> View:
        """Add what has happened since the bot's last call."""
        missed = view.serial - self._serial - 1
        self._serial = view.serial
        if missed > 0 or self._late or self._messages or self._actions:
            view = replace(
                view,
                late=self._late,
                missed=max(0, missed),
                messages=tuple(self._messages),
                actions=tuple(self._actions),
            )
            self._late = 0
            self._messages.clear()
            self._actions.clear()
        return view


class DirectRunner(Runner):
    """Calls a trusted bot in this process, so that it answers at once."""

    def __init__(self, bot: Bot) -> None:
        super().__init__()
        self.info = bot.describe()
        self._bot = bot

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self._bot.setup = setup
        self._bot.start()

    def step(self, look: Callable[[], View], *, wait: bool = False) -> Action | None:
        return self._bot.act(self._with_news(look()))

    def end(self, result: Result, *, wait: bool = False) -> None:
        if words := self._bot.end(result):
            self._answers.append(words)

    def configure(self) -> None:
        self._bot.configure()
