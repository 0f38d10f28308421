"""Traces: a record of every packet that a session sends and receives. See docs/tracing.md."""

from anetpy.trace.reading import TraceError, TraceReader, find_traces
from anetpy.trace.records import End, Frame, Header, LinkState, Lost, Packet, Received, Record, Sent

__all__ = [
    "End",
    "Frame",
    "Header",
    "LinkState",
    "Lost",
    "Packet",
    "Received",
    "Record",
    "Sent",
    "TraceError",
    "TraceReader",
    "find_traces",
]
