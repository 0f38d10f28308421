"""A bot. It knows only what any player is told: it scouts a field before it attacks."""

from collections.abc import Iterator
from random import Random

from anetpy import kit
from strategia import protocol as p
from strategia.player import Seat
from strategia.rules import NEEDS, PRICES, Building, Jobs, Place, Report, Terrain, neighbours

HOME_GUARD = 2


class Bot:
    """Plays a seat. It has one question out at a time, and agrees to whatever is put to a vote."""

    def __init__(self, seat: Seat, rng: Random) -> None:
        self.seat = seat
        self._rng = rng
        self._turn = 0
        self._defences: dict[Place, int] = {}
        self._is_resting = False

    def poll(self, timeout: float = 0) -> None:
        seat = self.seat
        for news in seat.poll(timeout):
            match news:
                case kit.Answered(_, p.Field(place), p.FieldAck(land)):
                    self._defences[place] = land.defence
                case kit.Answered(_, p.Move(_, end), p.MoveAck(land)):
                    self._defences[end] = land.defence
                case kit.Answered(_, _, p.Refusal()):
                    self._is_resting = True
        if seat.vote:
            seat.say(p.Ballot(seat.vote, True))
        if seat.report and not (seat.is_done or seat.is_paused or seat.is_waiting):
            self._act(seat.report)

    def _act(self, report: Report) -> None:
        if report.turn != self._turn:
            self._turn, self._defences, self._is_resting = report.turn, {}, False
        if self._is_resting or report.realm.fallen or not report.realm.orders:
            return
        if order := next(_ideas(report, self._defences, self._rng), None):
            self.seat.say(order)
        else:
            self._is_resting = True


def _ideas(report: Report, defences: dict[Place, int], rng: Random) -> Iterator[p.FromPlayer]:
    """Yield what is worth doing, best first."""
    own = [place for place, land in report.lands.items() if land.owner == report.seat]
    rng.shuffle(own)
    if report.realm.orders == 1:
        yield from _housekeeping(report, own)
    for start in sorted(own, key=lambda place: -_spare(report, place)):
        if soldiers := _spare(report, start):
            yield from _campaign(report, start, soldiers, defences, rng)
    yield from _housekeeping(report, own)


def _spare(report: Report, place: Place) -> int:
    guard = HOME_GUARD if place == report.realm.castle else 0
    return max(0, (report.lands[place].army or 0) - guard)


def _housekeeping(report: Report, own: list[Place]) -> Iterator[p.FromPlayer]:
    realm = report.realm
    if realm.people - realm.jobs.total >= 2:
        share = realm.people // 4
        yield p.Work(Jobs(share, share, realm.people - 2 * share))
    for building in (Building.MINE, Building.VILLAGE):
        for place in own if realm.gold >= PRICES[building] else ():
            land = report.lands[place]
            if land.terrain is NEEDS[building] and not land.building:
                yield p.Build(place, building)


def _campaign(
    report: Report, start: Place, soldiers: int, defences: dict[Place, int], rng: Random
) -> Iterator[p.FromPlayer]:
    """Take a field next door if one can be had, or else march towards the border."""
    lands = report.lands
    around = [place for place in neighbours(start) if lands[place].terrain is not Terrain.LAKE]
    rng.shuffle(around)
    foreign = [place for place in around if lands[place].owner != report.seat]
    for end in sorted(foreign, key=lambda place: lands[place].building is not Building.CASTLE):
        if end not in defences:
            yield p.Field(end)
        elif soldiers > defences[end]:
            yield p.Move(start, end, soldiers)
    if around and not foreign:
        steps = _steps_to_border(report)
        yield p.Move(start, min(around, key=lambda place: steps.get(place, 0)), soldiers)


def _steps_to_border(report: Report) -> dict[Place, int]:
    dry = {place: land for place, land in report.lands.items() if land.terrain is not Terrain.LAKE}
    frontier = [place for place, land in dry.items() if land.owner != report.seat]
    steps = dict.fromkeys(frontier, 0)
    for place in frontier:
        for near in neighbours(place):
            if near in dry and near not in steps:
                steps[near] = steps[place] + 1
                frontier.append(near)
    return steps
