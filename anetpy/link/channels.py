"""A link's outgoing reliable channels, and the order in which they are served.

A channel with little waiting is urgent. The others are bulk, and take turns; BACKGROUND waits until
it is alone.
"""

from anetpy.link.owner import Shared
from anetpy.link.streams import LONGEST_HEAD, Piece, SendStream
from anetpy.link.wire import BACKGROUND, CONTROL, LONGEST_SIZED, SIZE_PREFIX


class Channels:
    """The streams, which are made on first use, and the two queues of those with work."""

    __slots__ = ("_shared", "bulk", "queued", "streams", "urgent", "urgent_limit")

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self.streams: dict[int, SendStream] = {}
        self.urgent: list[SendStream] = []
        self.bulk: list[SendStream] = []
        self.urgent_limit = 2400
        self.queued = 0

    def write(self, channel: int, kind: int, payload: bytes) -> None:
        """Queue a record."""
        stream = self.streams.get(channel)
        if stream is None:
            stream = self.streams[channel] = SendStream(channel)
        size = stream.write(kind, payload)
        self.queued += size
        self._shared.queued += size
        if stream.queue is None and size <= self.urgent_limit and channel < CONTROL:
            stream.queue = self.urgent
            self.urgent.append(stream)
        else:
            self.schedule(stream)

    def restore(self, stream: SendStream) -> None:
        """Take on a thawed stream."""
        self.streams[stream.channel] = stream
        self.release(stream.base - stream.end)
        self.schedule(stream)

    def release(self, size: int) -> None:
        """Note that bytes are no longer held."""
        self.queued -= size
        self._shared.queued -= size

    def discard(self) -> None:
        """Forget everything."""
        self.release(self.queued)
        for holder in (self.streams, self.urgent, self.bulk):
            holder.clear()

    def acknowledge(self, pieces: list[Piece]) -> None:
        """Note that pieces have arrived. Those that adjoin are taken together."""
        freed = 0
        stream, start, end = pieces[0]
        for other, other_start, other_end in pieces:
            if other is stream and start <= other_start <= end < other_end:
                end = other_end
            elif other is not stream or other_start < start or other_end > end:
                freed += stream.acknowledge(start, end)
                stream, start, end = other, other_start, other_end
        self.release(freed + stream.acknowledge(start, end))

    def requeue(self, stream: SendStream, start: int, end: int) -> None:
        """Send bytes again, unless they have arrived some other way."""
        if size := stream.lose(start, end):
            self._shared.stats.resent += size
            self.schedule(stream)

    def schedule(self, stream: SendStream) -> None:
        """Put a stream that has something to send in the queue that suits it."""
        is_bulk = stream.channel == BACKGROUND or stream.backlog() > self.urgent_limit
        queue = self.bulk if is_bulk else self.urgent
        if stream.queue is queue:
            return
        if stream.queue is not None:
            stream.queue.remove(stream)
        stream.queue = queue
        if stream.channel == CONTROL and not is_bulk:
            queue.insert(0, stream)
        else:
            queue.insert(len(queue) - bool(queue and queue[-1].channel == BACKGROUND), stream)

    def end_turn(self, stream: SendStream) -> None:
        """Move a bulk stream to the back."""
        if stream.queue is self.bulk:
            self.bulk.remove(stream)
            stream.queue = None
            if stream.waiting():
                self.schedule(stream)


def fill(queue: list[SendStream], frames: list[bytes], pieces: list[Piece], room: int) -> int:
    """Add frames to a packet from the streams of a queue, and return the room that is left."""
    while queue and room > LONGEST_HEAD:
        stream = queue[0]
        _, start, end = piece = stream.take(room - LONGEST_HEAD)
        if start < end:  # A late ack may have left it with nothing to send again.
            pieces.append(piece)
            frames.append(frame := stream.frame(start, end))
            room = room - len(frame) - SIZE_PREFIX if len(frame) <= LONGEST_SIZED else 0
        if stream.sent == stream.end and not stream.lost:
            del queue[0]
            stream.queue = None
    return room
