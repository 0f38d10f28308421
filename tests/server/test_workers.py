"""The line in front of the server's threads."""

import threading
from functools import partial

from anetpy import Problem, ServerError
from anetpy.server.store import StoreError
from anetpy.server.workers import Workers


def test_the_lowest_rank_goes_first_and_a_full_line_sheds_its_last(server):
    workers, done, shed = Workers(server.hub, server.database, 1, 4), [], []
    begun, gate, last = threading.Event(), threading.Event(), threading.Event()

    async def job(work, rank):
        try:
            await workers.do(work, rank=rank)
        except ServerError as error:
            shed.append((rank, error.problem))

    server.hub.spawn(job(lambda: (begun.set(), gate.wait()), 0))
    begun.wait()
    server.hub.spawn(job(last.set, 8))
    for name, rank in zip("abcde", (5, 9, 1, 20, 5), strict=True):
        server.hub.spawn(job(partial(done.append, name), rank))
    gate.set()
    last.wait()
    workers.close()
    server.hub.service()
    assert (done, sorted(shed)) == (["c", "e", "a"], [(9, Problem.BUSY), (20, Problem.BUSY)])


def test_a_database_that_times_out_is_not_waited_for_by_every_query(server, monkeypatch):
    workers, clock, tries = Workers(server.hub, server.database, 0, 0), [0], []
    monkeypatch.setattr("anetpy.server.workers.monotonic", lambda: clock[0])

    def time_out(_connection):
        tries.append(clock[0])
        clock[0] += 5
        raise StoreError("timed out")

    for clock[0] in (0, 6, 9, 10):
        server.hub.services.run(workers.query(time_out), lambda *_: None)
    assert tries == [0, 10]
