"""The status page. Jinja escapes everything that goes into it."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection

from anetpy.lobby.messages import Listing
from anetpy.lobby.scores import GetLeaderboard
from anetpy.server.game_server import GameServer
from anetpy.server.status import snapshot
from anetpy.server.store import StoreError, scores

_MOST_GAMES, _MOST_BOARDS, _BOARD_LINES = 200, 12, 10

type _Row = dict[str, object]

_templates = Environment(
    loader=PackageLoader("anetpy.server.status", "."), autoescape=True, undefined=StrictUndefined
)


def render(server: GameServer) -> bytes:
    """Return the body of `/`."""
    try:
        boards = server.database.run(_leaderboards)
    except StoreError:
        boards = None
    now = snapshot.of(server)
    text = _templates.get_template("page.html").render(
        address=now.address,
        servers=[_row(each, "name", "address", "users", "games") for each in now.servers],
        games=list(map(_game_row, now.listings)),
        most_games=_MOST_GAMES,
        lobbies=[
            _row(each, "name", "game") | {"Members": each.member_count} for each in now.lobbies
        ],
        boards=boards,
    )
    return text.encode()


def _row(record: object, *fields: str) -> _Row:
    return {field.title(): getattr(record, field) for field in fields}


def _game_row(listing: Listing) -> _Row:
    offer = listing.offer
    return _row(offer, "name", "game") | {
        "Code": listing.code,
        "Players": f"{offer.player_count} of {offer.max_players}",
        "Password": "yes" if offer.has_password else "no",
    }


def _leaderboards(connection: Connection) -> dict[str, list[_Row]]:
    return {game: _board(connection, game) for game in scores.most_played(connection, _MOST_BOARDS)}


def _board(connection: Connection, game: str) -> list[_Row]:
    lines = scores.leaderboard(connection, GetLeaderboard(game, 0, "points", 0, _BOARD_LINES))
    figures = ("name", "points", "best", "wins", "games")
    return [{"Rank": str(line.rank)} | _row(line, *figures) for line in lines]
