"""The one error that ends a command. What a player's program does wrong only loses it a game."""


class GameNetError(Exception):
    """The message is for the user."""
