"""Finding sessions on the LAN, without I/O: browsers ask, and hosts only answer."""

from anetpy.discovery.answering import answer
from anetpy.discovery.info import SessionFound, SessionGone, SessionInfo, SessionUpdated

__all__ = ["SessionFound", "SessionGone", "SessionInfo", "SessionUpdated", "answer"]
