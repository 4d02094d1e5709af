"""The program in a process of its own, to be interrupted."""

import signal
import subprocess
import sys
import time

import pytest

# On Windows, SIGTERM is a kill that no handler sees.
KILL, KILLED = (signal.SIGTERM, 1) if sys.platform == "win32" else (signal.SIGKILL, -9)

_PROGRAM = """
import signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
from precise_dynamics import cli
from precise_dynamics.base import budget
from precise_dynamics.runs.storage import long_runs
from precise_dynamics.runs.sweeps import points
long_runs.CHECKPOINT_SECONDS = budget._REPORT_SECONDS = 0
def then_waiting(keep):
    return lambda *arguments: (keep(*arguments), time.sleep(120))
long_runs.LongRun._keep = then_waiting(long_runs.LongRun._keep)
points.Journal.add = then_waiting(points.Journal.add)
cli.main()
"""


def interrupt(arguments, when, sent):
    """Send the signal once `when()` holds, and return the exit status and standard error.

    The program waits for it after its first checkpoint or point, so even a short run is cut off.
    """
    if sys.platform == "win32" and sent != KILL:
        pytest.skip("Windows cannot send Ctrl-C to one process")
    command = [sys.executable, "-c", _PROGRAM, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            deadline = time.monotonic() + 120
            while not when():
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.005)
            process.send_signal(sent)
            error = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    return process.returncode, error.decode()
