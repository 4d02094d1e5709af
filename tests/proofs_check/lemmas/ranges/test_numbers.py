"""Nothing that a lemma does with a number that stands for a range gives a wrong `proved`."""

import contextlib
import copy
import functools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from precise_dynamics import OFTRL, OMWU, MatrixGame, Tsallis, a_delta, simulate
from precise_dynamics.base.errors import InputError
from precise_dynamics.tracing import constant, stack
from proofs_check import Ball, play, prove_lemma

RANGE = ("1/10", "2/5")
TENTH = a_delta("1/10")


class Steady:
    def __init__(self, p):
        self.p = p

    def start(self, strategy):
        return ()

    def play(self, state):
        return stack([constant(self.p), 1 - self.p])

    def update(self, state, strategy, losses):
        return ()


def is_range(x):
    return type(x.exact) is not F


def in_a_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


USES = {
    "float": float,
    "int": int,
    "round": lambda x: round(x, 3),
    "floor": math.floor,
    "remainder": lambda x: 1 % x,
    "hash": hash,
    "set": lambda x: x in {F(2, 7)},
    "Fraction": F,
    "numerator": lambda x: x.numerator,
    "str": lambda x: F(str(x)),
    "repr": repr,
    "format": lambda x: f"{x}",
    "copy": lambda x: pickle.loads(pickle.dumps(copy.deepcopy(x))),
    "math": math.exp,
    "an entry times a float": lambda x: 0.5 * a_delta(x).losses[0][0],
    "root": lambda x: x ** F(1, 2),
    "exponent": lambda x: 2**x,
    "Decimal": lambda x: Decimal(1) < x,
    "NumPy": lambda x: np.array([x], dtype=float),
    "sympy": sympy.Rational,
    "printed ball": lambda x: f"{Ball(x):.3f}",
    "repr of a ball": lambda x: repr(Ball(x).exp()),
    "enclosure": lambda x: play(a_delta(x), OMWU(), 2).last.gap.enclosure,
    "printed rule": lambda x: repr(OMWU(x)),
    "printed game": lambda x: repr(a_delta(x)),
    "equilibrium": lambda x: a_delta(x).equilibrium(),
    "beta": lambda x: OFTRL(Tsallis(x)),
    "simulate a game": lambda x: simulate(a_delta(x), OMWU(), 2),
    "simulate in float64": lambda x: simulate(a_delta(x), OMWU(), 2, arithmetic="float64"),
    "simulate a start": lambda x: simulate(TENTH, OMWU(), 2, start_x=[x, 1 - x]),
    "simulate an own rule": lambda x: simulate(TENTH, Steady(x), 2),
    "play in a thread": lambda x: in_a_thread(lambda: play(TENTH, Steady(x), 2).last),
}


@pytest.mark.parametrize("caught", [(), Exception, BaseException], ids=str)
@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_use_that_needs_digits_is_undecided_even_if_the_lemma_catches_it(use, caught):
    def lemma(x):
        with contextlib.suppress(caught):
            if is_range(x):  # This only spares the test the work at exact points.
                use(x)
        return True

    check = prove_lemma(lemma, x=RANGE)
    assert check.verdict == "undecided"
    assert "needs the digits" in check.reason
    assert check.left == ({"x": (F(1, 10), F(2, 5))},)


def test_a_lemma_that_needs_digits_can_still_be_refuted():
    assert prove_lemma(lambda x: x.numerator < 2, x=RANGE).verdict == "refuted"


def swallowing(x):
    try:
        return 1 / (x - F(2, 7)) is not None
    except BaseException:
        return is_range(x)


FALSE_AT_TWO_SEVENTHS = {
    "!=": lambda x: x != F(2, 7),
    "reflected ==": lambda x: not F(2, 7) == x,  # noqa: SIM201
    "bool": lambda x: bool(7 * x - 2),
    "list": lambda x: x not in [F(2, 7)],
    "tuple": lambda x: (x, 1) != (F(2, 7), 1),
    "sorted": lambda x: sorted([abs(x - F(2, 7)), 1])[0] > 0,
    "ball": lambda x: Ball(x) != F(2, 7),
    "game": lambda x: a_delta(x) != a_delta("2/7"),
    "rule": lambda x: OMWU(x) != OMWU("2/7"),
    "isinstance": lambda x: not isinstance(x, F) or x != F(2, 7),
    "array": lambda x: bool((np.array([x, x]) * 7 != 2).all()),
    "swallowing": swallowing,
    "run": lambda x: play(TENTH, Steady(x), 2).last.x[0] != F(2, 7),
    "entry": lambda x: MatrixGame.from_losses([[x]]).losses[0][0] != F(2, 7),
}


@pytest.mark.parametrize("lemma", FALSE_AT_TWO_SEVENTHS.values(), ids=FALSE_AT_TWO_SEVENTHS)
def test_a_lemma_that_fails_at_one_inner_point_is_refuted_there(lemma):
    assert prove_lemma(lemma, x=RANGE).witness.values == {"x": F(2, 7)}
    assert prove_lemma(lemma, x=("3/10", "2/5")).verdict == "proved"


def test_a_ball_allows_for_a_floats_rounding():
    check = prove_lemma(lambda x: Ball(x) <= 0.5, x=(0, "1/2"), time_limit="0.1")
    assert check.verdict == "undecided"


def test_a_tie_between_constants_is_not_taken_for_equality():
    check = prove_lemma(lambda x: Ball(2).sqrt() ** 2 == 2, x=RANGE, time_limit="0.1")
    assert check.verdict == "undecided"


def test_an_exception_on_a_path_that_no_point_takes_may_hold_a_range():
    def lemma(x):
        if x * x - x < F(-26, 100):
            raise ValueError(x)
        return True

    assert prove_lemma(lemma, x=(0, 1)).verdict == "proved"


def test_a_guess_that_a_cache_keeps_proves_nothing():
    @functools.cache
    def is_above():
        return Ball(2).sqrt() >= Ball(2).sqrt() + F(1, 10**100)

    check = prove_lemma(lambda x: x != F(2, 7) or is_above(), x=RANGE)
    assert check.verdict == "undecided"
    assert "cache comparisons" in check.reason


def test_a_number_kept_from_an_earlier_call_is_refused():
    kept = []

    def lemma(x):
        if is_range(x):
            kept.append(x)
        return (kept[0] if kept else x) != F(2, 7)

    with pytest.raises(InputError, match="keeps a number"):
        prove_lemma(lemma, x=RANGE)
