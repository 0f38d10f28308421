"""Why things end or fail: the `Reason` enum and the exception tree."""

from enum import Enum


class Reason(Enum):
    """Why a join was refused, a player left or a session ended. The values travel on the wire."""

    LEFT = 1
    KICKED = 2
    TIMED_OUT = 3
    TOO_SLOW = 4
    PROTOCOL_ERROR = 5
    RESTARTED = 6
    HOST_CLOSED = 7
    CUT_OFF = 8
    SUPERSEDED = 9

    NO_ANSWER = 20
    FULL = 21
    LOCKED = 22
    NOT_ADMITTED = 23
    WRONG_PASSWORD = 24
    WRONG_GAME = 25
    WRONG_VERSION = 26
    WRONG_MESSAGES = 27
    WRONG_HOST = 28
    NOT_HOSTING = 29
    UNKNOWN_ADDRESS = 30
    NOT_LISTED = 31

    DRIVER_FAILED = 40
    BUSY = 41
    NO_DIAL_TONE = 42
    NO_CARRIER = 43
    NO_MODEM = 44
    BAD_INIT_STRING = 45

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Problem(Enum):
    """Why a game server did not do what it was asked. The values travel on the wire."""

    NO_ANSWER = "no answer"
    WRONG_KEY = "wrong key"
    NOT_TRUSTED = "not trusted"
    CLOSED = "closed"
    FAILED = "failed"
    UNSUPPORTED = "unsupported"
    BAD_REQUEST = "bad request"
    BUSY = "busy"
    FULL = "full"
    NOT_FOUND = "not found"
    TAKEN = "taken"
    BAD_LOGIN = "bad login"
    NOT_ACTIVATED = "not activated"
    NOT_LOGGED_IN = "not logged in"
    NOT_PERMITTED = "not permitted"
    TOO_MANY_ATTEMPTS = "too many attempts"
    NOT_AUTHENTIC = "not authentic"

    def __str__(self) -> str:
        return self.value


class AnetError(Exception):
    """The base of every error that anetpy raises."""


class JoinRefused(AnetError):
    """A join failed. `reason` is for the program and `detail` for the person."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else str(self.reason)


class ServerError(AnetError):
    """A call to a game server failed. `problem` is for the program and `detail` for the person."""

    def __init__(self, problem: Problem, detail: str = "") -> None:
        super().__init__(problem, detail)
        self.problem = problem
        self.detail = detail

    def __str__(self) -> str:
        return self.detail or str(self.problem)


class NotJoined(AnetError):
    """The session has not been joined yet, or is over."""


class NotPermitted(AnetError):
    """This machine may not do that: only the host, or the player's own machine, may."""


class SendQueueFull(AnetError):
    """The receiver is too far behind. Nothing was sent; try again after a `poll`."""


class InvalidArgument(AnetError, ValueError):
    """An argument has the wrong type or an impossible value."""


class LimitExceeded(InvalidArgument):
    """A documented limit would be passed. The message names it."""


class MessageTooLarge(LimitExceeded):
    """A message or variable is larger than its kind allows."""


class ReadOnlyValue(AnetError, TypeError):
    """A variable's value was changed in place, which no other machine would see."""


class ConfigError(AnetError):
    """A settings file cannot be read, or a setting is out of range."""


class FreezeError(AnetError):
    """A session could not be frozen, or a file could not be thawed."""


class DriverError(AnetError):
    """A transport could not be opened, or has failed for good."""

    def __init__(self, message: str, reason: Reason = Reason.DRIVER_FAILED) -> None:
        super().__init__(message)
        self.reason = reason
