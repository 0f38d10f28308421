import pytest

from accounted import problem, table
from anetpy import InvalidArgument, NotPermitted, Problem, Score
from anetpy.lobby.scores import Entrant, Mark, ReportScores
from anetpy.server.store import accounts, scores
from simulated import GAME


def board(session, **options):
    lines = session.server.leaderboard(GAME, **options).result()
    return [(line.rank, line.name, line.points, line.best, line.wins, line.games) for line in lines]


def report(host, *results, round=1):
    return host.server.report_scores(
        dict(zip(host.players.values(), results, strict=False)), round=round
    )


def test_rounds_add_up_and_equals_share_a_rank(net, server):
    host, *_ = table(net, server, 3)
    report(host, Score(5, won=True), 3, -1).result()
    report(host, 1, 3, Score(4, won=True), round="final").result()
    assert board(host) == [(1, "Ada", 6, 5, 1, 2), (1, "Ben", 6, 3, 0, 2), (3, "Cal", 3, 4, 1, 2)]
    assert board(host, by="best", after=1, limit=1) == [(2, "Cal", 3, 4, 1, 2)]
    assert [line[:2] for line in board(host, after=1)] == [(1, "Ben"), (3, "Cal")]
    server.database.run(accounts.change, host.me.uid, is_banned=True)
    assert [line[:2] for line in board(host, after=1)] == [(2, "Cal")]


def test_anets_two_forms(net, server):
    host, _ = table(net, server)
    report(host, b"\x01\x02\x01kills=3", {0: 7, 4: 99}).result()
    assert board(host) == [(1, "Ada", 258, 258, 1, 1), (2, "Ben", 7, 7, 0, 1)]
    assert board(host, score_id=4) == [(1, "Ben", 99, 99, 0, 1)]
    assert server.database.run(scores.history, GAME, 1)[0]["details"] == b"kills=3"


@pytest.mark.parametrize("score", [b"\0\1", b"\0\1\2", 1.5, "3", 2**31, {-1: 0}, bytes(300)])
def test_a_bad_score_raises_at_the_call(net, server, score):
    (host,) = table(net, server, 1)
    with pytest.raises(InvalidArgument):
        report(host, score)


def test_nothing_is_recorded_unless_everyone_is_logged_in(net, server):
    host, _ = table(net, server, strangers=1)
    assert problem(report(host, 5)) is Problem.NOT_LOGGED_IN
    assert board(host) == []


def test_a_round_counts_once_though_its_answer_is_lost_and_the_host_changes(net, server):
    host, guest, _ = table(net, server, 3)
    net.block(server.machine, host)
    call = report(host, 5, 3, 1)
    net.run(8)
    assert not call.done
    net.heal()
    call.result()
    host.transfer_host(host.players[guest.me.id])
    net.run_until(lambda: guest.is_host)
    report(guest, 5, 3, 1).result()
    assert problem(report(guest, 0, 9, 0)) is Problem.TAKEN
    assert [line[2:] for line in board(guest)] == [(5, 5, 0, 1), (3, 3, 0, 1), (1, 1, 0, 1)]


def test_a_report_made_while_the_server_is_down_arrives_later(net, server):
    host, _ = table(net, server)
    server.crash()
    call = report(host, 2, 1)
    net.run(7)
    server.start()
    call.result()
    assert len(board(host)) == 2


def test_a_report_outlasts_a_short_outage_of_the_database_and_fails_in_a_long(net, server, outage):
    host, _ = table(net, server)
    with outage():
        assert problem(report(host, 9, 9)) is Problem.BUSY
        call = report(host, 2, 1)
        net.run(10)
    call.result()
    assert [line[2] for line in board(host)] == [2, 1]


def test_a_report_just_before_closing_is_recorded(net, server):
    host, guest = table(net, server)
    call = report(host, 2, 1)
    host.close()
    assert (call.done, call.error, len(board(guest))) == (True, None, 2)


def test_a_player_who_left_can_be_scored(net, server):
    host, guest = table(net, server)
    players = list(host.players.values())
    guest.close()
    net.run(1)
    host.server.report_scores(dict.fromkeys(players, 1), round=1).result()
    assert len(board(host)) == 2


def test_the_server_refuses_a_guests_report_and_a_voucher_from_elsewhere(net, server):
    host, guest = table(net, server)
    with pytest.raises(NotPermitted):
        report(guest, 0, 9)

    def forged(session):
        voucher = server.hub.notary.vouch(guest.server.account, bytes(32), session)
        entrants = [Entrant(voucher, {0: Mark(9, True, b"")})]
        return ReportScores(host._core.roster.charter.id, "1", entrants)

    assert problem(guest.server.call(forged(host._core.roster.charter.id))) is Problem.NOT_PERMITTED
    assert problem(host.server.call(forged(bytes(16)))) is Problem.NOT_LOGGED_IN
    assert board(host) == []
