"""An agent, spoken to by a referee that does not check first."""

from contextlib import closing

import anetpy
from gamenet.agent import Agent
from gamenet.protocol import GAME, LOCALLY, MESSAGES, Exited, Start


def wait_for(kind, session, agent):
    while True:
        agent.poll(0.005)
        for event in session.poll():
            if isinstance(event, kind):
                return event
            assert not isinstance(event, anetpy.SessionLost)


def test_an_agent_refuses_unlisted_programs_and_unknown_seats(tmp_path):
    program = tmp_path / "unlisted.py"
    program.write_text("")
    with closing(Agent(LOCALLY, "checkers", {"demo": "demo"}, "secret")) as agent:
        terms = {"game": GAME, "player": "Me", "password": "secret", "messages": MESSAGES}
        stranger = anetpy.join(agent.session.address, data="no seat", **terms)
        assert wait_for(anetpy.SessionLost, stranger, agent).reason is anetpy.Reason.NOT_ADMITTED

        referee = anetpy.join(agent.session.address, **terms)
        wait_for(anetpy.Joined, referee, agent)
        referee.send(anetpy.HOST, Start("seat", str(program), "0"))
        answer = wait_for(anetpy.Message, referee, agent).data
        assert answer == Exited("seat", "is not listed on that machine")
        referee.close(wait=False)
        while referee.is_open:
            agent.poll(0.005)
            referee.poll()
