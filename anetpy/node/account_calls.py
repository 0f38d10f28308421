"""The calls to a game server that concern players: their accounts and their scores."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, get_args

from anetpy import limits
from anetpy.errors import InvalidArgument, NotPermitted, Problem, ServerError
from anetpy.lobby import accounts, scores
from anetpy.lobby.accounts import NewAccount
from anetpy.lobby.calls import Call
from anetpy.lobby.messages import LARGEST_PAGE, Account
from anetpy.lobby.scores import AnyScore, Order, Standing
from anetpy.session import checks
from anetpy.session.handles import Player

if TYPE_CHECKING:
    from anetpy.lobby.envelope import Request
    from anetpy.node.node import Node
    from anetpy.node.uplink import Uplink


class Calls(ABC):
    """What the parts of `ServerCalls` have in common."""

    _node: Node
    _uplink: Uplink

    @abstractmethod
    def call[Result](self, request: Request[Result]) -> Call[Result]:
        """Make any request that the server has a service for."""


class AccountCalls(Calls):
    """Part of `ServerCalls`."""

    def create_account(self, name: str, password: str, email: str = "") -> Call[NewAccount]:
        """Make an account, without logging in. A server that mails codes needs `email`."""
        email = checks.text(email, "a mail address", accounts.LONGEST_EMAIL)
        nonce = self._node.platform.entropy(16)
        return self.call(accounts.CreateAccount(nonce, _name(name), _password(password), email))

    def activate(self, name: str, code: str) -> Call[None]:
        """Activate an account with the code that was mailed, or that the operator gave."""
        return self.call(accounts.Activate(_name(name), checks.text(code, "a code")))

    def request_code(self, name: str, password: str) -> Call[None]:
        """Have an account's activation code mailed again."""
        return self.call(accounts.RequestCode(_name(name), _password(password)))

    def log_in(self, name: str, password: str) -> Call[Account]:
        """Log in, here and in every session that is then opened with this as its `server`."""
        with self._node.lock:
            return self.call(accounts.LogIn(_name(name), _password(password))).then(self._keep)

    def log_out(self) -> Call[None]:
        """Forget the login. Sessions that have inherited it keep it."""
        with self._node.lock:
            caller, error = self._uplink.caller, ServerError(Problem.CLOSED, "logged out meanwhile")
            caller.cancel((accounts.LogIn, accounts.ChangePassword), error)
            caller.log_out()
            return self.call(accounts.LogOut())

    def change_password(self, old: str, new: str) -> Call[Account]:
        """Change the password of whoever is logged in, which ends the account's other logins."""
        with self._node.lock:
            if (login := self._uplink.caller.login) is None:
                return self._refusal(Problem.NOT_LOGGED_IN, "log in first")
            request = accounts.ChangePassword(login.account.name, _password(old), _password(new))
            return self.call(request).then(self._keep)

    def _keep(self, answer: accounts.LoggedIn) -> Account:
        self._uplink.caller.log_in(answer.token, answer.account)
        return answer.account

    def _refusal[Result](self, problem: Problem, detail: str) -> Call[Result]:
        call: Call[Result] = Call(self._uplink)
        call.settle(error=ServerError(problem, detail))
        return call

    # Scores.

    def report_scores(self, results: Mapping[Player, AnyScore], *, round: int | str) -> Call[None]:
        """Record one round of this session, as its host, if every player is logged in.

        `round` is any name that the session has not used. A round counts once, however often it is
        reported and by however many hosts. Players who have left may be included.
        """
        core = self._node.core
        with self._node.lock:
            if not (core.is_joined and core.is_host):
                raise NotPermitted("only a session's host reports scores, through `session.server`")
            if not isinstance(results, Mapping) or not all(isinstance(p, Player) for p in results):
                raise InvalidArgument("scores are a mapping from each `Player` to its score")
            marks = {player: scores.marks(score) for player, score in results.items()}
            everyone = [*marks, *(p for p in core.roster.players.values() if p not in marks)]
            if stranger := next((player for player in everyone if player.uid is None), None):
                detail = f"no scores are recorded, because {stranger.name} is not logged in"
                return self._refusal(Problem.NOT_LOGGED_IN, detail)
            entrants = [scores.Entrant(each._voucher, marks.get(each, {})) for each in everyone]
            name = checks.text(str(round), "a round's name")
            return self.call(scores.ReportScores(core.roster.charter.id, name, entrants))

    def leaderboard(
        self, game: str, *, by: Order = "points", score_id: int = 0, after: int = 0, limit: int = 20
    ) -> Call[list[Standing]]:
        """Ask for a game's best players, skipping the first `after`. It needs no login."""
        if by not in get_args(Order):
            raise InvalidArgument(f"a leaderboard is by {', '.join(get_args(Order))}; not {by!r}")
        request = scores.GetLeaderboard(
            checks.text(game, "a game's name"),
            checks.number(score_id, "a score id", 0, scores.LAST_SCORE_ID),
            by,
            checks.number(after, "after", 0, scores.MOST_POINTS),
            checks.number(limit, "limit", 1, LARGEST_PAGE),
        )
        return self.call(request)


def _name(name: str) -> str:
    return checks.text(name, "an account's name")


def _password(password: str) -> str:
    return checks.text(password, "a password", limits.DETAIL)
