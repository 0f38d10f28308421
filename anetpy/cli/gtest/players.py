"""Commands on players, their variables and their groups. Each waits to see its effect."""

import anetpy
from anetpy import Group, Player, limits
from anetpy.cli.gtest import orders
from anetpy.cli.gtest.language import Commands, Failed, Key, Result, Text, number_in
from anetpy.cli.gtest.narration import named, shown
from anetpy.cli.gtest.sessions import find
from anetpy.cli.gtest.state import Shell, change_groups

command = Commands()


def _list(shell: Shell, listed: list[Player], *, blobs: bool = False) -> None:
    for player in listed:
        notes = ", host" * player.is_host + ", local" * player.is_local + ", quiet" * player.quiet
        notes += "" if player.uid is None else f", uid {player.uid}"
        blob = f", blob {player.blob.decode(errors='replace')!r}" if blobs else ""
        shell.say(f"{named(player)}{notes}{blob}")
    shell.say_count(len(listed), "player")


@command()
def pdeltas(shell: Shell, on: bool) -> None:
    """Also report players who change or go quiet."""
    shell.shows_player_deltas = on


@command()
def players(shell: Shell) -> None:
    """List the session's players."""
    _list(shell, list(shell.session.players.values()))


@command()
def rplayers(shell: Shell, name: Text) -> None:
    """List the players of a session without joining it."""
    names = anetpy.list_players(find(shell, name), config=shell.config)
    for each in names:
        shell.say(each)
    shell.say_count(len(names), "player")


@command()
def xplayers(shell: Shell) -> None:
    """List the session's players, with their blobs."""
    _list(shell, list(shell.session.players.values()), blobs=True)


@command()
def xrplayers(shell: Shell, name: Text) -> None:
    """The same as rplayers: only a session's members see blobs."""
    rplayers(shell, name)


@command()
def newplayer(shell: Shell, name: Text) -> None:
    """Add a player on this machine."""
    player = shell.session.create_player(name)
    shell.expect(lambda: player.id in shell.confirmed, "the host did not answer")
    if not shell.confirmed[player.id]:
        raise Failed(f"the host has no room for {name}", Result.FULL)


@command()
def delplayer(shell: Shell, id: Player) -> None:
    """Remove one of this machine's players."""
    shell.session.remove_player(id)
    shell.expect(lambda: not shell.confirmed.get(id.id), "the host did not answer")


@command()
def setpname(shell: Shell, id: Player, text: Text) -> None:
    """Rename one of this machine's players."""
    id.rename(text)


@command()
def setpblob(shell: Shell, id: Player, text: Text) -> None:
    """Set the blob of one of this machine's players."""
    id.set_blob(text.encode(errors="replace"))


@command()
def groups(shell: Shell) -> None:
    """List the groups."""
    for group in shell.session.groups.values():
        shell.say(f"{group.name} ({group.id}): {len(group.members)} in it")
    shell.say_count(len(shell.session.groups), "group")


def _order(shell: Shell, order: orders.GroupOrder) -> None:
    if shell.session.is_host:
        change_groups(shell.session, order)
    else:
        data, sender = orders.encode(order), shell.speaker()
        shell.session.send(anetpy.HOST, data, channel=orders.CHANNEL, sender=sender)


_IGNORED = "the host did not do it; only a shell changes groups for its guests"


@command()
def newgroup(shell: Shell, name: Text) -> None:
    """Make a group."""
    session, old = shell.session, set(shell.session.groups)
    _order(shell, orders.NewGroup(name))
    shell.expect(
        lambda: any(each.name == name and each.id not in old for each in session.groups.values()),
        _IGNORED,
    )


@command()
def delgroup(shell: Shell, name: Group) -> None:
    """Remove a group."""
    _order(shell, orders.RemoveGroup(name.id))
    shell.expect(lambda: name.id not in shell.session.groups, _IGNORED)


@command()
def gaddplayer(shell: Shell, group: Group, id: Player) -> None:
    """Put a player in a group."""
    _order(shell, orders.SetMember(group.id, id.id, True))
    shell.expect(lambda: id in group, _IGNORED)


@command()
def gdelplayer(shell: Shell, group: Group, id: Player) -> None:
    """Take a player out of a group."""
    _order(shell, orders.SetMember(group.id, id.id, False))
    shell.expect(lambda: id not in group, _IGNORED)


@command()
def gplayers(shell: Shell, group: Group) -> None:
    """List a group's members."""
    _list(shell, group.members)


@command()
def pset(shell: Shell, id: Player, key: Key, text: Text) -> None:
    """Write a player's variable."""
    id.vars[key] = text


@command()
def fpset(shell: Shell, id: Player, key: Key, file: Text) -> None:
    """Write a file's contents to a player's variable."""
    with open(file, "rb") as opened:
        id.vars[key] = opened.read(limits.VARIABLE + 1)


@command()
def pget(shell: Shell, id: Player, key: Key) -> None:
    """Print a player's variable, and put its number, or else its length, in theVar."""
    if not id.is_local:
        shell.until(lambda: key in id.vars or key in id.vars.pending, shell.config.join_timeout)
        shell.expect(lambda: key not in id.vars.pending, f"{key} is still on its way")
    if key not in id.vars:
        raise Failed(f"{named(id)} has no variable {key}", Result.EMPTY)
    value = id.vars[key]
    number = None if isinstance(value, bytes) else number_in(str(value))
    length = len(value if isinstance(value, bytes) else str(value))
    shell.settings["theVar"] = length if number is None else number
    shell.say(f"{named(id)} {key} = {shown(value)}")
