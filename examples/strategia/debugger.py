"""The debugger's end: it sees every message between kernel and players, and can add its own."""

from msgspec import json, structs

import anetpy
from anetpy_games.command import explain
from strategia import protocol as p
from strategia.rules import Report


class Debugger:
    """Its session must have joined with `kit.OBSERVER`."""

    def __init__(self, session: anetpy.Session) -> None:
        self.session = session
        self.vote: int | None = None
        """The number of the last vote that was called."""
        self.trouble: str | None = None
        self._line = p.Line(says=p.Inject, hears=p.Trace)

    def inject(self, name: str, message: p.FromPlayer) -> None:
        """Have the kernel take a message as that player's."""
        self.session.send(anetpy.HOST, self._line.number(p.Inject(name, message)))

    def poll(self, timeout: float = 0) -> list[p.Trace]:
        traces = []
        for event in self.session.poll(timeout):
            match event:
                case anetpy.Message(_, trace) if not self._line.objection(trace):
                    self._follow(trace.message)
                    traces.append(trace)
                case anetpy.SessionLost(reason, detail) if reason is not anetpy.Reason.HOST_CLOSED:
                    self.trouble = explain(reason, detail)
        return traces

    def _follow(self, message: p.Numbered) -> None:
        if isinstance(message, p.Paused | p.EndAsk):
            self.vote = message.vote


def describe(trace: p.Trace) -> str:
    message = trace.message
    fields = structs.asdict(message)
    details = [f"{key}={_brief(fields[key])}" for key in type(message).__match_args__]
    way = f"{trace.name} > kernel" if trace.to_kernel else f"kernel > {trace.name}"
    remark = [f"({trace.remark})"] if trace.remark else []
    return " ".join([way, f"#{message.counter}", type(message).__name__, *details, *remark])


def _brief(value: object) -> str:
    """Leave the map out of a report."""
    shown = value.realm if isinstance(value, Report) else value
    return json.encode(shown).decode()
