"""The requests of accounts. Passwords travel only inside a link to a server with a pinned key."""

from typing import Annotated

from msgspec import Meta

from anetpy.lobby.envelope import Packed, Request, Value
from anetpy.lobby.messages import Account, Token
from anetpy.session.protocol import Count, Name, Text

SHORTEST_PASSWORD = 8
LONGEST_EMAIL = 254

type Nonce = Annotated[bytes, Meta(min_length=16, max_length=16)]
"""Tells a request that was sent again from a new one."""


class NewAccount(Value, frozen=True):
    """An account that has been created. It can log in once it is active."""

    uid: Count
    name: Name
    is_active: bool


class LoggedIn(Packed):
    token: Token
    account: Account


class CreateAccount(Request[NewAccount]):
    nonce: Nonce
    name: Name
    password: Text
    email: Annotated[str, Meta(max_length=LONGEST_EMAIL)]


class Activate(Request[None]):
    name: Name
    code: Name


class RequestCode(Request[None]):
    name: Name
    password: Text


class LogIn(Request[LoggedIn]):
    name: Name
    password: Text


class LogOut(Request[None]):
    pass


class ChangePassword(Request[LoggedIn]):
    name: Name
    old: Text
    new: Text
