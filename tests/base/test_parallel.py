import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.parallel import as_finished, report_progress

SCRIPT = """
import os, time
from precise_dynamics.base.parallel import as_finished

def wait(seconds):
    print(os.getpid(), flush=True)
    time.sleep(seconds)

try:
    list(as_finished(wait, [60, 60], jobs=2))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_result_and_report_comes_with_its_index(jobs):
    def square(n):
        report_progress(n, 8)
        print("noise")
        return n * n

    heard = {}
    results = dict(as_finished(square, [3, 1, 2], jobs=jobs, progress=heard.__setitem__))
    assert results == {0: 9, 1: 1, 2: 4}
    assert heard == {0: 3 / 8, 1: 1 / 8, 2: 2 / 8}


def test_a_slow_call_holds_back_neither_results_nor_closing():
    started = time.monotonic()
    results = as_finished(time.sleep, [60, 0], jobs=2)
    assert next(results) == (1, None)
    results.close()
    assert time.monotonic() - started < 30


def test_an_error_in_a_call_is_raised_as_itself():
    with pytest.raises(ValueError, match="invalid literal"):
        list(as_finished(int, ["1", "one"], jobs=2))


def test_a_dead_worker_is_an_error_or_is_replaced():
    def fragile(n):
        return n if n else os._exit(7)

    with pytest.raises(LimitError, match="worker process failed"):
        list(as_finished(fragile, [0, 1], jobs=2))
    results = as_finished(fragile, [0, 0, 5], jobs=2, on_crash=lambda error: "lost")
    assert dict(results) == {0: "lost", 1: "lost", 2: 5}


def test_a_crash_spares_the_call_beside_it(tmp_path):
    def call(role):
        if role == "crash":
            while not (tmp_path / "began").exists():
                time.sleep(0.01)
            os._exit(7)
        (tmp_path / "began").touch()
        while not (tmp_path / "crashed").exists():
            time.sleep(0.01)
        return role

    def on_crash(error):
        (tmp_path / "crashed").touch()

    results = as_finished(call, ["crash", "wait"], jobs=2, on_crash=on_crash)
    assert list(results) == [(0, None), (1, "wait")]


def test_work_that_cannot_be_sent_is_refused():
    with pytest.raises(InputError, match="jobs=1"):
        list(as_finished(id, [threading.Lock(), 1], jobs=2))


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "said"), [("SIGINT", "interrupted\n"), ("SIGKILL", "")])
def test_workers_of_an_unguarded_script_end_with_it(tmp_path, name, said):
    (tmp_path / "script.py").write_text(SCRIPT)
    script = subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert script.stderr.readline()
    assert script.stderr.readline()
    script.send_signal(getattr(signal, name))
    # The workers share standard error, so it closes only when they have all gone.
    out, err = script.communicate(timeout=30)
    assert out == said
    # After a kill, loky says that it has cleaned up.
    assert name == "SIGKILL" or not err
