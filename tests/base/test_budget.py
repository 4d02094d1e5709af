import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from precise_dynamics import OMWU, a_delta, simulate
from precise_dynamics.base.budget import Budget, Pace, check_deadline, deadline, interruptibly
from precise_dynamics.base.errors import LimitError


def catches_everything():
    while True:
        with suppress(Exception):
            sum(range(100))


def checking_loop():
    while True:
        check_deadline()


@pytest.mark.parametrize(
    "work",
    [
        checking_loop,
        lambda: interruptibly(catches_everything),
        lambda: simulate(a_delta("1/100"), OMWU(), 10**6, digits=1000).last,
    ],
)
def test_the_earliest_deadline_stops_work_in_any_thread(work):
    def limited():
        with deadline(60, "all"), deadline(0.05, "the loop"), deadline(60, "a part"):
            work()

    with pytest.raises(LimitError, match=r"the loop reached the time limit of 0\.05 s"):
        limited()
    with ThreadPoolExecutor() as pool, pytest.raises(LimitError, match="the loop"):
        pool.submit(limited).result()


def test_other_code_and_other_threads_are_never_interrupted():
    with deadline(0.1, "the block"):
        with suppress(LimitError):
            interruptibly(int)  # This starts the thread that interrupts.
        time.sleep(0.2)
        check_deadline()  # Waiting, as on a busy machine, takes none of the time.
        busy_until = time.thread_time() + 0.3
        while time.thread_time() < busy_until:
            pass
        with ThreadPoolExecutor() as pool:
            assert pool.submit(interruptibly, int, "3").result() == 3
        with pytest.raises(LimitError):
            check_deadline()
    check_deadline()


def test_one_hopeless_moment_is_no_forecast_but_two_are(monkeypatch):
    now = [0]
    monkeypatch.setattr(time, "thread_time", lambda: now[0])
    pace, stop, forecasts = Pace(Budget(1), 0), 10**6, []
    for now[0], may_leap in enumerate([True, False, True, False, False], 1):
        t = 1000 * now[0]
        forecasts.append(pace.at_present_rate(t, stop, t if may_leap else stop))
    assert forecasts == [1, 2, 3, 4, 1000]
