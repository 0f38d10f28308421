"""Commands that choose a game and launch it."""

from anetpy import launch
from anetpy.cli.gtest.language import Commands, Failed, Result, Text
from anetpy.cli.gtest.state import Shell

command = Commands()


@command()
def enumapp(shell: Shell) -> None:
    """List the games that can be launched."""
    for listed in launch.games():
        game = listed.game
        shell.say(f"{game.name}: type {game.session_type}, {game.path}" if game else listed.problem)


@command()
def pickapp(shell: Shell, name: Text) -> None:
    """Choose a game, to host or join its sessions and then launch it."""
    app = launch.find(name)
    shell.choose_game(app.session_type, app)
    shell.say(f"picked {app.name}")


@command()
def launchapp(shell: Shell) -> None:
    """Start the chosen game with this session, and wait for it to end."""
    if (app := shell.app) is None or shell.session.info.game != app.session_type:
        raise Failed("use pickapp first, and then host or join", Result.EMPTY)
    try:
        outcome = launch.run(app, shell.session, config=shell.config)
    except launch.LaunchError as error:
        shell.current = error.session or shell.current
        raise
    shell.current = None
    if outcome.session:
        shell.enter(outcome.session)
    if outcome.status:
        raise Failed(f"{app.name} ended with status {outcome.status}")
