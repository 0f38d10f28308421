"""The game: realms take land with soldiers, put their people to work, and build.

An order takes effect at once, or raises `Forbidden` and changes nothing. Each realm has a few
orders a turn, so typing slowly costs little against a bot.
"""

from enum import Enum
from random import Random

from msgspec import Struct, structs

WIDTH, HEIGHT = 7, 7
CASTLES = ((0, 0), (WIDTH - 1, HEIGHT - 1), (WIDTH - 1, 0), (0, HEIGHT - 1))
MOST_PLAYERS = len(CASTLES)
ORDERS_A_TURN = 3
FIRST_GARRISON, HILL_TRIBE = 6, 2
FOOD_A_BIRTH = 4
ROOM_IN_A_CASTLE, ROOM_IN_A_VILLAGE = 8, 4
GOLD_A_MINE = 3
POINTS_A_BUILDING = 3

type Place = tuple[int, int]


class Forbidden(Exception):
    """An order cannot be carried out. The message tells the player why."""


class Terrain(Enum):
    PLAIN = "plain"
    HILLS = "hills"
    LAKE = "lake"


class Building(Enum):
    CASTLE = "castle"
    VILLAGE = "village"
    MINE = "mine"
    TOWER = "tower"


PRICES = {Building.VILLAGE: 10, Building.MINE: 12, Building.TOWER: 8}
NEEDS = {Building.VILLAGE: Terrain.PLAIN, Building.MINE: Terrain.HILLS}


class Land(Struct, array_like=True):  # A report holds them all, and must suit a modem.
    terrain: Terrain
    owner: int | None = None
    building: Building | None = None
    army: int | None = 0
    """None in a report to someone who cannot count it."""

    @property
    def cover(self) -> int:
        """How many attackers each defender is worth."""
        return 2 if self.building in (Building.CASTLE, Building.TOWER) else 1

    @property
    def defence(self) -> int:
        return (self.army or 0) * self.cover


class Jobs(Struct, frozen=True):
    farm: int
    mine: int
    drill: int

    @property
    def total(self) -> int:
        return self.farm + self.mine + self.drill


class Realm(Struct):
    name: str
    castle: Place
    people: int = 6
    jobs: Jobs = Jobs(2, 2, 2)
    gold: int = 10
    food: int = 0
    orders: int = ORDERS_A_TURN
    fallen: bool = False


class Report(Struct, frozen=True):
    """What one realm knows. Only scouting a field tells the size of another's army."""

    turn: int
    last_turn: int
    names: list[str]
    seat: int
    realm: Realm
    room: int
    lands: dict[Place, Land]

    def __post_init__(self) -> None:
        """It comes from the kernel, so it is checked as it is decoded."""
        if self.lands.keys() != {(x, y) for x in range(WIDTH) for y in range(HEIGHT)}:
            raise ValueError("a report must hold every field of the map")


class Standing(Struct, frozen=True):
    name: str
    score: int
    fallen: bool


def neighbours(place: Place) -> list[Place]:
    x, y = place
    around = ((x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1))
    return [(x, y) for x, y in around if 0 <= x < WIDTH and 0 <= y < HEIGHT]


class Board:
    def __init__(self, names: list[str], turns: int, rng: Random) -> None:
        self.turn, self.last_turn = 1, turns
        self.lands = _survey(rng)
        self.realms = [Realm(name, castle) for name, castle in zip(names, CASTLES, strict=False)]
        for seat, realm in enumerate(self.realms):
            self.lands[realm.castle] = Land(Terrain.PLAIN, seat, Building.CASTLE, FIRST_GARRISON)

    @property
    def is_decided(self) -> bool:
        return self.turn > self.last_turn or sum(not each.fallen for each in self.realms) <= 1

    def standings(self) -> list[Standing]:
        """Best first."""
        standings = [
            Standing(realm.name, self._score(seat), realm.fallen)
            for seat, realm in enumerate(self.realms)
        ]
        return sorted(standings, key=lambda each: -each.score)

    def report(self, seat: int) -> Report:
        lands = {
            place: structs.replace(land, army=land.army if land.owner == seat else None)
            for place, land in self.lands.items()
        }
        names, realm = [each.name for each in self.realms], structs.replace(self.realms[seat])
        return Report(self.turn, self.last_turn, names, seat, realm, self._room(seat), lands)

    def scout(self, seat: int, place: Place) -> Land:
        land = self._land(place)
        if all(self.lands[near].owner != seat for near in (place, *neighbours(place))):
            raise Forbidden("scouts see only the fields next to your land")
        return structs.replace(land)

    def move(self, seat: int, start: Place, end: Place, soldiers: int) -> Land:
        """March to the next field, fight if it is another's, and return what it is afterwards."""
        home, target = self._own_land(seat, start), self._land(end)
        if end not in neighbours(start):
            raise Forbidden("soldiers march one field at a time, and not diagonally")
        if target.terrain is Terrain.LAKE:
            raise Forbidden("soldiers cannot swim")
        if not 0 < soldiers <= (home.army or 0):
            raise Forbidden(f"the army there numbers {home.army}")
        self._spend_order(seat)
        home.army = (home.army or 0) - soldiers
        if target.owner == seat:
            target.army = (target.army or 0) + soldiers
        else:
            self._attack(seat, target, soldiers)
        return structs.replace(target)

    def work(self, seat: int, jobs: Jobs) -> None:
        realm = self.realms[seat]
        if min(jobs.farm, jobs.mine, jobs.drill) < 0 or jobs.total > realm.people:
            raise Forbidden(f"you have {realm.people} people to share out")
        self._spend_order(seat)
        realm.jobs = jobs

    def build(self, seat: int, place: Place, building: Building) -> None:
        land, realm = self._own_land(seat, place), self.realms[seat]
        if building not in PRICES:
            raise Forbidden("a realm has only one castle")
        if land.building:
            raise Forbidden(f"a {land.building.value} stands there")
        if land.terrain is not NEEDS.get(building, land.terrain):
            raise Forbidden(f"a {building.value} cannot stand on {land.terrain.value}")
        if realm.gold < PRICES[building]:
            raise Forbidden(f"a {building.value} costs {PRICES[building]} gold")
        self._spend_order(seat)
        realm.gold -= PRICES[building]
        land.building = building

    def fall(self, seat: int) -> None:
        """Take a realm out of the game. Its land is anyone's."""
        self.realms[seat].fallen = True
        for land in self._holdings(seat):
            land.owner, land.building, land.army = None, None, 0

    def end_turn(self) -> None:
        self.turn += 1
        for seat, realm in enumerate(self.realms):
            if not realm.fallen:
                self._harvest(seat, realm)

    def _harvest(self, seat: int, realm: Realm) -> None:
        jobs, castle = realm.jobs, self.lands[realm.castle]
        births, realm.food = divmod(realm.food + jobs.farm, FOOD_A_BIRTH)
        realm.people += max(0, min(births, self._room(seat) - realm.people))
        realm.gold += jobs.mine + GOLD_A_MINE * self._count(seat, Building.MINE)
        castle.army = (castle.army or 0) + jobs.drill // 2
        realm.orders = ORDERS_A_TURN

    def _attack(self, seat: int, target: Land, soldiers: int) -> None:
        if soldiers <= target.defence:
            target.army = (target.army or 0) - soldiers // target.cover
            return
        survivors = soldiers - target.defence
        if target.building is Building.CASTLE and target.owner is not None:
            self.fall(target.owner)
        target.owner, target.army = seat, survivors

    def _spend_order(self, seat: int) -> None:
        realm = self.realms[seat]
        if realm.fallen or not realm.orders:
            raise Forbidden("your realm has fallen" if realm.fallen else "no orders left this turn")
        realm.orders -= 1

    def _land(self, place: Place) -> Land:
        if place not in self.lands:
            raise Forbidden("that is off the map")
        return self.lands[place]

    def _own_land(self, seat: int, place: Place) -> Land:
        if self._land(place).owner != seat:
            raise Forbidden("that land is not yours")
        return self.lands[place]

    def _holdings(self, seat: int) -> list[Land]:
        return [land for land in self.lands.values() if land.owner == seat]

    def _count(self, seat: int, building: Building) -> int:
        return sum(land.building is building for land in self._holdings(seat))

    def _room(self, seat: int) -> int:
        return ROOM_IN_A_CASTLE + ROOM_IN_A_VILLAGE * self._count(seat, Building.VILLAGE)

    def _score(self, seat: int) -> int:
        return sum(1 + POINTS_A_BUILDING * bool(land.building) for land in self._holdings(seat))


def _survey(rng: Random) -> dict[Place, Land]:
    """Make a map that is the same from every corner. One lake a quarter cuts nothing off."""
    quarter = [(x, y) for x in range(WIDTH // 2) for y in range(HEIGHT // 2) if x + y > 1]
    lake, *hills = rng.sample(quarter, 4)
    terrains = {lake: Terrain.LAKE, **dict.fromkeys(hills, Terrain.HILLS)}
    lands = {}
    for y in range(HEIGHT):
        for x in range(WIDTH):
            terrain = terrains.get((min(x, WIDTH - 1 - x), min(y, HEIGHT - 1 - y)), Terrain.PLAIN)
            lands[x, y] = Land(terrain, army=HILL_TRIBE if terrain is Terrain.HILLS else 0)
    return lands
