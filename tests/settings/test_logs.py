"""Logging is one for a process, so each case runs in its own."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from anetpy.config import Config
from anetpy.logs import configure, enable_debug_print, log
for _ in range(2):
    configure(Config.load())
configure(Config())
log.debug("early"); log.info("@marked")
enable_debug_print(); log.debug("enabled"); enable_debug_print(False)
log.warning("warned"); log.debug("middle"); log.error("failed"); log.debug("late")
"""


@pytest.fixture
def run(tmp_path):
    def logged(keys):
        (tmp_path / "dp.ini").write_text("[Debug]\n" + "\n".join(keys.split()))
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM],
            cwd=tmp_path,
            env=os.environ | {"ANETPY_INI": ""},
            capture_output=True,
            text=True,
            check=True,
        )
        file = tmp_path / "dp.log"
        texts = {"stdout": done.stdout, "stderr": done.stderr}
        texts["file"] = file.read_text() if file.exists() else ""
        return {
            place: " ".join(line.split()[-1] for line in text.splitlines())
            for place, text in texts.items()
            if text
        }

    return logged


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", {}),
        ("pktloss=20", {"stderr": "loss=0.2"}),
        ("pktloss=20 ToLog=1", {"file": "loss=0.2"}),
        ("pktloss=20 All=1 ToNull=1 ToLog=1", {}),
        ("All=1 ToLog=1", {"file": "early @marked enabled warned middle failed late"}),
        ("Warning=1 ToStdout=1 ToLog=1", {"stdout": "warned"}),
        ("Error=1 At=1 ToMono=1", {"stderr": "@marked failed"}),
        ("OnceWarning=1 ToALog=1", {"file": "warned middle failed late"}),
        ("OnceError=1 ToALogScr=1", {"file": "failed late", "stderr": "failed"}),
        ("IfEnabled=1", {"stderr": "enabled"}),
    ],
)
def test_the_keys_choose_what_is_logged_and_where(run, keys, expected):
    assert run(keys) == expected


def test_a_log_that_cannot_be_written_is_named(run):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run("ToLog=1 Logfile=missing/dp.log")
    assert "dp.log: the log cannot be written" in failure.value.stderr
