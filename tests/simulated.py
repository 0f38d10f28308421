"""Small helpers for tests that play on the simulator."""

from anetpy import Message

GAME = "test"
NAMES = ["Ada", "Ben", "Cal", "Dee", "Eve", "Fay", "Gus", "Hal"]


def party(net, size=2, *, keep_events=False, messages=None, config=None, password=None, **hosting):
    """Return a host and its guests, all joined and settled."""
    shared = {"game": GAME, "messages": messages, "config": config, "password": password}
    sessions = [net.host("Party", **{"player": NAMES[0], **shared, **hosting})]
    for name in NAMES[1:size]:
        sessions.append(net.join(sessions[0].address, player=name, **shared))
        sessions[-1].wait_joined(60)
    net.run(3)
    if not keep_events:
        for session in sessions:
            session.poll()
    return sessions


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def received(session):
    """Poll, and return the data of the messages."""
    return [event.data for event in only(Message, session.poll())]


def story(events):
    """Retell events as (kind, whose) pairs, which are the same on every machine."""
    told = []
    for event in events:
        who = getattr(event, "player", None) or getattr(event, "sender", None)
        told.append((type(event).__name__, who.name) if who else type(event).__name__)
    return told


def names(session):
    return sorted(player.name for player in session.players.values())


def seen_by(session, other):
    """Return how one session sees another's first player."""
    return session.players[other.me.id]
