"""Who plays from this machine: up to two people, and bots."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from t2net.bots import Runner, open_bot
from t2net.table import Entrant, LocalSeat, Table
from t2net.views import Phase
from t2net.window.preferences import HUMANS, Preferences

UNNAMED = ("Player", "Guest")


class Member(Struct, eq=False):
    source: str
    """One of `HUMANS`, what `open_bot` takes, or "" for a bot that is at this table only."""
    bot: Runner | None = None
    seat: LocalSeat | None = None

    @property
    def person(self) -> int | None:
        """Which name and keys are theirs."""
        return HUMANS.index(self.source) if self.source in HUMANS else None


class Lineup:
    """A bot is opened once, so that what its Param button sets goes with it to the table."""

    def __init__(self, preferences: Callable[[], Preferences]) -> None:
        self._preferences = preferences
        self._table: Table | None = None
        self.members = [Member(source) for source in preferences().lineup]

    def name(self, member: Member) -> str:
        if member.seat:
            return member.seat.entrant.name
        return (
            Path(member.source).stem if member.person is None else self.person_name(member.person)
        )

    def person_name(self, person: int) -> str:
        return self._preferences().names[person] or UNNAMED[person]

    def runner(self, member: Member) -> Runner | None:
        """Raises `BotError`."""
        if member.person is None and not member.bot:
            member.bot = open_bot(member.source, self._preferences().bots, wait=False)
        return member.bot

    def entrants(self) -> list[Entrant]:
        """Raises `BotError`."""
        return [self._entrant(member) for member in self.members]

    def _entrant(self, member: Member) -> Entrant:
        team = "" if member.person is None else self._preferences().teams[member.person]
        return Entrant(self.name(member), team, self.runner(member))

    def sit_at(self, table: Table) -> None:
        """Follow a table's seats, which the command line may have chosen."""
        sources = {id(member.bot): member.source for member in self.members}
        humans = [member.source for member in self.members if member.person is not None]
        people = iter(dict.fromkeys([*humans, *HUMANS]))
        self._table, before, self.members = table, self.members, []
        for seat in table.local_seats:
            bot = seat.entrant.bot
            source = sources.get(id(bot), "") if bot else next(people, HUMANS[1])
            self.members.append(Member(source, bot, seat))
        for member in before:
            if member.bot and all(member.bot is not kept.bot for kept in self.members):
                member.bot.close()

    def stand_up(self) -> None:
        """Go back to the saved line-up. A table closes the bots that sat at it."""
        for member in self.members:
            if member.bot and not member.seat:
                member.bot.close()
        self._table = None
        self.members = [Member(source) for source in self._preferences().lineup]

    def add(self, source: str) -> None:
        """Raises `BotError`."""
        member = Member(source)
        if self._table:
            member.seat = self._table.add_seat(self._entrant(member))
        self.members.append(member)
        self._remember()

    def remove(self, member: Member) -> None:
        self.members.remove(member)
        if self._table and member.seat:
            self._table.remove_seat(member.seat)
        elif member.bot:
            member.bot.close()
        self._remember()

    def rename(self, names: tuple[str, str]) -> None:
        """Name the two people. Between games, one who is seated sits down again as the new name."""
        before, self._preferences().names = self._preferences().names, names
        if not self._table or self._table.phase is not Phase.LOBBY:
            return
        for member in self.members:
            person = member.person
            if member.seat and person is not None and names[person] != before[person]:
                entrant = Entrant(self.person_name(person), member.seat.entrant.team)
                self._table.remove_seat(member.seat)
                member.seat = self._table.add_seat(entrant)

    def _remember(self) -> None:
        self._preferences().lineup = [member.source for member in self.members if member.source]
