"""Draws a realm's report as styled text: the map, with the realm's affairs beside it."""

from itertools import zip_longest

from anetpy_games.command import printable
from strategia.rules import HEIGHT, WIDTH, Building, Land, Report, Terrain
from strategia.words import name_of

type Styled = list[tuple[str, str]]

COLOURS = ("#1f5fbf", "#b3312c", "#8a6d00", "#7a3fb0")
GROUND = {Terrain.PLAIN: ".", Terrain.HILLS: "^", Terrain.LAKE: "~"}
BUILDINGS = {Building.CASTLE: "C", Building.VILLAGE: "V", Building.MINE: "M", Building.TOWER: "T"}
LEGEND = ". plain  ^ hills  ~ lake  C castle  V village  M mine  T tower  ? not yours"


def draw(report: Report, *, is_paused: bool) -> Styled:
    rows: list[Styled] = [[("", "   " + "".join(f" {chr(ord('a') + x)}   " for x in range(WIDTH)))]]
    for y in range(HEIGHT):
        rows.append([("", f"{y + 1:2} "), *(_field(report.lands[x, y]) for x in range(WIDTH))])
    chart: Styled = [("", "\n")]
    for row, note in zip_longest(rows, _affairs(report, is_paused)):
        chart += [*row, ("", "  "), *(note or []), ("", "\n")]
    return [*chart, ("fg:ansibrightblack", f"{LEGEND}\n")]


def _field(land: Land) -> tuple[str, str]:
    mark = BUILDINGS[land.building] if land.building else GROUND[land.terrain]
    if land.owner is None:
        return "fg:ansicyan" if land.terrain is Terrain.LAKE else "", f" {mark}   "
    army = "?" if land.army is None else min(land.army, 999) or ""
    return _style(land.owner), f" {mark}{army:<3}"


def _style(seat: int) -> str:
    return f"fg:#ffffff bg:{COLOURS[seat % len(COLOURS)]}"


def _affairs(report: Report, is_paused: bool) -> list[Styled]:
    realm, jobs = report.realm, report.realm.jobs
    idle = realm.people - jobs.total
    lines = [
        "Your realm has fallen." if realm.fallen else f"Orders left: {realm.orders}",
        f"Gold: {realm.gold}",
        f"People: {realm.people}, with room for {report.room}",
        f"  {jobs.farm} farm, {jobs.mine} mine, {jobs.drill} drill, {idle} idle",
        "" if realm.fallen else f"Your castle: {name_of(realm.castle)}",
    ]
    players: Styled = []
    for seat, name in enumerate(report.names):
        label = "You" if seat == report.seat else printable(name)[:7]
        players += [(_style(seat), f" {label} "), ("", " ")]
    turn = f"Turn {report.turn} of {report.last_turn}{', paused' * is_paused}"
    return [[("bold", turn)], *([("", line)] for line in lines), players]
