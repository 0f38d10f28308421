import json
import os
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path

import pytest

import anetpy
from anetpy import ALL, Delivery, trace
from anetpy.cli.watching import Watcher
from anetpy.impair import Conditions
from anetpy.node import tracing
from anetpy.sim import Network

HOSTILE = "<script>x</script>[red]\x1b[2J"
TRACED = anetpy.Config(trace="traces")


def play(config=TRACED, *, name="Bo", seconds=10, **conditions):
    """Play a short game, and return the network and the host, which traces."""
    net = Network(1, delay=0.03, **conditions)
    options = {"game": "<i>tanks", "password": "open sesame"}
    host = net.host("Duel", player="Ada", config=config, **options)
    guest = net.join(host.address, player=name, data=b"my ticket", **options)
    guest.wait_joined()
    host.send(ALL, bytes(100_000), channel=200)
    for _ in range(seconds * 10):
        host.send(ALL, b"attack at dawn", channel=3)
        host.send(ALL, bytes(3000), delivery=Delivery.LATEST, channel=130)
        guest.send(ALL, b"input", delivery=Delivery.UNRELIABLE, channel=7)
        net.run(0.1)
    return net, host


def records(kind=object):
    (path,) = trace.find_traces("traces")
    return [record for record in trace.TraceReader(path) if isinstance(record, kind)]


def test_a_trace_accounts_for_every_datagram_and_loss():
    _, host = play(loss=0.1)
    host.close()
    sent, received, stats = records(trace.Sent), records(trace.Received), host.stats
    assert (len(sent), len(received)) == (stats.datagrams_sent, stats.datagrams_received)
    assert sum(packet.size for packet in sent) == stats.bytes_sent
    assert sum(packet.size for packet in received) == stats.bytes_received
    assert sum(lost.count for lost in records(trace.Lost)) == stats.datagrams_lost > 20
    assert sent[-1].rtt == pytest.approx(0.06, abs=0.01)
    assert records()[-1].why == "left"


def test_contents_are_told_by_kind_and_channel():
    play()[1].close()

    def size(direction, kind, channel):
        frames = (frame for packet in records(direction) for frame in packet.frames)
        return sum(frame.size for frame in frames if (frame.kind, frame.channel) == (kind, channel))

    assert size(trace.Sent, "reliable", 200) == pytest.approx(100_000, rel=0.02)
    assert size(trace.Sent, "unreliable", 130) == pytest.approx(300_000, rel=0.03)
    assert 1400 < size(trace.Sent, "reliable", 3) < 2800
    assert 500 < size(trace.Received, "unreliable", 7) < 2000
    assert all(size(trace.Sent, kind, None) for kind in ("handshake", "control", "ack"))
    assert not size(trace.Sent, "malformed", None) + size(trace.Received, "malformed", None)


@pytest.mark.parametrize("asked", [False, True])
def test_payloads_are_kept_only_if_asked_and_only_the_games(asked):
    play(TRACED.replace(trace_payloads=asked), seconds=1)[1].close()
    (path,) = trace.find_traces("traces")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    kept = [frame for line in lines for frame in line.get("frames", []) if "payload" in frame]
    everything = path.read_bytes() + b"".join(b64decode(frame["payload"]) for frame in kept)
    assert {frame["kind"] for frame in kept} == ({"reliable", "unreliable"} if asked else set())
    assert (b"attack at dawn" in everything) == asked
    assert b"my ticket" not in everything
    assert b"sesame" not in everything
    assert os.name != "posix" or path.stat().st_mode & 0o077 == 0


def test_tracing_changes_nothing_on_the_wire():
    assert play(loss=0.1, seconds=2)[1].stats == play(anetpy.Config(), loss=0.1, seconds=2)[1].stats


def test_a_thawed_session_traces_to_a_new_file():
    net, host = play(seconds=1)
    machine = net.machine(host)
    host.freeze("frozen")
    thawed = machine.thaw("frozen", config=TRACED)
    thawed.send(ALL, b"again", channel=9)
    thawed.close()
    first, second = (list(trace.TraceReader(path)) for path in sorted(Path("traces").iterdir()))
    assert first[-1].why == "frozen"
    assert any(f.channel == 9 for r in second if isinstance(r, trace.Sent) for f in r.frames)


def test_a_full_trace_ends_and_the_game_goes_on(monkeypatch):
    monkeypatch.setattr(tracing, "LARGEST_TRACE", 20_000)
    _, host = play(seconds=3)
    assert records()[-1].why == "the trace is full"
    assert host.close()


@pytest.mark.parametrize(("value", "folder"), [("1", "traces"), ("On", "traces"), ("a b", "a b")])
def test_the_ini_key_names_a_folder_beside_the_file(tmp_path, value, folder):
    Path("dp.ini").write_text(f"[Debug]\nTrace={value} ; note\n")
    assert anetpy.Config.load().trace == str(tmp_path / folder)
    Path("dp.ini").write_text("[Debug]\ntrace=0\n")
    assert anetpy.Config.load().trace is None


def test_a_folder_that_cannot_be_made_is_an_error_at_once():
    with pytest.raises(anetpy.ConfigError, match="cannot hold traces"):
        Network(1).host("Duel", game="tanks", config=anetpy.Config(trace="dp.ini"))


def test_the_monitor_shows_a_running_games_links(anet):
    play(name=HOSTILE, loss=0.1)
    (game,) = json.loads(anet("monitor traces --json")[1])
    (link,) = game["links"]
    assert (game["ended"], link["players"], link["state"]) == (None, [HOSTILE], "open")
    assert link["rtt"] == pytest.approx(0.06, abs=0.01)
    assert link["loss"] == pytest.approx(0.1, abs=0.06)
    assert "channel 130" in [lane["lane"] for lane in game["lanes"]]
    drawn = anet("monitor traces")[1]
    assert "<script>x</script>[red]" in drawn
    assert "\x1b" not in drawn


def test_loss_that_is_simulated_at_one_end_shows_as_loss_on_the_way_in(anet):
    play(TRACED.replace(conditions=Conditions(loss=0.3, reorder=0.2), seed=1))
    (link,) = json.loads(anet("monitor traces --json")[1])[0]["links"]
    assert link["loss_in"] == pytest.approx(0.3, abs=0.07)
    assert link["loss"] < 0.1


def test_a_trace_that_grows_is_live_whatever_its_date_as_on_windows():
    net, _ = play(seconds=1)
    (path,) = trace.find_traces("traces")
    watcher, silences = Watcher(Path("traces")), []
    for _ in range(2):
        net.run(5)
        os.utime(path, (0, 0))
        silences.append(watcher.snapshots()[0]["silence"])
    assert silences[1] < 1e6 < silences[0]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_one_page_in_which_names_stay_text(anet):
    _, host = play(name=HOSTILE, loss=0.1, seconds=40)
    host.close()
    status, out, _ = anet("report traces")
    page = Page(out.strip())
    assert (status, page.tags.count("svg")) == (0, 5)
    assert "script" not in page.tags
    assert not {"src", "href"} & page.attributes
    expected = {"<i>tanks", "<script>x</script>[red] [2J", "channel 130", "channel 7"}
    assert expected <= set(page.texts)
    losses = [float(text.partition("%")[0]) for text in page.texts if "% of " in text]
    assert losses == pytest.approx([10, 10], abs=3)


def test_a_report_can_be_made_of_a_trace_that_is_empty_or_cut_short(anet):
    Network(1).host("Duel", game="tanks", config=TRACED)
    (path,) = trace.find_traces("traces")
    with path.open("ab") as file:
        file.write(b'{"type":"sent","ti')
    assert anet("report traces -o page.html")[:2] == (0, "page.html\n")
    assert "replace the trace" in anet("report traces -o", path)[2]
    with path.open("ab") as file:
        file.write(b"\n")
    assert "is damaged at byte" in anet("report traces")[2]


def test_format_1_keeps_opening_and_a_newer_one_is_named():
    Path("old").write_text(
        '{"type":"anetpy trace","version":1,"game":"tanks","started":5}\n'
        '{"type":"sent","time":1,"size":30,"frames":[{"kind":"reliable","size":9,"channel":2}]}\n'
    )
    assert list(trace.TraceReader("old")) == [trace.Sent(1, 30, [trace.Frame("reliable", 9, 2)])]
    Path("new").write_text('{"type":"anetpy trace","version":2}\n')
    with pytest.raises(trace.TraceError, match="newer anetpy"):
        trace.TraceReader("new")
