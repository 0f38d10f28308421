"""Commands that find, enter, describe and leave sessions."""

from msgspec import structs

import anetpy
from anetpy import SessionInfo, limits
from anetpy.cli.gtest import serving, values
from anetpy.cli.gtest.language import Commands, Failed, Result, Text
from anetpy.cli.gtest.state import Shell
from anetpy.cli.looking import nearby
from anetpy.cli.output import milliseconds
from anetpy.driver import Driver
from anetpy.launch.handover import FREEZE_FILE
from anetpy.node.opening import Wanted
from anetpy.node.registry import complete_address, driver_class

command = Commands()

_LISTING_SECONDS = 1.75
_IS_LOBBY, _MIGRATE_FORBIDDEN = 0x10, 0x20
_ANY_LOOPBACK_NAME = "loopback://"
_FREEZE_FILE = Text(FREEZE_FILE)


@command()
def enumtransports(shell: Shell) -> None:
    """List the drivers."""
    for driver in anetpy.list_drivers():
        shell.say(f"{driver.scheme}: {driver.description}")


@command("dpCreate")
def load(shell: Shell) -> None:
    """Check that the driver loads."""
    _driver(shell)


def _driver(shell: Shell) -> type[Driver]:
    return driver_class(complete_address(shell.options.at or "udp://")[0])


def _only_place(shell: Shell) -> str | None:
    """Return the shell's address if there is nothing to look through, as on a cable."""
    return None if shell.server or _driver(shell).capabilities.broadcast else shell.options.at


@command("dpDestroy")
def unload(shell: Shell) -> None:
    """Leave the session and the server, and stop watching."""
    shell.close()


@command()
def freeze(shell: Shell, file: Text = _FREEZE_FILE) -> None:
    """Move the session into a file."""
    shell.session.freeze(file)
    shell.current = None
    shell.say(f"frozen to {file}")


@command()
def thaw(shell: Shell, file: Text = _FREEZE_FILE) -> None:
    """Carry on a frozen session."""
    shell.check_outside()
    shell.enter(anetpy.thaw(file, messages=shell.messages, config=shell.config))


@command()
def species(shell: Shell, game: Text) -> None:
    """Choose the game whose sessions are hosted, listed and joined."""
    shell.choose_game(game)


@command()
def host(shell: Shell, name: str, max: int = 16, flags: int = 0, user1: int | None = None) -> None:
    """Start a session, with no player yet. Flag 0x20 forbids host migration."""
    shell.check_outside()
    user1 = shell.settings["dwUser1"] if user1 is None else user1
    session = anetpy.host(
        name,
        game=shell.game,
        at=_place_to_listen(shell),
        max_players=max,
        password=shell.options.password,
        migrate=not flags & _MIGRATE_FORBIDDEN,
        messages=shell.messages,
        config=shell.config,
        server=shell.server,
        data=(user1 & 0xFFFFFFFF).to_bytes(4),
    )
    shell.enter(session)
    if shell.server:
        shell.expect(lambda: session.code, "the server has not listed the session")


def _place_to_listen(shell: Shell) -> str:
    at = complete_address(shell.options.at or "udp://", shell.config.port)[1]
    if at.startswith(_ANY_LOOPBACK_NAME):
        # Shells that were given one name can all host; `sessions` finds them under any.
        taken = {port.address.casefold() for port in anetpy.list_ports("loopback")}
        return _ANY_LOOPBACK_NAME if at.casefold() in taken else at
    return at


def _browse(shell: Shell) -> anetpy.Browser:
    places = shell.options.at or nearby(shell.config)
    return anetpy.browse(shell.game, at=places, config=shell.config)


def _look(shell: Shell, *, until_named: str | None = None) -> None:
    """List sessions afresh, for the usual time or until one with such a name turns up."""
    if shell.server:
        shell.listed = anetpy.discover(shell.game, server=shell.server, config=shell.config)
        return
    with _browse(shell) as browser:

        def has_found() -> bool:
            browser.poll()
            return until_named is not None and bool(values.by_name(browser.sessions, until_named))

        seconds = _LISTING_SECONDS if until_named is None else shell.config.join_timeout
        shell.until(has_found, seconds)
        shell.listed = browser.sessions


@command()
def sessions(shell: Shell) -> None:
    """List the game's sessions."""
    _look(shell)
    for info in shell.listed:
        shell.say(_described(info))
    shell.say_count(len(shell.listed), "session")


def _described(info: SessionInfo) -> str:
    ping = "" if info.rtt is None else f", {milliseconds(info.rtt)}"
    notes = ", password" * info.has_password + ", locked" * info.locked
    notes += f", code {info.code}" if info.code else ""
    return (
        f"{info.name}: {info.player_count}/{info.max_players} players, {info.address}{ping}{notes}"
    )


def find(shell: Shell, name: str) -> SessionInfo | str:
    """Return the listed session with such a name, looking again if need be; or an address."""
    if info := values.by_name(shell.listed, name):
        return info
    if "://" in name:
        return name
    if place := _only_place(shell):
        return place
    _look(shell, until_named=name)
    if info := values.by_name(shell.listed, name):
        return info
    if shell.server and name.replace("-", "").isalnum():
        return name  # A session that is not listed can still be joined by its code.
    raise Failed(f"no session of game {shell.game} is called {name!r}", Result.EMPTY)


@command()
def join(shell: Shell, name: Text) -> None:
    """Enter a session, by the start of its name or by a whole address."""
    shell.check_outside()
    _join(shell, find(shell, name))


def _join(shell: Shell, where: SessionInfo | str | Wanted) -> None:
    session = anetpy.join(
        where,
        game=shell.game,
        password=shell.options.password,
        data=shell.app.join_data if shell.app else None,
        messages=shell.messages,
        config=shell.config,
        server=shell.server,
    )
    try:
        session.wait_joined()
    except BaseException:
        shell.listed = [info for info in shell.listed if info is not where]
        session.close()
        raise
    shell.enter(session)


@command()
def joinany(
    shell: Shell, address: str | None = None, type: str | None = None, flags: int = 0
) -> None:
    """Enter whichever session is at an address, or any that has room."""
    shell.check_outside()
    if type is not None:
        species(shell, Text(type))
    if flags & _IS_LOBBY:
        serving.lobby(shell, Text(""))
    elif address is not None and address != "0":
        _join(shell, address)
    else:
        _join(shell, anetpy.ANY if shell.server else _only_place(shell) or _fullest(shell))


def _fullest(shell: Shell) -> SessionInfo:
    _look(shell)
    with_room = [info for info in shell.listed if info.player_count < info.max_players]
    if not with_room:
        raise Failed(f"no session of game {shell.game} has room", Result.EMPTY)
    return max(with_room, key=lambda info: (not info.has_password, info.player_count))


@command("dpClose")
def close(shell: Shell) -> None:
    """Leave the session. A host hands it on."""
    name = shell.session.info.name
    shell.leave()
    shell.say(f"left {name}")


@command("dpGetSessionDesc")
def describe(shell: Shell) -> None:
    """Describe the session, and read its dwUser1."""
    info = shell.session.info
    shell.settings["dwUser1"] = user1 = int.from_bytes(info.data[:4])
    shell.say(f"{_described(info)}; game {info.game}, id {info.id.hex()}, dwUser1 {user1}")


@command()
def sdeltas(shell: Shell, on: bool) -> None:
    """Report sessions as they appear, change and go."""
    shell.stop_browsing()
    if on and shell.server:
        shell.browser = anetpy.browse(shell.game, server=shell.server, config=shell.config)
    elif on:
        shell.browser = _browse(shell)


@command("enableNewPlayers")
def enable_new_players(shell: Shell, on: bool) -> None:
    """Unlock or lock the session."""
    (shell.session.unlock if on else shell.session.lock)()


@command()
def scap(shell: Shell, flags: int = 0) -> None:
    """Show what the driver can carry, and the limits on messages."""
    driver = _driver(shell)
    facts = structs.asdict(driver.capabilities) | {
        "reliable_message": limits.RELIABLE_MESSAGE,
        "unreliable_message": limits.UNRELIABLE_MESSAGE,
        "players": limits.PLAYERS,
    }
    shell.say(f"{driver.scheme}: {', '.join(f'{name} {value}' for name, value in facts.items())}")
