"""A short share of the virtual soak, and proof that its checks can fail."""

import pytest

from soak.ledger import CHAT, Ledger
from soak.memory import check_flat
from soak.virtual import Soak


def test_sixteen_machines_lose_nothing_in_five_minutes_of_trouble(tmp_path):
    soak = Soak(1, tmp_path, seconds_between_troubles=12)
    soak.play(300)
    soak.audit()
    assert soak.happened["messages checked"] > 500
    assert not soak.happened["thrown out"]


@pytest.mark.parametrize("arrivals", [[1, 2], [0, 2], [0, 1], [0, 1, 1, 2], [0, 2, 1]])
def test_the_ledger_notices_a_loss_a_repeat_or_a_swap(arrivals):
    sender, receiver = Ledger(), Ledger()
    sent = [sender.next_message(CHAT, newest_machine=2, padding=b"") for _ in range(3)]

    def receive():
        for number in arrivals:
            receiver.take(2, 1, CHAT, sent[number])
        receiver.check_has_all(2, 1, sender.last_words())

    with pytest.raises(AssertionError):
        receive()


def test_steady_growth_is_not_flat():
    with pytest.raises(AssertionError):
        check_flat("a leak", range(100, 200))
