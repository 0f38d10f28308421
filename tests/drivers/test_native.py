"""Loading drivers written in C: the shipped sample, and faulty copies of it."""

import pytest

from anetpy.driver import Status
from anetpy.errors import DriverError
from anetpy.testing.conformance import connected
from anetpy_drivers.native import NativeDriver
from wire_bench import Bench, compile_driver


@pytest.fixture
def bench():
    with Bench() as bench:
        yield bench


def built(folder, *edits):
    return f"native://{compile_driver(folder, *edits)}?127.0.0.1:0"


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (("return ANET_DRIVER_VERSION;", "return 99;"), "built for version 99"),
        (("anet_driver_version", "something_else"), "does not define anet_driver_version"),
        (("anet_send", "something_else"), "does not define anet_send"),
        (("info->overhead = 28", "info->datagram_size = 9000"), "from 160 to 1200"),
    ],
)
def test_a_faulty_library_is_refused(bench, tmp_path, edit, complaint):
    with pytest.raises(DriverError, match=complaint):
        bench.open(NativeDriver.listen, built(tmp_path, edit))


def test_a_file_that_is_no_library_is_refused(bench, tmp_path):
    (tmp_path / "notes.so").write_text("not code")
    for name in ("notes.so", "missing.so"):
        with pytest.raises(DriverError, match="not a shared library"):
            bench.open(NativeDriver.listen, f"native://{tmp_path / name}")


def test_a_relative_path_is_found_and_the_librarys_own_error_is_shown(bench, tmp_path, monkeypatch):
    compile_driver(tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DriverError, match="the address must be IP:PORT"):
        bench.open(NativeDriver.listen, "native://sample.so?nonsense")


def test_a_library_reports_its_failure(bench, tmp_path):
    fail = 'info->status = ANET_FAILED; strcpy(info->error, "on fire")'
    host = bench.open(NativeDriver.listen, built(tmp_path, ("info->overhead = 28", fail)))
    assert str(bench.until_status(host, Status.FAILED)) == "sample.so: on fire"


def test_a_library_without_a_handle_is_polled(tmp_path):
    address = built(tmp_path, ("info->handle = fd;", ""))
    with connected(NativeDriver, address, patience=30) as ends:
        assert not ends.host.driver.handles()
        assert (ends.host.peer, b"hello") in ends.host.heard


def test_a_library_that_cannot_freeze_says_so_and_carries_on(bench, tmp_path):
    host, guest = bench.connect(NativeDriver, built(tmp_path, ("anet_resume", "something_else")))
    with pytest.raises(DriverError, match="does not define anet_resume"):
        host.driver.detach()
    bench.get_through(guest, host)
