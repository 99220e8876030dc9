"""Real processes and loopback ports for tests."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("EDGESEG_TEST_DATA", ROOT.parent / "shared" / "data"))
EDGESEG = [sys.executable, "-m", "edgeseg"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def free_address():
    return f"tcp://127.0.0.1:{free_port()}"


def edgeseg(*arguments, timeout=200, **options):
    """Run a command to its end."""
    command = [*EDGESEG, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


@contextlib.contextmanager
def running(*arguments, **options):
    """Start a command, and kill it on the way out if it is still going."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([*EDGESEG, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, timeout=60):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.02)
    return value


def assert_refused(process, *words):
    """A failure as users should meet it: one line that names the cause."""
    assert process.returncode != 0
    assert len(process.stderr.strip().splitlines()) == 1, process.stderr
    for word in words:
        assert word in process.stderr
