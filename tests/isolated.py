"""Runs a test in a network namespace of its own, where it may broadcast and make interfaces."""

import functools
import inspect
import os
import select
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

_UNSHARE = ["unshare", "--net", "--map-root-user"]
_NEEDS = "needs unshare, iproute2 and the right to make network namespaces"
_CALL = "import runpy, sys; f = runpy.run_path(sys.argv[1])[sys.argv[2]]; getattr(f, 'body', f)()"


def shell(commands):
    subprocess.run(["sh", "-ec", commands], check=True)


@functools.cache
def _can_isolate():
    probe = [*_UNSHARE, "ip", "link", "add", "type", "veth"]
    try:
        return subprocess.run(probe, capture_output=True, env=_environment()).returncode == 0
    except FileNotFoundError:
        return False


def _environment():
    path = os.environ.get("PATH", "") + ":/usr/sbin:/sbin"
    imports = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    return os.environ | {"PATH": path, "PYTHONPATH": imports.rstrip(os.pathsep), "ANETPY_INI": ""}


def _command(function, setup):
    call = [sys.executable, "-c", _CALL, inspect.getfile(function), function.__name__]
    return ["sh", "-ec", f'ip link set lo up; {setup}\nexec "$@"', "sh", *call]


def isolated_command(command):
    """Return a command that runs another with nothing but loopback, or skip the test."""
    if not _can_isolate():
        pytest.skip(_NEEDS)
    return [
        *_UNSHARE,
        "sh",
        "-ec",
        'PATH=$PATH:/usr/sbin ip link set lo up; exec "$@"',
        "sh",
        *command,
    ]


def isolated(body):
    """Make a test of a function without arguments."""

    def test(tmp_path):
        if not _can_isolate():
            pytest.skip(_NEEDS)
        done = subprocess.run(
            _UNSHARE + _command(body, ""),
            cwd=tmp_path,
            env=_environment(),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    test.body = body
    return test


@contextmanager
def other_machine(function, cables, setup=""):
    """From an isolated test, run `function` in a second namespace, until its input closes.

    Each cable is a pair: the address at this end, and the one at that end. The function prints a
    line when it is ready, which is what this yields.
    """
    for number, (_, far) in enumerate(cables):
        setup = f"ip address add {far} dev far{number}; ip link set far{number} up; {setup}"
    command = ["unshare", "--net", *_command(function, f"echo; read plugged; {setup}")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as machine:
        machine.stdout.readline()
        for number, (near, _) in enumerate(cables):
            shell(
                f"ip link add near{number} type veth peer name far{number} netns {machine.pid};"
                f"ip address add {near} dev near{number}; ip link set near{number} up"
            )
        print(file=machine.stdin, flush=True)
        yield machine.stdout.readline().strip()
    assert machine.returncode == 0


def still_wanted():
    """For the function of `other_machine`: whether the test is still running."""
    return not select.select([sys.stdin], [], [], 0)[0]
