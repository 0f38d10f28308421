import tempfile
from contextlib import ExitStack, closing

import pytest

from driving import no_wake


@pytest.fixture
def opened():
    """Calls `listen`, `dial`, `browse` or `resume`, and closes the driver after the test."""
    with ExitStack() as stack:
        yield lambda how, where: stack.enter_context(closing(how(where, no_wake)))


@pytest.fixture
def own_names(tmp_path, monkeypatch):
    """Keeps loopback names apart from those of other tests, in child processes too."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path
