"""Commands that choose a game server, and use its lobbies."""

import anetpy
from anetpy.cli.gtest import values
from anetpy.cli.gtest.language import Commands, Failed, Result, Text
from anetpy.cli.gtest.state import Shell
from anetpy.cli.output import milliseconds

command = Commands()

_SURVEY_SECONDS = 1.0


def _survey(shell: Shell) -> anetpy.Survey:
    given = [shell.server.address if shell.server else None, shell.options.server]
    return anetpy.survey_servers(list(filter(None, given)), config=shell.config)


def _described(info: anetpy.ServerInfo) -> str:
    if info.rtt is None:
        return f"{info.name}: no answer, {info.address}"
    path = f"{milliseconds(info.rtt)}, {info.loss:.0%} loss"
    return f"{info.name}: {info.users} users, {info.games} games, {path}, {info.address}"


@command()
def gameservers(shell: Shell, type: str | None = None) -> None:
    """List the servers in bootserv.txt, and those that they have told of."""
    with _survey(shell) as survey:
        shell.servers = survey.poll(_SURVEY_SECONDS)
    for info in shell.servers:
        shell.say(_described(info))
    shell.say_count(len(shell.servers), "server")


@command("setGameServer")
def set_game_server(shell: Shell, name: str, type: str | None = None) -> None:
    """Use a server, given its address or a listed name. 0 means none."""
    shell.disconnect()
    if type is not None:
        shell.choose_game(type)
    if name == "0":
        return
    server = anetpy.connect(values.by_name(shell.servers, name) or name, config=shell.config)
    try:
        server.wait_connected()
    except BaseException:
        server.close(wait=False)
        raise
    shell.server = server
    shell.result(server.upload_crashes(crash_reports()))


def crash_reports() -> anetpy.CrashReports:
    """Return what the `crash` command has left."""
    return anetpy.CrashReports("gtest")


@command()
def gdeltas(shell: Shell, on: bool) -> None:
    """Report servers as they answer, fall silent, and change their counts."""
    shell.stop_survey()
    if not on:
        return
    shell.survey = survey = _survey(shell)
    told: dict[str, object] = {}

    def report() -> None:
        for info in survey.poll():
            news = (info.rtt is None, info.users, info.games)
            if told.get(info.address, (True, 0, 0)) != news:
                told[info.address] = news
                shell.say(f"server {_described(info)}")

    shell.chores["gdeltas"] = report


@command()
def lobby(shell: Shell, name: Text | None = None) -> None:
    """List the server's lobbies, or enter one."""
    server = shell.connection
    lobbies = shell.result(server.lobbies(shell.game))
    if name is None:
        for each in lobbies:
            shell.say(f"{each.name}: {each.member_count}/{each.max_members} members")
        shell.say_count(len(lobbies), "room")
    elif chosen := values.by_name(lobbies, name):
        shell.result(server.enter_lobby(chosen, "gtest"))
    else:
        raise Failed(f"the server has no such lobby for game {shell.game}", Result.EMPTY)
