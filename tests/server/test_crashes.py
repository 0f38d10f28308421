import subprocess
import sys
from pathlib import Path

import pytest

from anetpy import AnetError, Config, CrashReports
from anetpy.server.store import crashes


@pytest.fixture
def reports():
    return CrashReports("tanks", "1.2", "reports")


def run_game(code):
    start = "import anetpy; anetpy.CrashReports('tanks', '1.2', 'reports').install()\n"
    return subprocess.run([sys.executable, "-c", start + code], capture_output=True, text=True)


def test_uncaught_errors_are_kept_and_still_shown(reports):
    done = run_game("import threading; threading.Thread(target=lambda: 1 / 0).start()\nassert 0, 9")
    assert done.returncode == 1
    assert "AssertionError: 9" in done.stderr
    assert sorted((each.kind, each.summary) for each in reports.pending()) == [
        ("assertion", "AssertionError: 9"),
        ("crash", "ZeroDivisionError: division by zero"),
    ]


def test_a_fault_of_the_interpreter_is_reported_by_the_next_run(reports):
    assert run_game("import os; os.abort()").returncode != 0
    run_game("")
    assert [each.summary for each in reports.pending()] == ["Fatal Python error: Aborted"]


def test_a_repeat_is_kept_once_and_without_the_home_folder(reports):
    kept = [reports.record_assertion(f"no map in {Path.home()}/maps") for _ in range(3)]
    assert kept == [True, False, False]
    assert [each.summary for each in reports.pending()] == ["no map in ~/maps"]


def test_only_so_many_are_kept_and_recording_never_raises(reports):
    for number in range(30):
        reports.record(ValueError(f"{number} \ud800" + "x" * 100_000))
    assert len(reports.pending()) == 20
    Path("file").touch()
    assert not CrashReports("tanks", folder="file/reports").record(ValueError())


def test_fault_makes_a_report_that_is_uploaded_only_when_all_agree(net, server, reports):
    with reports, pytest.raises(AnetError, match="fault=1"):
        net.host("Duel", game="tanks", config=Config(fault=True))
    shy = net.connect(server.address, config=Config(upload_crashes=False))
    assert shy.upload_crashes(reports).result() == 0
    willing = net.connect(server.address)
    net.run(5)
    assert server.database.run(crashes.grouped, None) == []

    calls = [willing.upload_crashes(reports) for _ in range(2)]
    assert [call.result() for call in calls] == [1, 1]
    (group,) = server.database.run(crashes.grouped, "tanks")
    assert (group["count"], group["version"], reports.pending()) == (1, "1.2", [])


def test_a_report_is_kept_until_the_server_has_it(net, server, reports):
    reports.record(ValueError("lost"))
    connection = net.connect(server.address)
    server.crash()
    call = connection.upload_crashes(reports)
    net.run_until(lambda: call.done)
    assert call.error
    assert len(reports.pending()) == 1
