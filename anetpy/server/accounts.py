"""Creating, activating and logging in to accounts.

Every guess at a password or a code is paid for in advance, from an allowance of the address and one
of the account, and a right guess is refunded. The address from which an account last logged in has
an allowance to itself, so strangers cannot lock the owner out. Names are public, as leaderboards
show them, so an unknown one is refused without the cost of a hash. Hashing is the scarce thing,
and goes first to the addresses with the fewest guesses to their name.
"""

import hmac
import logging
import unicodedata
from collections.abc import Awaitable, Callable, Hashable
from functools import partial

from msgspec import Struct, structs

from anetpy import limits
from anetpy.errors import Problem, ServerError
from anetpy.lobby.accounts import (
    Activate,
    ChangePassword,
    CreateAccount,
    LoggedIn,
    LogIn,
    NewAccount,
    RequestCode,
)
from anetpy.server import credentials, mail
from anetpy.server.clients import Client
from anetpy.server.hub import Hub
from anetpy.server.logins import Logins
from anetpy.server.quotas import Buckets
from anetpy.server.store import accounts
from anetpy.server.store.accounts import StoredAccount
from anetpy.server.workers import Workers, storable

_log = logging.getLogger("anetpy.server")

_CODE_DIGITS = 8
_HOUR = 3600


class Policy(Struct, frozen=True, kw_only=True):
    """What an operator may set about accounts."""

    activation: bool = False
    """Whether a new account needs a code, or the operator's word. `smtp` implies it."""
    smtp: str = ""
    mail_from: str = ""
    guesses_per_minute: int = 20
    """From one address, or at one account."""
    accounts_per_hour: int = 30
    """From one address."""

    def __post_init__(self) -> None:
        self.mailer()

    def mailer(self) -> mail.Mailer | None:
        """Return what sends codes, if anything does, or raise `ConfigError`."""
        return mail.Mailer(self.smtp, self.mail_from) if self.smtp else None


class Staff(Struct):
    """The workers that accounts need."""

    store: Workers
    hashing: Workers
    post: Workers
    hash_kib: int


class Accounts:
    """The service."""

    def __init__(self, hub: Hub, staff: Staff, secret: bytes, policy: Policy) -> None:
        self._hub, self._staff, self._query = hub, staff, staff.store.query
        self._tokens = credentials.Tokens(secret)
        self._logins = Logins(hub, staff.store, self._tokens)
        self._mailer = policy.mailer()
        self._needs_activation = policy.activation or bool(policy.smtp)
        self._guesses = Buckets(policy.guesses_per_minute / 60, policy.guesses_per_minute)
        self._creations = Buckets(policy.accounts_per_hour / _HOUR, policy.accounts_per_hour)
        self._suspicion = Buckets(10 / _HOUR, 100)
        self._letters = Buckets(3 / _HOUR, 3)
        hub.handle(CreateAccount, self._create)
        hub.handle(Activate, self._activate)
        hub.handle(RequestCode, self._request_code)
        hub.handle(LogIn, self._log_in)
        hub.handle(ChangePassword, self._change_password)

    # New accounts.

    async def _create(self, client: Client, asked: CreateAccount) -> NewAccount:
        name, email = _tidy_name(asked.name), asked.email.strip()
        credentials.check_strength(asked.password)
        if (email or self._mailer) and not mail.is_address(email):
            raise ServerError(Problem.BAD_REQUEST, "give a mail address like ada@example.org")
        self._spend(self._creations, client.ip)
        new = StoredAccount(
            name=name,
            password_hash=await self._hash(asked.password, self._suspect(client)),
            email=email,
            code=f"{int.from_bytes(self._hub.platform.entropy(16))}"[-_CODE_DIGITS:],
            is_active=not self._needs_activation,
            nonce=asked.nonce,
            last_origin=self._tokens.disguise(client.ip),
        )
        account = await self._query(accounts.add, new)
        if account.nonce != asked.nonce:
            raise ServerError(Problem.TAKEN, f"the name {name} is taken")
        if self._mailer and not account.is_active:
            # The account stands even if the mail fails: its owner can ask for the code again.
            self._hub.spawn(self._mail_quietly(account))
        return NewAccount(account.uid, account.name, account.is_active)

    async def _activate(self, client: Client, asked: Activate) -> None:
        code = "".join(filter(str.isalnum, asked.code)).encode()

        async def is_right(account: StoredAccount, _rank: int) -> bool:
            return hmac.compare_digest(code, account.code.encode())

        account = await self._guess(client, asked.name, "code", is_right)
        await self._query(accounts.change, account.uid, is_active=True)

    async def _request_code(self, client: Client, asked: RequestCode) -> None:
        account = await self._authenticate(client, asked.name, asked.password)
        if account.is_active:
            raise ServerError(Problem.BAD_REQUEST, "the account is active already")
        await self._mail(account)

    async def _mail(self, account: StoredAccount) -> None:
        if not (self._mailer and account.email):
            raise ServerError(Problem.UNSUPPORTED, "ask the server's operator for the code")
        self._spend(self._letters, account.email.lower())
        send = partial(self._mailer.send_code, account.email, account.code, self._hub.settings.name)
        try:
            await self._staff.post.do(send)
        except OSError as error:
            _log.error("the code of account %d could not be mailed: %r", account.uid, error)
            raise ServerError(Problem.FAILED, "the server could not send the mail") from None

    async def _mail_quietly(self, account: StoredAccount) -> None:
        try:
            await self._mail(account)
        except ServerError:
            self._hub.counters["mail_failed"] += 1

    # Logging in.

    async def _log_in(self, client: Client, asked: LogIn) -> LoggedIn:
        log_outs = client.log_outs
        account = await self._authenticate(client, asked.name, asked.password)
        _check_standing(account)
        if account.last_origin != (origin := self._tokens.disguise(client.ip)):
            await self._query(accounts.change, account.uid, last_origin=origin)
        return self._admit(client, account, log_outs)

    async def _change_password(self, client: Client, asked: ChangePassword) -> LoggedIn:
        log_outs = client.log_outs
        credentials.check_strength(asked.new)
        try:
            account = await self._authenticate(client, asked.name, asked.old)
        except ServerError as error:
            if error.problem is not Problem.BAD_LOGIN:
                raise
            # The change may have been made already, and its answer lost.
            account = await self._authenticate(client, asked.name, asked.new)
            _check_standing(account)
            return self._admit(client, account, log_outs)
        _check_standing(account)
        password_hash = await self._hash(asked.new, rank=0)
        await self._query(accounts.change, account.uid, password_hash=password_hash)
        self._logins.end_others(client, account.uid)
        return self._admit(client, structs.replace(account, password_hash=password_hash), log_outs)

    def _admit(self, client: Client, account: StoredAccount, log_outs: int) -> LoggedIn:
        if client.log_outs != log_outs:
            raise ServerError(Problem.CLOSED, "logged out meanwhile")
        return self._logins.admit(client, account)

    # Guesses.

    async def _authenticate(self, client: Client, name: str, password: str) -> StoredAccount:
        async def is_right(account: StoredAccount, rank: int) -> bool:
            check = partial(credentials.is_password, password, account.password_hash)
            return await self._staff.hashing.do(check, rank=rank)

        return await self._guess(client, name, "password", is_right)

    async def _guess(
        self,
        client: Client,
        name: str,
        what: str,
        is_right: Callable[[StoredAccount, int], Awaitable[bool]],
    ) -> StoredAccount:
        self._spend(self._guesses, client.ip)
        rank = self._suspect(client)
        if account := await self._query(accounts.named, storable(name)):
            is_familiar = account.last_origin == self._tokens.disguise(client.ip)
            self._spend(self._guesses, target := (account.uid, is_familiar))
            if await is_right(account, rank - is_familiar):
                for payer in (client.ip, target):
                    self._guesses.take(payer, self._hub.now, cost=-1)
                self._suspicion.take(client.ip, self._hub.now, cost=-1)
                return account
        self._hub.counters["bad_logins"] += 1
        raise ServerError(Problem.BAD_LOGIN, f"the name or the {what} is wrong")

    def _spend(self, allowances: Buckets, payer: Hashable) -> None:
        if not allowances.take(payer, self._hub.now):
            self._hub.counters["rate_limited"] += 1
            raise ServerError(Problem.TOO_MANY_ATTEMPTS, "too many attempts; try again later")

    def _suspect(self, client: Client) -> int:
        """Count an attempt against an address, for hours, and return how many stand against it."""
        record = self._suspicion.of(client.ip, self._hub.now)
        record.take(self._hub.now)
        return round(record.spent)

    async def _hash(self, password: str, rank: int) -> str:
        salt, kib = self._hub.platform.entropy(16), self._staff.hash_kib
        work = partial(credentials.hash_password, password, salt, kib)
        return await self._staff.hashing.do(work, rank=rank)


def _tidy_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not name.isprintable() or not any(map(str.isalnum, name)) or len(name) > limits.NAME:
        raise ServerError(Problem.BAD_REQUEST, "a name needs a letter or digit, and must print")
    return name


def _check_standing(account: StoredAccount) -> None:
    if account.is_banned:
        raise ServerError(Problem.NOT_PERMITTED, "the account is banned")
    if not account.is_active:
        raise ServerError(Problem.NOT_ACTIVATED, "the account needs its activation code")
