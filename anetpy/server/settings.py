"""What an operator may set about connections, listings, the relay and lobbies."""

from msgspec import Struct

from anetpy import limits


class Lobby(Struct, frozen=True):
    """A permanent chat room for a game's players."""

    game: str
    name: str
    max_members: int = 200


class Settings(Struct, frozen=True, kw_only=True):
    """Rates are bytes a second, and times are seconds."""

    name: str = "anetpy server"
    public_address: str = ""
    """Where clients reach this server, for the rest of a cluster to pass on."""
    max_clients: int = 5000
    max_clients_per_ip: int = 256
    timeout: float = 15.0
    """How long a silent client, and the game that it hosts, is kept."""
    knocks_per_second: float = 1.0
    """How often one IP address may try a code, once it has used a minute's worth."""
    relay_rate: int = limits.MIB
    """What one client may send through the relay."""
    relay_rate_per_ip: int = 8 * limits.MIB
    relay_total_rate: int = 64 * limits.MIB
    lobbies: tuple[Lobby, ...] = ()
    other_servers: tuple[tuple[str, str], ...] = ()
    """The addresses and names of servers to tell clients of."""
