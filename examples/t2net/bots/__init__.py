"""Programs that play T2net: the interface for writing one, and the means to find and run one."""

from t2net.bots.catalog import BotEntry, BotScan, list_bots, open_bot
from t2net.bots.interface import (
    Action,
    Bot,
    BotError,
    BotInfo,
    Heard,
    PlaySpecial,
    Result,
    Say,
    Seen,
    Setup,
    View,
)
from t2net.bots.runner import DirectRunner, Runner
from t2net.rules import Discard, Move, Special

__all__ = [
    "Action",
    "Bot",
    "BotEntry",
    "BotError",
    "BotInfo",
    "BotScan",
    "DirectRunner",
    "Discard",
    "Heard",
    "Move",
    "PlaySpecial",
    "Result",
    "Runner",
    "Say",
    "Seen",
    "Setup",
    "Special",
    "View",
    "list_bots",
    "open_bot",
]
