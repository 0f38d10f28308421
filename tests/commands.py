"""Runs a game's command in real processes, in a folder of their own and with no display."""

import os
import subprocess
import sys
from contextlib import ExitStack

PATIENCE = 240
BAD_NETWORK = "[Debug]\npktloss=20\nbackbone_ms=20\nlan=udp://127.0.0.1\n"
HIDDEN = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "ANETPY_INI", "FORCE_COLOR")


class Commands(ExitStack):
    """Call it with a command line. Leaving its `with` block ends what it started."""

    def __init__(self, module, folder):
        super().__init__()
        self._command = [sys.executable, "-m", module]
        self._folder = folder
        self.environment = {key: value for key, value in os.environ.items() if key not in HIDDEN}
        for key in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"):
            self.environment[key] = str(folder)

    def __call__(self, line, *more, command=None):
        process = subprocess.Popen(
            [*(command or self._command), *line.split(), *more],
            cwd=self._folder,
            env=self.environment,
            encoding="utf-8",
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process


def output(process, typed=None):
    out, error = process.communicate(typed, timeout=PATIENCE)
    assert process.returncode == 0, error
    return out


def failure(process):
    out, error = process.communicate(timeout=PATIENCE)
    assert (process.returncode, out) == (1, "")
    (line,) = error.splitlines()
    return line


def address_of(host):
    return next(line for line in host.stderr if line.startswith("Hosting at ")).split()[-1]
