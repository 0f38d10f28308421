"""Each limit of docs/limits.md is refused by name, under a cap on memory and processor time."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from anetpy.session.nesting import has_more_containers

HERE = Path(__file__).parent
PAGE = HERE.parent.parent / "docs" / "limits.md"


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
def test_every_limit_is_refused_by_name_and_changes_nothing(tmp_path):
    imports = os.pathsep.join(filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, HERE / "past_the_limits.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": imports},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [result for result in results if not re.search(result[2], str(result[3]))] == []
    rows = re.findall(r"^\| (.+?) \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    assert {result[0] for result in results} == set(rows[1:])


scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**64 - 1),
    st.floats(),
    st.text(),
    st.sampled_from([1, 4, 20, 300, 70_000]).map(lambda size: b"\x90" * size),
    st.sampled_from([1, 4, 20, 300]).map(lambda size: msgpack.Ext(1, b"\x80" * size)),
    st.just([0x90] * 20),
)
plain = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


def containers(value):
    if not isinstance(value, list | dict):
        return 0
    return 1 + sum(map(containers, value.values() if isinstance(value, dict) else value))


@settings(max_examples=40, deadline=None, database=None, derandomize=True)
@given(st.lists(plain, min_size=4))
def test_containers_are_counted_exactly(value):
    packed, count = msgpack.encode(value), containers(value)
    assert has_more_containers(packed, count - 1)
    assert not has_more_containers(packed, count)
