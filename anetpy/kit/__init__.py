"""Parts that many games need, built on the public API alone.

A part that follows events has a `process` method: hand it what `poll` returned, and loop over what
it gives back. Parts that send messages need `MESSAGES` among the session's message types.
"""

from anetpy.kit import replica, votes
from anetpy.kit.observers import OBSERVER, Observers
from anetpy.kit.replica import CaughtUp, Replica
from anetpy.kit.requests import Answered, Reply, Request, Requests, Unanswered
from anetpy.kit.roster import Roster
from anetpy.kit.ticker import Ticker
from anetpy.kit.votes import Vote, VoteClosed, VoteOpened, Votes

MESSAGES = (*replica.MESSAGES, *votes.MESSAGES)

__all__ = [
    "MESSAGES",
    "OBSERVER",
    "Answered",
    "CaughtUp",
    "Observers",
    "Replica",
    "Reply",
    "Request",
    "Requests",
    "Roster",
    "Ticker",
    "Unanswered",
    "Vote",
    "VoteClosed",
    "VoteOpened",
    "Votes",
]
