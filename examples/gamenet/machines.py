"""The machines that a referee runs players on: its own, and those where an agent waits."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping

import anetpy
from anetpy import kit
from gamenet.errors import GameNetError
from gamenet.protocol import (
    GAME,
    LOCALLY,
    MESSAGES,
    MOST_SEATS,
    Exited,
    Inquire,
    Offer,
    Seated,
    Start,
    Stop,
)
from gamenet.stable import Stable

News = Seated | Exited | kit.Answered | kit.Unanswered


class Machine(ABC):
    def __init__(self, name: str, session: anetpy.Session) -> None:
        self.name = name
        self.session = session
        self.requests = kit.Requests(session)

    @abstractmethod
    def start(self, order: Start) -> None: ...

    @abstractmethod
    def stop(self, seat: str) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def poll(self, timeout: float) -> Iterator[News]:
        """Raises if the machine is lost, since no player is to blame for that."""
        events = list(self.requests.process(self.session.poll(timeout)))
        if events and isinstance(lost := events[-1], anetpy.SessionLost):
            raise GameNetError(f"lost {self.name}: {lost.detail or lost.reason}")
        # Reports come first, so that a crash is told as one, and not as a player that left.
        yield from self._reports(events)
        yield from (each for each in events if isinstance(each, kit.Answered | kit.Unanswered))

    @abstractmethod
    def _reports(self, events: list[anetpy.Event]) -> Iterator[Seated | Exited]: ...


class ThisMachine(Machine):
    def __init__(self, game: str, programs: Mapping[str, str]) -> None:
        session = anetpy.host(
            "GameNet",
            game=GAME,
            at=LOCALLY,
            max_players=MOST_SEATS,
            messages=MESSAGES,
            guest_messages=False,
        )
        super().__init__("this machine", session)
        self._stable = Stable(session, game, programs)
        session.admit = self._stable.admit

    def start(self, order: Start) -> None:
        self._stable.start(order)

    def stop(self, seat: str) -> None:
        self._stable.stop(seat)

    def close(self) -> None:
        self._stable.close()
        self.session.close(wait=False)

    def _reports(self, events: list[anetpy.Event]) -> Iterator[Seated | Exited]:
        return self._stable.reports(events)


class OtherMachine(Machine):
    def __init__(self, address: str, password: str) -> None:
        session = anetpy.join(
            address, game=GAME, player="Referee", password=password, messages=MESSAGES
        )
        super().__init__(f"the agent at {address}", session)

    def check(self, title: str, programs: Collection[str]) -> None:
        """Wait for the agent, and make sure that it plays this game and has these programs."""
        try:
            self.session.wait_joined()
        except anetpy.JoinRefused as refusal:
            raise GameNetError(f"cannot reach {self.name}: {refusal}") from refusal
        offer = self._inquire()
        if offer.game != title:
            raise GameNetError(f"{self.name} plays {offer.game}, not {title}")
        if missing := [program for program in programs if program not in offer.programs]:
            raise GameNetError(f"{self.name} does not list {', '.join(missing)}")

    def start(self, order: Start) -> None:
        self.session.send(anetpy.HOST, order)

    def stop(self, seat: str) -> None:
        self.session.send(anetpy.HOST, Stop(seat))

    def close(self) -> None:
        self.session.close()

    def _inquire(self) -> Offer:
        self.requests.ask(anetpy.HOST, Inquire(), timeout=30)
        while self.requests.pending:
            for news in self.poll(0.1):
                if isinstance(news, kit.Answered) and isinstance(news.reply, Offer):
                    return news.reply
        raise GameNetError(f"{self.name} does not answer")

    def _reports(self, events: list[anetpy.Event]) -> Iterator[Seated | Exited]:
        for event in events:
            match event:
                case anetpy.Message(anetpy.HOST, Seated() | Exited() as report):
                    yield report
