"""What the machines of a session say: as a guest, a joiner, a host and a successor."""

from msgspec import structs

from anetpy import ALL, HOST, Config, Delivery, Message, Reason
from anetpy.link import CONTROL
from anetpy.session import protocol as p
from fuzzing.forgery import Play, refusable
from fuzzing.inputs import script
from simulated import GAME, NAMES, only

CONFIG = Config(timeout=2)


def join(machine, host, name):
    return machine.join(host, game=GAME, player=name, config=CONFIG, data=[1], admit=_admit)


def _admit(request):
    return None


def _gather(forger, rogue, count=3):
    first, *others = forger.machines(count, rogue)
    host = first.host("Party", game=GAME, player=NAMES[0], config=CONFIG, admit=_admit)
    host.vars.update(map="delta", large=bytes(1100))
    host.create_group("red").add(host.me)
    sessions = [host]
    for machine, name in zip(others, NAMES[1:], strict=False):
        sessions.append(join(machine, host.address, name))
        forger.net.run(0.06)
    return sessions


def look(session):
    """Poll, and read all that a game could."""
    events = session.poll()
    for event in events:
        repr(structs.asdict(event))
    repr((session, session.info, session.stats, session.addresses, session.host_player))
    with refusable():
        repr((session.clock, dict(session.vars)))
    for player in session.players.values():
        repr((player.address, player.is_host, player.rtt, player.loss, player.rate, player.queued))
        repr((dict(player.vars), player.vars.pending))
    for group in session.groups.values():
        repr((group.name, group.members))
    return events


def act(session):
    """Do a little of what any member may."""
    with refusable():
        for delivery in Delivery:
            session.send(ALL, b"data", delivery=delivery)
        session.send(HOST, b"for the host", channel=3)
        for group in session.groups.values():
            session.send(group, b"for the group")
        if session.me:
            session.me.vars["small"] = [1, (2.5, None), {"key": "a long string, moved out"}]


def _each(net, sessions, action, seconds=0.05):
    for session in sessions:
        with refusable():
            action(session)
    net.run(seconds)


def _finish(net, sessions):
    for session in sessions:
        look(session)
    _each(net, sessions, act)
    _each(net, sessions, lambda session: session.close("bye", wait=False), 0.2)
    for session in sessions:
        look(session)


def _check_undisturbed(net, host, guest):
    """A rogue guest can spoil nothing between the others."""
    guest.send(HOST, b"still here")
    net.run(0.05)
    assert b"still here" in [message.data for message in only(Message, host.poll())]


def _change_players(session):
    extra = session.create_player("extra")
    extra.rename("other")
    extra.set_blob(b"blob")
    extra.vars[7] = True
    session.send(ALL, b"from a second player", sender=extra)
    session.remove_player(extra)
    for player in session.players.values():
        session.ping(player)


def _rule(host):
    host.update(name="Other", max_players=9, data=b"data")
    group = host.create_group("blue")
    for player in host.players.values():
        group.add(player)
    host.remove_group(group)


def _roster(forger, rogue):
    net, sessions = forger.net, _gather(forger, rogue)
    _each(net, [sessions[rogue]], _change_players)
    _each(net, sessions[:1], _rule)
    _each(net, [sessions[rogue]], act)
    if rogue:
        _check_undisturbed(net, *sessions[:2])
    else:
        _each(net, sessions[:1], lambda host: [host.kick(p) for p in [*host.players.values()][2:3]])
    _finish(net, sessions)


def _write_variables(session):
    if session.me:
        session.me.vars.update(big=bytes(1200), gone=1)
        session.me.vars.set("asked for", bytes(1300), on_demand=True)
        del session.me.vars["gone"]


def _hand_out_variables(session):
    if session.me and "asked for" in session.me.vars:
        session.me.vars.send("asked for", ALL)


def _variables(forger, rogue):
    net, sessions = forger.net, _gather(forger, rogue)
    _each(net, sessions, _write_variables, 0.2)
    _each(net, sessions, _hand_out_variables, 0.2)
    if rogue:
        _check_undisturbed(net, *sessions[:2])
    _finish(net, sessions)


def _forwarding(forger, rogue):
    net, sessions = forger.net, _gather(forger, rogue)
    net.partition(sessions[1:2], sessions[2:])
    _each(net, sessions[1:], act, 0.5)
    net.machine(sessions[1]).move()
    _each(net, sessions[1:], act, 0.3)
    _finish(net, sessions)


def _transfer(forger, rogue):
    net, sessions = forger.net, _gather(forger, rogue)
    _each(net, sessions[1:], act, 0)
    _each(
        net,
        sessions[:1],
        lambda host: [host.transfer_host(p) for p in [*host.players.values()][1:2]],
    )
    _each(net, sessions[1:2], _rule, 0.2)
    _finish(net, sessions)


def _crash(forger, rogue):
    net, sessions = forger.net, _gather(forger, rogue)
    net.block(sessions[0], sessions[1])
    _each(net, sessions[:1], _rule)
    net.machine(sessions[0]).crash()
    _each(net, sessions[1:], act, 2.6)
    _finish(net, sessions[1:])


_PLAY = Play(
    {
        _roster: [0, 2],
        _variables: [0, 2],
        _forwarding: [0, 2],
        _transfer: [0, 1, 2],
        _crash: [0, 1, 2],
    }
)
run = _PLAY.run


def seeds():
    """Return what the rogues really say, and the records that only longer games have."""
    notices = [p.Settled(3), p.Quiet(2, True), p.Overrun(2), p.Abdicated(1, 2), p.Abdicated(2, 3)]
    notices += [p.Candidates(["udp://10.0.0.9:9"], True), p.Ballot(0, True, None), p.Claim(2)]
    notices += [p.Asked(3, 1, p.Reachable("udp://10.0.0.9:9#" + "A" * 43, b""))]
    entries = [
        p.MachineMoved(2, "udp://10.0.0.9:9"),
        p.HostMoved(2, 1, True),
        p.HostMoved(1, 3, False),
    ]
    entries += [p.MachineRemoved(machine, Reason.TIMED_OUT, "") for machine in (1, 2, 3)]
    rare = [(p.NOTICE, each) for each in notices] + [(p.ENTRY, each) for each in entries]
    steps = [(0, 20, CONTROL, kind, p.encode(record)) for kind, record in rare]
    return [*_PLAY.seeds(), script(*steps * 3)]
