"""The handshake, against another implementation of Noise, and against liars."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stranger
from anetpy import HOST, JoinRefused, Reason
from anetpy.sim import Network
from simulated import GAME, names, party, received
from stranger import COOKIE, FINISH, KNOCK, REFUSAL, RESTART, Party, Socket, step_of, unwrap, wrap

PING = b"\x03"
REFUSALS = Reason.NO_ANSWER, Reason.WRONG_PASSWORD, Reason.WRONG_VERSION, Reason.NOT_HOSTING


@pytest.mark.parametrize("password", [None, "sésame"])
def test_noiseprotocol_shakes_hands_with_a_host(password):
    net = Network(1)
    socket = Socket(net, net.host("A", game=GAME, password=password).address)
    guest, finish = socket.begin(password=password)
    assert guest.open(socket.ask(finish)[0]) == PING


@pytest.mark.parametrize("password", [None, "sésame"])
def test_a_guest_shakes_hands_with_noiseprotocol_and_names_itself_only_afterwards(password):
    net = Network(1)
    socket = Socket(net)
    net.join(socket.address, game=GAME, player="Benedict", password=password)
    token = unwrap(socket.wait()[0])[1]
    host = Party(token, password, is_host=True)
    (hello,) = socket.ask(wrap(COOKIE, token, bytes(12)))
    (finish,) = socket.ask(host.reply(hello))
    host.accept(finish)
    assert set(socket.wait(1)) == {finish}
    assert b"Benedict" in host.open(socket.ask(host.seal(PING))[0])


def test_a_password_is_the_same_however_its_accents_were_typed():
    net = Network(1)
    host = net.host("A", game=GAME, password="s\u00e9same")
    net.join(host.address, game=GAME, player="Ben", password="se\u0301same").wait_joined()
    assert names(host) == ["Ben"]


def test_a_false_host_gets_only_a_few_guesses_from_one_join():
    net = Network(1)
    socket = Socket(net)
    guest = net.join(socket.address, game=GAME, password="right")
    guesses = set()
    for _ in range(100):
        for datagram in socket.wait(0.05):
            step, token, _ = unwrap(datagram)
            if step == KNOCK:
                socket.send(wrap(COOKIE, token, bytes(12)))
            elif step == FINISH:
                guesses.add(datagram)
                socket.send(wrap(RESTART, token))
            else:
                socket.send(Party(token, "guess", is_host=True).reply(datagram))
    assert len(guesses) == 3
    with pytest.raises(JoinRefused):
        guest.wait_joined()


def test_guesses_that_are_saved_up_are_judged_no_faster():
    net = Network(1)
    host = net.host("A", game=GAME, password="right")
    socket = Socket(net, host.address)
    finishes = [socket.begin(number.to_bytes(8), "guess")[1] for number in range(15)]
    for finish in finishes:
        socket.send(finish)
    assert [step_of(answer) for answer in socket.wait()] == [REFUSAL] * 10
    net.join(host.address, game=GAME, password="right").wait_joined(1)
    net.run(5)
    assert step_of(socket.ask(finishes[-1])[0]) == REFUSAL


def test_a_cookie_is_good_only_for_its_address_and_for_a_minute():
    net = Network(1)
    host = net.host("A", game=GAME)
    socket = Socket(net, host.address)
    hello = Party(stranger.TOKEN).hello(*socket.ask(stranger.knock(stranger.TOKEN)))
    restart = wrap(RESTART, stranger.TOKEN)
    assert Socket(net, host.address, "udp://10.9.9.8:9").ask(hello) == [restart]
    net.run(60)
    assert Socket(net, host.address).ask(hello) == [restart]


@pytest.mark.parametrize("when", [COOKIE, stranger.REPLY])
@pytest.mark.parametrize("who", ["host restarts", "guest moves"])
def test_a_handshake_that_is_forgotten_half_way_starts_again(when, who):
    net = Network(1, delay=0.02)
    host = net.host("A", game=GAME, password="word")
    steps = []
    net.tap = lambda source, destination, datagram: steps.append(step_of(datagram))
    guest = net.join(host.address, game=GAME, password="word")
    net.run_until(lambda: when in steps)
    net.run(0.021)
    if who == "guest moves":
        net.machine(guest).move()
    else:
        net.machine(host).crash()
        net.machine(host).host("Again", game=GAME, password="word")
    guest.wait_joined(1)
    assert RESTART in steps


def test_no_answer_to_a_stranger_is_longer_than_its_question():
    net, rng = Network(1), random.Random(1)
    socket = Socket(net, net.host("A", game=GAME).address)
    questions = [bytes([first]) + rng.randbytes(size) for first in range(256) for size in (0, 21)]
    questions += [
        wrap(step, rng.randbytes(8), b"\x01".ljust(size, b"\0")[:size])
        for step in range(9)
        for size in (0, 1, 11, 12, 44, 100)
    ]
    answered = set()
    for question in questions:
        answers = socket.ask(question)
        assert sum(map(len, answers)) <= len(question)
        answered.update(step_of(answer) or answer[0] for answer in answers)
    assert answered == {COOKIE, RESTART, stranger.RESET}


@settings(max_examples=80, deadline=None, database=None, derandomize=True)
@given(
    password=st.sampled_from([None, None, None, "word"]),
    victim=st.integers(KNOCK, FINISH),
    new_step=st.none() | st.integers(0, 8),
    start=st.integers(0, 140),
    cut=st.integers(0, 140),
    junk=st.binary(max_size=40) | st.just(bytes(32)),
)
def test_a_mangled_handshake_with_a_good_checksum_harms_nobody_else(
    password, victim, new_step, start, cut, junk
):
    def mangle(source, destination, datagram):
        if step_of(datagram) != victim:
            return None
        _, token, body = unwrap(datagram)
        at = start % (len(body) + 1)
        net.tap = None
        return [wrap(new_step or victim, token, body[:at] + junk + body[at + cut :]), datagram]

    net = Network(1, delay=0.01)
    host, guest = party(net, password=password)
    net.tap = mangle
    joiner = net.join(host.address, game=GAME, player="Cal", password=password)
    guest.send(HOST, b"still here")
    net.run(7)
    assert received(host) == [b"still here"]
    assert joiner.me or joiner.poll()[-1].reason in REFUSALS
