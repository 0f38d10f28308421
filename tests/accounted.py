"""Small helpers for tests with accounts on a simulated server."""

import pytest

from anetpy import ServerError
from simulated import GAME, NAMES

PASSWORD = "correct horse"


def logged_in(net, server, name):
    connection = net.connect(server.address)
    connection.create_account(name, PASSWORD).result()
    connection.log_in(name, PASSWORD).result()
    return connection


def problem(call):
    with pytest.raises(ServerError) as raised:
        call.result()
    return raised.value.problem


def table(net, server, size=2, strangers=0):
    """Return a host and its guests, of whom all but the last `strangers` are logged in."""
    sessions = []
    for number, name in enumerate(NAMES[:size]):
        way = logged_in(net, server, name) if number < size - strangers else server.address
        if sessions:
            sessions.append(net.join(sessions[0].code, game=GAME, player=name, server=way))
        else:
            sessions.append(net.host("Party", game=GAME, player=name, server=way))
        net.run(2)
    return sessions
