"""A snapshot in Prometheus's text format. No label comes from a user, so series cannot multiply."""

from collections.abc import Iterator

from prometheus_client import PROCESS_COLLECTOR, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from anetpy.server.status.snapshot import Snapshot

COUNTERS = {
    "calls": "Calls received",
    "refused": "Calls refused",
    "failed": "Calls that failed through a fault of the server's",
    "turned_away": "Connections refused for want of room",
    "relayed": "Datagrams relayed",
    "relayed_bytes": "Bytes relayed",
    "relay_dropped": "Datagrams that the relay dropped",
    "logins": "Logins with a password",
    "bad_logins": "Wrong names, passwords and codes",
    "rate_limited": "Attempts at accounts that were refused unchecked",
    "mail_failed": "New accounts whose code was not mailed",
    "score_reports": "Rounds recorded",
    "patch_bytes": "Bytes of patches sent",
    "crash_reports": "Crash reports received",
    "database_errors": "Queries that failed",
}


def render(snapshot: Snapshot) -> bytes:
    """Return the body of `/metrics`."""
    return generate_latest(_Metrics(snapshot))


class _Metrics(Collector):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[Metric]:
        now, own = self._snapshot, self._snapshot.servers[0]
        yield GaugeMetricFamily("anet_clients", "Clients connected", own.users)
        yield GaugeMetricFamily("anet_logged_in", "Clients logged in", now.logged_in)
        yield GaugeMetricFamily("anet_games", "Games hosted on this server", own.games)
        yield GaugeMetricFamily("anet_servers", "Servers in the cluster", len(now.servers))
        jobs = GaugeMetricFamily("anet_jobs", "Jobs that wait for a worker", labels=["crew"])
        for crew, count in now.waiting.items():
            jobs.add_metric([crew], count)
        yield jobs
        for name, meaning in COUNTERS.items():
            yield CounterMetricFamily(f"anet_{name}", meaning, now.counters.get(name, 0))
        yield from PROCESS_COLLECTOR.collect()
