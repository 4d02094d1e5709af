import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from precise_dynamics import OMWU, a_delta, simulate
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.balls import working_precision
from proofs_check import Ball, check_assumptions, check_lemma, check_theorem
from proofs_check.strategies import step_sizes


def run(digits, arithmetic):
    game = a_delta("1/100")
    return simulate(game, OMWU(), 300, digits=digits, arithmetic=arithmetic).last.as_text()


JOBS = [
    lambda: run(1000, "arb"),
    lambda: run(5, "arb"),
    lambda: run(200, "mpmath"),
    lambda: check_assumptions("x*log(x) + x^2").to_json(),
    lambda: check_theorem("euclidean", digits=50).to_json(),
    lambda: check_lemma(lambda eta: Ball(eta).exp() > 1 + eta, eta=step_sizes(), examples=30),
]


def test_runs_and_checks_in_threads_give_what_they_give_alone():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(JOBS)) as pool:
            together = list(pool.map(lambda job: job(), JOBS))
    finally:
        sys.setswitchinterval(interval)
    assert together == [job() for job in JOBS]


def test_a_property_that_waits_for_the_precision_blocks_no_other_object():
    has_begun = threading.Event()

    class Lazy:
        @cached_property
        def value(self):
            has_begun.set()
            with working_precision(64):
                return object()

    def holder():
        with working_precision(64):
            waiter.start()
            has_begun.wait()
            found.append(shared.value)

    shared, found = Lazy(), []
    waiter = threading.Thread(target=lambda: found.append(shared.value), daemon=True)
    threads = [threading.Thread(target=holder, daemon=True), waiter]
    threads[0].start()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()
    assert found == [shared.value] * 2
