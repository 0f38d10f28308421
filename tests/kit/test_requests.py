"""Every request ends in exactly one event."""

import pytest

from anetpy import ALL, HOST, InvalidArgument, Message, Reason, kit
from anetpy.sim import Network
from simulated import only, party, seen_by


class Double(kit.Request):
    number: int


class Doubled(kit.Reply):
    number: int


class Desk:
    def __init__(self, session):
        self.session = session
        self.requests = kit.Requests(session, timeout=5)

    def poll(self, kind):
        return only(kind, self.requests.process(self.session.poll()))

    def outcomes(self):
        return self.poll(kit.Answered | kit.Unanswered)

    def answer(self, messages):
        for message in messages:
            self.requests.reply(message, Doubled(2 * message.data.number))


def desks(net, size=2, **hosting):
    return map(Desk, party(net, size, messages=[Double, Doubled], **hosting))


@pytest.mark.parametrize("player", ["Ada", None])
def test_replies_find_their_requests_in_any_order_under_loss(player):
    net = Network(1, loss=0.2, delay=0.05)
    host, guest = desks(net, player=player)
    asked = [guest.requests.ask(HOST, Double(number)) for number in range(5)]
    assert guest.requests.pending == asked
    net.run(2)
    host.answer(reversed(host.poll(Message)))
    net.run(2)
    pairs = [(event.request, event.reply.number) for event in guest.outcomes()]
    assert pairs == [(request, 2 * request.number) for request in reversed(asked)]
    assert not guest.requests.pending


def test_a_request_times_out_once_and_its_late_reply_is_dropped():
    net = Network(1, delay=0.05)
    host, guest = desks(net)
    request = guest.requests.ask(HOST, Double(1), timeout=2)
    net.run(1.9)
    assert guest.outcomes() == []
    net.run(0.2)
    assert guest.outcomes() == [kit.Unanswered(HOST, request, Reason.NO_ANSWER)]
    host.answer(host.poll(Message))
    net.run(9)
    assert guest.poll(object) == []


def test_an_answer_that_waited_for_a_slow_asker_counts_and_only_once():
    net = Network(1, delay=0.05)
    host, guest = desks(net)
    guest.requests.ask(HOST, Double(1))
    net.run(1)
    host.answer(host.poll(Message) * 2)
    net.run(9)
    assert [type(event) for event in guest.outcomes()] == [kit.Answered]


def test_only_the_player_who_was_asked_can_answer():
    net = Network(1, delay=0.05)
    host, guest, meddler = desks(net, 3)
    second = guest.session.create_player("Second")
    net.run(1)
    request = host.requests.ask(host.session.players[second.id], Double(4))
    meddler.session.send(HOST, Doubled(0, ticket=request.ticket))
    net.run(1)
    assert host.outcomes() == []
    guest.answer(guest.poll(Message))
    net.run(1)
    assert [(event.player.name, event.reply.number) for event in host.outcomes()] == [("Second", 8)]


def test_a_request_ends_at_once_when_no_answer_can_come():
    net = Network(1, delay=0.05)
    host, guest, leaver = desks(net, 3)
    guest.requests.ask(seen_by(guest.session, leaver.session), Double(1), timeout=99)
    guest.requests.ask(HOST, Double(2), timeout=99)
    leaver.session.close()
    host.session.close()
    net.run(1)
    assert [event.reason for event in guest.outcomes()] == [Reason.LEFT, Reason.NOT_HOSTING]


def test_a_lost_session_ends_its_requests():
    net = Network(1, delay=0.05)
    host, guest = desks(net)
    guest.requests.ask(HOST, Double(1))
    host.session.kick(seen_by(host.session, guest.session))
    net.run(1)
    assert [event.reason for event in guest.outcomes()] == [Reason.KICKED]


@pytest.mark.parametrize(("to", "data"), [(ALL, Double(1)), (HOST, Doubled(1))])
def test_misuse_is_refused(to, data):
    _, guest = desks(Network(1))
    with pytest.raises(InvalidArgument, match="a player and a Request"):
        guest.requests.ask(to, data)


def test_the_last_answer_of_a_host_that_leaves_counts():
    net = Network(1, delay=0.05)
    host, guest = desks(net)
    guest.requests.ask(HOST, Double(1))
    net.run(1)
    host.answer(host.poll(Message))
    host.session.close()
    net.run(1)
    assert [type(event) for event in guest.outcomes()] == [kit.Answered]
