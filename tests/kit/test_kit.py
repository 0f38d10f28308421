"""The kit's parts, each in a tiny game on the simulator."""

import pytest
from msgspec import Struct

import anetpy
from anetpy import ALL, Delivery, Reason, kit
from anetpy.sim import Network


class Word(Struct):
    text: str


class Story(Struct):
    words: list[str]


class Machine:
    """A game that uses every part: its state is a story, to which anyone can add a word."""

    def __init__(self, session, names=(), **observing):
        self.session = session
        self.observers = kit.Observers(
            session, others=lambda it: self.roster.admit(it), **observing
        )
        self.roster = kit.Roster(session, minimum=2, names=names, observers=self.observers)
        topics = {"end": "all", "pause": "majority"}
        self.votes = kit.Votes(session, topics, voters=lambda: self.roster.players, timeout=10)
        self.replica = kit.Replica(session, Story([]))
        self.events = []

    def poll(self):
        events = self.votes.process(self.observers.process(self.session.poll()))
        for event in self.replica.process(events):
            self.events.append(event)
            match event:
                case anetpy.Message(_, Word(text)):
                    self.replica.state.words.append(text)
                case anetpy.PlayerLeft(player):
                    self.replica.state.words.append(f"-{player.name}")

    def write(self, text):
        self.session.send(ALL, Word(text), delivery=Delivery.LOCKSTEP)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def results(self):
        return [(closed.vote.topic, closed.passed) for closed in self.seen(kit.VoteClosed)]


class Room:
    def __init__(self, *guests, seed=1, loss=0.0, **options):
        self.net = Network(seed, delay=0.05, loss=loss)
        self.common = {"game": "story", "messages": [Word, *kit.MESSAGES]}
        self.host = Machine(self.net.host("Story", player="Ada", **self.common), **options)
        self.machines = [self.host]
        for name in guests:
            self.join(name)

    def join(self, name, data=None, wait=5):
        address = next(each for each in self.machines if each.session.is_host).session.address
        machine = Machine(self.net.join(address, player=name, data=data, **self.common))
        self.machines.append(machine)
        self.run(wait)
        return machine

    def crash(self, machine):
        self.net.machine(machine.session).crash()
        self.machines.remove(machine)

    def run(self, seconds):
        for _ in range(round(seconds * 20)):
            self.net.run(0.05)
            for machine in self.machines:
                machine.poll()


def refusal(machine):
    (lost,) = machine.seen(anetpy.SessionLost)
    assert lost.reason is Reason.NOT_ADMITTED
    return lost.detail


def test_a_roster_waits_for_enough_players_and_for_all_to_be_ready():
    room = Room()
    roster = room.host.roster
    roster.set_ready()
    assert (roster.gathered, roster.complete) == (False, False)
    bo = room.join("Bo")
    assert (roster.gathered, roster.complete) == (True, False)
    assert [player.name for player in bo.roster.ready] == ["Ada"]
    for ready in (True, False):
        bo.roster.set_ready(ready)
        room.run(1)
        assert roster.complete == bo.roster.complete == ready


def test_a_roster_of_names_admits_each_once_and_no_other():
    room = Room("Bo", names=["Ada", "Bo", "Cy"])
    assert room.host.roster.missing == ["Cy"]
    assert refusal(room.join("Bo")) == "Bo is already here"
    assert "not on the list" in refusal(room.join("Di"))
    assert not room.host.roster.gathered
    room.join("Cy")
    assert room.host.roster.gathered


def test_observers_pass_their_own_door_and_are_not_players():
    room = Room("Bo", names=["Ada", "Bo"], limit=1, admit=lambda it: it.name != "Mal" or "not you")
    assert refusal(room.join("Mal", kit.OBSERVER)) == "not you"
    eve = room.join("Eve", kit.OBSERVER)
    assert "no room" in refusal(room.join("Fay", kit.OBSERVER))
    for machine in (*room.machines[:2], eve):
        assert [player.name for player in machine.observers.members] == ["Eve"]
        assert [player.name for player in machine.roster.players] == ["Ada", "Bo"]


def test_a_new_host_inherits_the_observers_and_can_let_one_play():
    room = Room("Bo")
    eve = room.join("Eve", kit.OBSERVER)
    bo = room.machines[1]
    room.crash(room.host)
    room.run(25)
    assert eve.session.me in eve.observers
    bo.observers.remove(bo.session.players[eve.session.me.id])
    room.run(1)
    assert eve.session.me not in eve.observers


@pytest.mark.parametrize(
    ("topic", "answers", "passed"),
    [
        ("end", [True, True], True),
        ("end", [True, False], False),
        ("end", [True], False),
        ("pause", [True], True),
        ("pause", [False, True], True),
        ("pause", [False, False], False),
    ],
)
def test_every_machine_sees_one_result(topic, answers, passed):
    room = Room("Bo", "Cy", loss=0.2)
    ada, bo, cy = room.machines
    eve = room.join("Eve", kit.OBSERVER)
    bo.votes.propose(topic)
    room.run(3)
    for machine, yes in [(eve, not passed), (bo, False), *zip((ada, cy), answers, strict=False)]:
        machine.votes.answer(yes)
    room.run(12)
    assert [machine.results() for machine in room.machines] == [[(topic, passed)]] * 4


def test_of_two_proposals_at_once_one_is_voted_on():
    room = Room("Bo", "Cy")
    room.machines[1].votes.propose("end")
    room.machines[2].votes.propose("pause")
    room.run(1)
    assert len({machine.votes.open.topic for machine in room.machines}) == 1
    assert len(room.host.seen(kit.VoteOpened)) == 1


def test_a_voter_who_leaves_no_longer_counts():
    room = Room("Bo", "Cy")
    ada, bo, cy = room.machines
    ada.votes.propose("end")
    room.run(1)
    bo.votes.answer(True)
    cy.session.close(wait=False)
    room.run(2)
    assert ada.results() == bo.results() == [("end", True)]


def test_a_change_of_host_fails_the_vote_and_the_next_works():
    room = Room("Bo", "Cy")
    ada, bo, cy = room.machines
    bo.votes.propose("end")
    room.run(1)
    room.crash(ada)
    room.run(25)
    cy.votes.propose("end")
    room.run(1)
    bo.votes.answer(True)
    room.run(1)
    assert bo.results() == cy.results() == [("end", False), ("end", True)]


def test_a_guest_cannot_call_a_vote_of_its_own():
    room = Room("Bo")
    bo = room.machines[1].session
    call = kit.votes.VoteCall(1, "end", bo.me.id, (bo.me.id,), "all")
    bo.send(ALL, call, delivery=Delivery.LOCKSTEP)
    room.run(1)
    assert room.host.seen(kit.VoteOpened) == []
    with pytest.raises(anetpy.InvalidArgument, match="topics"):
        room.host.votes.propose("lunch")


@pytest.mark.parametrize("seed", range(10))
def test_a_replica_catches_up_while_the_story_goes_on_and_the_host_goes(seed):
    room = Room("Bo", "Cy", seed=seed, loss=0.2)
    ada, bo, _ = room.machines
    late = room.join("Di", wait=0)
    while not late.seen(anetpy.Joined):
        bo.write("early")
        room.run(0.05)
    for tick in range(20):
        bo.write(str(tick))
        if tick == seed // 2:
            room.crash(ada) if seed % 2 else ada.session.close(wait=False)
        room.run(0.05)
    room.run(45)
    if late.seen(anetpy.SessionLost):  # The host crashed before it told anyone of the joiner.
        assert seed % 2
        return
    assert late.replica.state == bo.replica.state
    assert "-Ada" in late.replica.state.words
    assert len(late.seen(kit.CaughtUp)) == 1


def test_a_joiner_that_would_be_host_without_the_state_leaves():
    room = Room()
    late = room.join("Bo", wait=0)
    late.session.wait_joined()
    room.crash(room.host)
    room.run(25)
    assert [lost.detail for lost in late.seen(anetpy.SessionLost)] == [
        "the host left before sending the game"
    ]
    assert not late.session.is_open
