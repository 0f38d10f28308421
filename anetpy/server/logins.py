"""Who is logged in on this server, kept true to the database.

A password can be changed, or an account banned, on another server or by the operator, so every
login is looked up again each few seconds. One that a client brings while the database is down or
stuck is in doubt until then: the client is served as a stranger, and keeps its token.
"""

from concurrent.futures import Future
from contextlib import suppress

from msgspec import Struct

from anetpy.errors import Problem, ServerError
from anetpy.lobby.accounts import LoggedIn, LogOut
from anetpy.lobby.messages import Account, LoginChanged
from anetpy.server.clients import Client
from anetpy.server.credentials import Tokens
from anetpy.server.hub import Hub
from anetpy.server.store import accounts
from anetpy.server.store.accounts import Holder
from anetpy.server.workers import Workers

_REVIEW_SECONDS = 5.0
_REVIEWED_AT_ONCE = 200
_PATIENCE_SECONDS = 4.0  # A client waits ten for its greeting.


class _Login(Struct):
    uid: int
    token: bytes


class Logins:
    """Sets `Client.account`."""

    def __init__(self, hub: Hub, workers: Workers, tokens: Tokens) -> None:
        self._hub, self._query, self._tokens = hub, workers.query, tokens
        self._logins: dict[Client, _Login] = {}
        self._is_reviewing = False
        hub.resume_login = self._resume
        hub.handle(LogOut, self._log_out)
        hub.on_gone.append(lambda client, _: self._forget(client))
        hub.every(_REVIEW_SECONDS, lambda: hub.spawn(self._review()))

    def admit(self, client: Client, holder: Holder) -> LoggedIn:
        """Log in a client that has given the password."""
        token, account = self._tokens.issue(holder), Account(holder.uid, holder.name)
        self._hub.counters["logins"] += 1
        if client.is_connected:
            self._logins[client], client.account = _Login(holder.uid, token), account
        return LoggedIn(token, account)

    def end_others(self, client: Client, uid: int) -> None:
        """Log out everyone else who has an account."""
        for other, login in list(self._logins.items()):
            if login.uid == uid and other is not client:
                self._change(other, None)

    def _log_out(self, client: Client, _: LogOut) -> None:
        client.log_outs += 1
        self._forget(client)

    def _forget(self, client: Client) -> None:
        self._logins.pop(client, None)
        client.account = None

    async def _resume(self, client: Client, token: bytes) -> None:
        if (uid := self._tokens.claimed_uid(token)) is None:
            return
        login = self._logins[client] = _Login(uid, token)
        over: Future[None] = Future()

        def stop_waiting(*_outcome: object) -> None:
            if not over.done():
                over.set_result(None)

        self._hub.later(_PATIENCE_SECONDS, stop_waiting)
        self._hub.services.run(self._review_some([(client, login)]), stop_waiting)
        await self._hub.wait(over)
        if self._logins.get(client) is login and client.account is None:
            raise ServerError(Problem.BUSY, "the login cannot be checked for now")

    async def _review(self) -> None:
        if self._is_reviewing:
            return
        self._is_reviewing, logins = True, list(self._logins.items())
        try:
            with suppress(ServerError):  # The database is down, so nothing can have changed.
                for start in range(0, len(logins), _REVIEWED_AT_ONCE):
                    await self._review_some(logins[start : start + _REVIEWED_AT_ONCE])
        finally:
            self._is_reviewing = False

    async def _review_some(self, logins: list[tuple[Client, _Login]]) -> None:
        holders = await self._query(accounts.holders, [login.uid for _, login in logins])
        for client, login in logins:
            if self._logins.get(client) is login:
                account = self._account(login, holders)
                if account is None or account != client.account:
                    self._change(client, account)

    def _account(self, login: _Login, holders: dict[int, Holder]) -> Account | None:
        holder = holders.get(login.uid)
        is_good = holder and self._tokens.is_genuine(login.token, holder)
        return Account(holder.uid, holder.name) if holder and is_good else None

    def _change(self, client: Client, account: Account | None) -> None:
        client.account = account
        if account is None:
            self._forget(client)
        client.push(LoginChanged(account))
