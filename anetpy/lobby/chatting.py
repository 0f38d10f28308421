"""A client's place in one of a server's permanent lobbies, which it takes again on each link."""

from functools import partial
from typing import TYPE_CHECKING

from anetpy.events import ServerEvent
from anetpy.lobby.messages import Came, EnterLobby, LeaveLobby, LobbyMember, Said, Went

if TYPE_CHECKING:
    from anetpy.lobby.calls import Call, Caller

_MOST_MEMBERS = 10_000


class LobbyEntered(ServerEvent, frozen=True):
    """Someone is in the lobby. On entering, this comes for everyone there, oneself last."""

    member: LobbyMember


class LobbyLeft(ServerEvent, frozen=True):
    """Someone is out of the lobby. On leaving, this comes for everyone."""

    member: LobbyMember


class LobbyChat(ServerEvent, frozen=True):
    """A member has said something, perhaps oneself. The text is whatever they typed."""

    member: LobbyMember
    text: str


class Chat:
    """The members of the lobby that this client is in."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._entered: EnterLobby | None = None
        self.members: dict[int, LobbyMember] = {}
        caller.on_push(Came, lambda came: self._add(came.member))
        caller.on_push(Went, lambda went: self._remove(went.id))
        caller.on_push(Said, self._hear)
        caller.on_connected.append(self._return)

    def enter(self, request: EnterLobby) -> Call[LobbyMember]:
        """Enter a lobby, in place of any other. The answer is oneself."""
        return self._caller.ask(request).then(partial(self._arrive, request))

    def leave(self) -> Call[None]:
        """Be in no lobby."""
        self._entered = None
        return self._caller.ask(LeaveLobby()).then(lambda _: self._depart())

    def _arrive(self, request: EnterLobby, members: list[LobbyMember]) -> LobbyMember:
        self._entered = request
        self._become(members)
        return members[-1]

    def _depart(self) -> None:
        self._entered = None
        self._become([])

    def _return(self) -> None:
        if self._entered:
            self._caller.chore(self._entered, self._take_return)

    def _take_return(self, call: Call[list[LobbyMember]]) -> None:
        if call.error:
            self._depart()
        else:
            self._become(call.result())

    def _become(self, members: list[LobbyMember]) -> None:
        staying = set(members)
        for member in [member for member in self.members.values() if member not in staying]:
            self._remove(member.id)
        for member in members:
            self._add(member)

    def _add(self, member: LobbyMember) -> None:
        if member.id not in self.members and len(self.members) < _MOST_MEMBERS:
            self.members[member.id] = member
            self._caller.report(LobbyEntered(member))

    def _remove(self, id: int) -> None:
        if member := self.members.pop(id, None):
            self._caller.report(LobbyLeft(member))

    def _hear(self, said: Said) -> None:
        if member := self.members.get(said.id):
            self._caller.report(LobbyChat(member, said.text))
