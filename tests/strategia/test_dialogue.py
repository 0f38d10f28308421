"""Every exchange between kernel, players and debugger, on a simulated network that loses 20%."""

import pytest

from anetpy import HOST, JoinRefused, Reason, kit
from anetpy.sim import Network
from strategia import protocol as p
from strategia.debugger import Debugger, describe
from strategia.kernel import Kernel, Terms
from strategia.player import Seat
from strategia.rules import Building, Forbidden, Jobs, Land, Terrain

A1, B1 = (0, 0), (1, 0)
SHARED = {"game": p.GAME, "messages": p.MESSAGES}


class Listener(Seat):
    """A seat that keeps what it hears, but for the status reports that it asks for by itself."""

    def __init__(self, session, others):
        super().__init__(session, others)
        self.news = []

    def listen(self):
        heard = (getattr(news, "reply", news) for news in self.poll())
        self.news += [each for each in heard if not isinstance(each, p.StatusAck | p.NewTurn)]

    def heard(self):
        kinds, self.news = [type(each) for each in self.news], []
        return kinds


class Hall:
    def __init__(self, *names, turn_seconds=1000, **terms):
        self.net = Network(1, loss=0.2, delay=0.02)
        session = self.net.host("Strategia", guest_messages=False, **SHARED)
        self.kernel = Kernel(session, Terms(turn_seconds=turn_seconds, seed=1, **terms))
        self.seats, self.debugger, self.traces = [], None, []
        for name in names:
            self.open(name, *names)
        for seat in self.seats:
            assert seat.heard() == [p.OpenAck]

    def connect(self, name, **options):
        session = self.net.join(self.kernel.session.address, player=name, **SHARED, **options)
        session.wait_joined(60)
        return session

    def open(self, name, *others):
        self.seats.append(Listener(self.connect(name), list(others)))
        self.run()
        return self.seats[-1]

    def attach_debugger(self):
        self.debugger = Debugger(self.connect("Debugger", data=kit.OBSERVER))
        self.run()

    def say(self, seat, message):
        seat.say(message)
        self.run()

    def answer(self, seat, yes):
        self.say(seat, p.Ballot(seat.vote, yes))

    def heard(self):
        return [seat.heard() for seat in self.seats]

    def run(self, seconds=3):
        for _ in range(seconds * 10):
            self.net.run(0.1)
            self.kernel.poll()
            for seat in self.seats:
                seat.listen()
            self.traces += self.debugger.poll() if self.debugger else []


@pytest.fixture
def hall():
    return Hall("Ada", "Ben", "Cal", debug=True)


# Opening.


def test_the_game_opens_when_all_whom_the_first_player_named_have_come():
    hall = Hall()
    hall.open("Ada", "Ben", "Cal")
    hall.open("Cal", "Ada")
    hall.run(60)
    assert (hall.heard(), hall.kernel.roster.missing) == ([[], []], ["Ben"])
    hall.open("Ben", "Ada")
    assert [seat.news[0].names for seat in hall.seats] == [["Ada", "Ben", "Cal"]] * 3
    assert [seat.report.seat for seat in hall.seats] == [0, 2, 1]


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        (["Eve", "Ada"], "others are waiting for a game without Eve"),
        (["Ada", "Ben"], "Ada is already here"),
        (["Ben"], "name from 1 to 3 others to play with"),
        (["Ben", *"WXYZ"], "name from 1 to 3 others to play with"),
    ],
)
def test_an_opening_is_refused(names, reason):
    hall = Hall()
    hall.open("Ada", "Ben")
    refused = hall.open(*names)
    assert (refused.heard(), refused.trouble) == ([p.NoOpenAck], reason)
    assert hall.open("Ben", "Ada").heard() == [p.OpenAck]


def test_an_opening_is_refused_during_a_game_and_so_is_all_else(hall):
    late = hall.open("Ada", "Ben")
    assert late.trouble == "a game is in progress"
    hall.say(late, p.Status())
    hall.say(late, p.End())
    assert hall.heard() == [[], [], [], [p.NoOpenAck, p.NoStatusAck, p.NoEndAck]]


def test_a_list_is_forgotten_when_its_last_player_leaves():
    hall = Hall()
    hall.open("Ada", "Ben").session.close()
    hall.open("Eve", "Fay")
    assert hall.open("Fay", "Eve").heard() == [p.OpenAck]


# Playing.


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (p.Field((6, 6)), p.NoFieldAck),
        (p.Move(A1, B1, 1), p.MoveAck),
        (p.Move(A1, B1, 99), p.NoMoveAck),
        (p.Work(Jobs(6, 0, 0)), p.WorkAck),
        (p.Work(Jobs(7, 0, 0)), p.NoWorkAck),
        (p.Build(B1, Building.TOWER), p.BuildAck),
        (p.Build(A1, Building.TOWER), p.NoBuildAck),
    ],
)
def test_an_order_is_acknowledged_or_refused(hall, question, answer):
    hall.kernel.board.lands[B1].owner = 0
    hall.say(hall.seats[0], question)
    assert hall.heard() == [[answer], [], []]
    assert hall.seats[0].report.realm.orders == (3 if issubclass(answer, p.Refusal) else 2)


def test_status_and_field_tell_how_things_stand(hall):
    ada, board = hall.seats[0], hall.kernel.board
    board.realms[0].gold, board.lands[B1] = 77, Land(Terrain.HILLS, 1, Building.MINE, 5)
    hall.say(ada, p.Status())
    hall.say(ada, p.Field(B1))
    assert (ada.report.realm.gold, ada.report.lands[B1].army) == (77, None)
    assert [answer.land for answer in ada.news] == [board.lands[B1]]


def test_a_question_to_a_silent_kernel_times_out(hall):
    ada = hall.seats[0]
    ada.say(p.Status())
    hall.net.run(11)
    assert [news.reason for news in ada.poll()] == [Reason.NO_ANSWER]


# Ending.


def test_a_game_ends_if_all_agree(hall):
    ada, ben, cal = hall.seats
    hall.say(ada, p.End())
    hall.answer(ben, True)
    assert hall.heard() == [[p.EndAsk]] * 3
    hall.answer(cal, True)
    assert hall.heard() == [[p.QuitNow, p.EndAck], [p.QuitNow], [p.QuitNow]]
    assert ada.result == cal.result == hall.kernel.result
    assert ada.result.ending == "agreed"


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_game_goes_on_if_one_does_not(hall, is_silent):
    ada, ben, cal = hall.seats
    hall.say(ada, p.End())
    hall.answer(ben, True)
    hall.say(ben, p.Pause())
    hall.run(30) if is_silent else hall.answer(cal, False)
    assert hall.heard() == [[p.EndAsk, p.NoEndAck], [p.EndAsk, p.NoPauseAck], [p.EndAsk]]
    assert (hall.kernel.result, hall.kernel.paused) == (None, None)


def test_a_late_yes_does_not_count_in_the_next_vote(hall):
    ada, ben, cal = hall.seats
    hall.say(ada, p.Pause())
    late = p.Ballot(cal.vote, True)
    hall.answer(ben, False)
    hall.say(ada, p.End())
    hall.answer(ben, True)
    hall.say(cal, late)
    assert not hall.kernel.result


def test_the_kernel_can_end_a_game(hall):
    hall.kernel.stop()
    hall.run()
    assert hall.heard() == [[p.QuitNow]] * 3
    assert {seat.result.ending for seat in hall.seats} == {"stopped"}


def test_those_who_quit_are_defeated_until_nobody_is_left(hall):
    ada, ben, cal = hall.seats
    hall.say(ada, p.Quit())
    assert [notice.name for notice in ben.news] == ["Ada"]
    assert hall.heard() == [[], [p.Quitted], [p.Quitted]]
    hall.say(ben, p.Work(Jobs(1, 1, 1)))
    hall.net.machine(cal.session).crash()
    hall.seats.remove(cal)
    hall.run(20)
    assert ben.heard() == [p.WorkAck, p.Quitted]
    assert not hall.kernel.result
    hall.say(ben, p.Quit())
    assert hall.kernel.result.ending == "abandoned"


def test_the_last_realm_standing_wins():
    hall = Hall("Ada", "Ben", turn_seconds=1)
    hall.say(hall.seats[0], p.Quit())
    assert (hall.seats[1].result.ending, hall.seats[1].result.winner) == ("decided", "Ben")


# Pausing.


def test_a_player_pauses_with_consent_and_anyone_resumes():
    hall = Hall("Ada", "Ben", turn_seconds=1)
    ada, ben = hall.seats
    hall.say(ada, p.Pause())
    turn = hall.kernel.board.turn
    hall.say(ben, p.Resume())
    hall.answer(ben, True)
    hall.say(ada, p.Move(A1, B1, 1))
    assert hall.heard() == [[p.Paused, p.PauseAck, p.NoMoveAck], [p.Paused, p.NoResumeAck]]
    assert hall.kernel.board.turn == turn
    hall.say(ben, p.Resume())
    assert hall.heard() == [[p.Resumed], [p.Resumed, p.ResumeAck]]
    assert ada.report.turn > turn


def test_a_pause_that_one_declines_is_resumed(hall):
    hall.say(hall.seats[0], p.Pause())
    hall.answer(hall.seats[1], False)
    both = [p.Paused, p.Resumed]
    assert hall.heard() == [[*both, p.NoPauseAck], both, both]


def test_only_the_kernel_resumes_its_own_pause(hall):
    hall.kernel.pause()
    hall.run()
    hall.say(hall.seats[0], p.Resume())
    hall.kernel.resume()
    hall.run()
    both = [p.Paused, p.Resumed]
    assert hall.heard() == [[p.Paused, p.NoResumeAck, p.Resumed], both, both]


def test_pausing_twice_or_resuming_for_nothing_fails_on_either_side(hall):
    ada, kernel = hall.seats[0], hall.kernel
    for resume in (kernel.resume, lambda: ada.say(p.Resume())):
        with pytest.raises(Forbidden, match="not paused"):
            resume()
    kernel.pause()
    hall.say(ada, p.Pause())
    assert ada.heard() == [p.Paused, p.NoPauseAck]
    for pause in (kernel.pause, lambda: ada.say(p.Pause())):
        with pytest.raises(Forbidden, match="already paused"):
            pause()
    kernel.resume()
    hall.say(ada, p.Resume())
    assert ada.heard() == [p.Resumed, p.NoResumeAck]


# Roles and counters.


def test_a_role_cannot_send_the_messages_of_another(hall):
    with pytest.raises(TypeError):
        hall.seats[0].say(p.Resumed())
    with pytest.raises(TypeError):
        p.Line(says=p.ToPlayer, hears=p.FromPlayer).number(p.Status())


def test_messages_of_the_wrong_role_are_ignored(hall):
    ada = hall.seats[0]
    for message in (p.Paused(counter=90), p.Inject("Ben", p.Quit(), counter=91), b"junk"):
        ada.session.send(HOST, message)
    for message in (p.Quit(counter=90), b"junk"):
        hall.kernel.session.send(hall.kernel.session.players[ada.session.me.id], message)
    hall.say(ada, p.Field(B1))
    assert hall.heard() == [[p.FieldAck], [], []]


@pytest.mark.parametrize(
    ("second", "counts"),
    [
        (p.Move(A1, B1, 1, counter=51), True),
        (p.Move(A1, B1, 1, counter=50), False),
        (p.Work(Jobs(1, 1, 1), counter=50), True),
        (p.Work(Jobs(1, 1, 1), counter=49), False),
    ],
)
def test_the_kernel_ignores_what_is_older_or_repeated(hall, second, counts):
    for message in (p.Move(A1, B1, 1, counter=50), second):
        hall.seats[0].session.send(HOST, message)
    hall.run()
    assert hall.kernel.board.realms[0].orders == 2 - counts


def test_a_player_ignores_them_too(hall):
    ada, session = hall.seats[0], hall.kernel.session
    for message in (p.Paused(counter=50), p.Paused(counter=50), p.Resumed(counter=49)):
        session.send(session.players[ada.session.me.id], message)
    hall.run()
    assert (ada.heard(), ada.is_paused) == ([p.Paused], True)


# The debugger.


def test_a_debugger_sees_both_sides_and_what_is_ignored(hall):
    hall.attach_debugger()
    ben = hall.seats[1]
    hall.say(ben, p.Field(A1))
    ben.session.send(HOST, p.Quit(counter=1))
    hall.run()
    assert list(map(describe, hall.traces)) == [
        "Ben > kernel #3 Field place=[0,0]",
        'kernel > Ben #3 NoFieldAck reason="scouts see only the fields next to your land"',
        "Ben > kernel #1 Quit (ignored: stale)",
    ]


def test_a_debugger_injects_messages_and_takes_no_part_itself(hall):
    hall.attach_debugger()
    hall.debugger.inject("Ada", p.Move(A1, B1, 2))
    hall.debugger.inject("Zed", p.Quit())
    hall.run()
    assert hall.kernel.board.lands[B1] == Land(Terrain.PLAIN, 0, army=2)
    assert [(type(trace.message), trace.remark) for trace in hall.traces] == [
        (p.Move, "injected"),
        (p.MoveAck, None),
        (p.Quit, "ignored: no such player"),
    ]
    hall.say(hall.seats[0], p.End())
    for name in ("Ben", "Cal"):
        hall.debugger.inject(name, p.Ballot(hall.debugger.vote, True))
    hall.run()
    assert hall.kernel.result.ending == "agreed"


def test_a_debugger_needs_the_kernels_leave():
    with pytest.raises(JoinRefused, match="without --debug"):
        Hall().attach_debugger()
