import signal
import time
from fractions import Fraction

import numpy as np
import pytest

from precise_dynamics import (
    FTRL,
    OFTRL,
    OGDA,
    OMD,
    OMWU,
    OOMD,
    Adaptive,
    Decaying,
    Formula,
    InputError,
    LimitError,
    Limits,
    LogBarrier,
    MatrixGame,
    PredictiveRegretMatchingPlus,
    RegretMatching,
    RegretMatchingPlus,
    Tsallis,
    a_delta,
    duplicate,
    random_game,
    simulate,
    stage_times,
)
from precise_dynamics.engine.arithmetics.float64 import native
from precise_dynamics.engine.arithmetics.float64.walker import FloatWalker
from precise_dynamics.engine.arithmetics.walker import Checkpoint
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup
from precise_dynamics.tracing import exp, log, maximum, sqrt, stack

# Two actions and many take different paths, so one kernel on this shape tests both.
WIDE = random_game(2, 11, 1)
MEASURES = ("best", "random", "average", "regret")


def floats(game, rule, steps, **options):
    return simulate(game, rule, steps, arithmetic="float64", **options)


def table(run):
    return np.column_stack([run.gaps, run.xs, run.ys, *run.curves.values()])


class Delayed:
    """Moves vectors within its state, and takes them apart."""

    def start(self, strategy):
        return 0 * strategy, 0 * strategy, 0 * strategy

    def play(self, state):
        weights = exp(-state[2]) + sqrt(stack(range(1, len(state[2]) + 1)))
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        turned = stack(losses[i - 1] for i in range(len(losses)))
        return log(1 + abs(turned)) ** Fraction(4, 3) - losses.max(), state[0], state[1]


CASES = {
    "entropy": (WIDE, OMWU(), {}),
    "euclidean": (WIDE, OGDA("1/2"), {"alternate": True, "measures": MEASURES}),
    "log barrier": (WIDE, FTRL(LogBarrier(), Adaptive(1)), {"start_x": ["1/5", "4/5"]}),
    "tsallis": (WIDE, OMD(Tsallis("1/3"), Decaying(1, "1/3")), {}),
    "one action": (random_game(2, 1, 1), OFTRL(Tsallis("1/2")), {}),
    "steep formula": (random_game(2, 3, 1), OFTRL(Formula("x*log(x) + x^2"), 1), {}),
    "clipped formula": (random_game(2, 3, 1), OOMD(Formula("x^2 + cosh(x)"), 3), {}),
    "regret matching": (WIDE, RegretMatching(), {"rule_y": PredictiveRegretMatchingPlus()}),
    "own rule": (
        duplicate(random_game(2, 3, 2), 2, "1/2"),
        Delayed(),
        {"rule_y": RegretMatchingPlus()},
    ),
}


@pytest.mark.parametrize(("game", "rule", "options"), CASES.values(), ids=CASES)
def test_agrees_with_arb(game, rule, options):
    proved = simulate(game, rule, 25, digits=20, **options)
    run = floats(game, rule, 25, **options)
    assert not run.certified
    np.testing.assert_allclose(table(run), table(proved), rtol=0, atol=1e-11)

    walker = FloatWalker(run.orbit.system, run.orbit.sampled, run.orbit.front.here)
    uncompiled = walker.evaluate([run.orbit.round.gap])
    assert uncompiled == pytest.approx([float(proved.last.gap)], abs=1e-11)


def test_the_papers_curve():
    gap = floats(a_delta("0.01"), OMWU(), 20_000).last.gap
    assert gap == pytest.approx(0.43082746316923118, abs=1e-9)


def test_stage_times_agree_with_arb():
    found, proved = (stage_times("0.01", OMWU(), arithmetic=a) for a in ("float64", "arb"))
    assert (found.Ts, found.T1, found.T2, found.T3) == (proved.Ts, proved.T1, proved.T2, proved.T3)


def test_other_numbers_and_sizes_need_no_new_kernel():
    floats(WIDE, OMWU(), 2)
    kernels = native.machine_code.cache_info().misses
    for columns in (3, 8, 9, 40):
        game, rule = random_game(2, columns, columns), OMWU(Fraction(1, columns))
        exact = simulate(game, rule, 8, digits=20, arithmetic="mpmath")
        np.testing.assert_allclose(table(floats(game, rule, 8)), table(exact), atol=1e-13)
    assert native.machine_code.cache_info().misses == kernels


def test_big_losses_do_not_overflow():
    run = floats(MatrixGame.from_losses([[20000, 0], [0, 0]]), OMWU(), 50)
    assert run.at(2).x == (0, 1)
    assert np.isfinite(table(run)).all()


def test_a_weight_comes_back_from_below_the_range():
    game = MatrixGame.from_losses([[20000, 0, 0], [0, 10000, 9000]])
    run, proved = floats(game, OMWU(), 12), simulate(game, OMWU(), 12, digits=20)
    weights = run.ys[:, 0]
    assert weights[np.flatnonzero(weights == 0)[0] :].max() > 0.99
    np.testing.assert_allclose(table(run), table(proved), atol=1e-7)


@pytest.mark.parametrize("entry", ["1e400", "-1e400", "1e-400"])
def test_refuses_entries_beyond_the_range(entry):
    for rows in ([[entry, 0], [0, 1]], [[entry, 0, 1], [0, 1, 2]]):
        with pytest.raises(InputError, match="beyond float64's range"):
            floats(MatrixGame.from_losses(rows), OMWU(), 5)


def test_names_the_round_that_overflows():
    game = MatrixGame.from_losses([["1e307"] * 3, ["-1e307"] * 3])
    # The lead grows by 2e307 a round.
    with pytest.raises(InputError, match="in round 9 a number became infinite"):
        floats(game, OMWU(), 100)


def test_a_nan_is_not_hidden_by_a_clip():
    with pytest.raises(InputError, match="in round 5, the measure m is undefined"):
        floats(a_delta("0.1"), OGDA(), 100, measures={"m": lambda r: maximum(sqrt(4 - r.t), 0)})


def test_stretches_and_resumption_do_not_change_a_bit():
    chaotic = MatrixGame.from_losses([[1, 0, "1/2"], [0, 2, "1/2"]])
    dynamics = Dynamics(Setup.checked(chaotic, OMWU(3)))
    whole, pieces = (FloatWalker(dynamics.system, dynamics.sampled) for _ in range(2))
    whole.advance(3000)
    for stop in (2, 3, 700, 2999, 3000):
        here = Checkpoint(pieces.t, np.array(pieces.here.numbers))
        pieces = FloatWalker(dynamics.system, dynamics.sampled, here)
        pieces.advance(stop)
    assert (pieces.t, pieces.here.numbers) == (3000, whole.here.numbers)

    run = floats(chaotic, OMWU(3), 3000)
    assert run.at(2500).y == tuple(run.ys[2499])


def test_an_endless_run_stops_early():
    with pytest.raises(LimitError, match="would take about"):
        floats(a_delta("0.01"), OMWU(), 10**15, limits=Limits(seconds=3600))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_an_interrupt_is_heard():
    floats(a_delta("0.01"), OMWU(), 2)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    started = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            floats(a_delta("0.01"), OMWU(), 10**9)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert time.process_time() - started < 5
