"""A table: T2net on an anetpy session. The window, the terminal and headless play all drive one.

To see how a game uses anetpy, read `messages.py`, which is all that is sent, and then `network.py`.
"""

from t2net.table.referee import SPECTATORS
from t2net.table.seat import Entrant, LocalSeat
from t2net.table.table import DEFAULT_ADDRESS, GAME, Client, Table

__all__ = ["DEFAULT_ADDRESS", "GAME", "SPECTATORS", "Client", "Entrant", "LocalSeat", "Table"]
