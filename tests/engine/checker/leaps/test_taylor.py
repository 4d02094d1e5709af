"""A Taylor model holds the true value at every τ, whatever the guesses inside it are."""

from contextlib import suppress
from fractions import Fraction
from functools import partial
from unittest.mock import patch

import pytest
from flint import arb, arb_poly

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import series_terms
from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.checker.leaps.arithmetic import TaylorArithmetic
from precise_dynamics.engine.checker.leaps.taylor import TaylorModel, exponential
from precise_dynamics.engine.guesses import series
from precise_dynamics.engine.programs.operations import ELEMENTARY, either
from precise_dynamics.engine.programs.primitives import (
    clip,
    heights,
    invert,
    subtract_least,
    where_midpoint,
)
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.values import LinearMap, constant, entrywise, stack, variable
from precise_dynamics.regularizers import to_regularizer
from precise_dynamics.tracing import exp, log, maximum, minimum, where
from tests.engine.checker.leaps.cases import FINE

U = variable()
PLACES = [arb(k) / 16 for k in range(-16, 17)]
MODELS = TaylorArithmetic(RealBalls(100))
GENTLE = [0.5, 0.2, -0.1, 0.05, 0.02, 0.01]
"""It runs from about 0.16 to 0.68."""


def cubic(target, **options):
    return invert(lambda u: (u * u * u + u, 3 * u * u + 1), target, guess=0.5, **options)


def softmax(scores):
    return exp(scores) / exp(scores).sum()


SMOOTH = {
    **{name: partial(entrywise, name) for name in ELEMENTARY},
    "product": lambda u: u * (u + 1) * u,
    "quotient": lambda u: (2 - u) / (u + 1),
    "powers": lambda u: u ** Fraction(-5, 3) + u ** Fraction(2, 19),
    "matrix": lambda u: LinearMap([[Fraction(1, 3), Fraction(2)]])(stack([u, u * u])),
    "root": cubic,
    "steep softmax": lambda u: softmax(stack([u, u + u * u / 10**12, 2 * u]) * -(10**12)),
    "steep logarithm": lambda u: log(1 / (1 + exp(u * 10**9))) / 10**9,
    "faded": lambda u: exp(u * -(10**6)) + 1,
    **{
        name: lambda u, name=name: to_regularizer(name).choose(stack([u, 0, -u]))
        for name in ("entropy", "tsallis:1/3", "x*log(x) + x^2")
    },
}
KINKED = {
    "maximum near a": lambda u: maximum(u, "0.2"),
    "maximum near b": lambda u: maximum(u, "0.6"),
    "minimum": lambda u: minimum(3 * u, 1 - u),
    "clip": lambda u: clip(4 * u - 1),
    "least": lambda u: stack([u, 1 - u, "0.45"]).min(),
    "heights, one leaves": lambda u: heights(stack([4 * u, "1.2", "1.3"])),
    "heights, one joins": lambda u: heights(stack([4 * u, 3, "2.9"])),
    "either": lambda u: either(u - Fraction(1, 3), u, 5),
    "ramp": lambda u: maximum(u - Fraction(1, 3), 0) ** Fraction(3, 2),
    "steep quotient": lambda u: 1 / (u - Fraction(15, 100)),
    "wild exponential": lambda u: exp(20 * u),
    "clipped root": lambda u: cubic(4 * u, low=0.0, high=1.0, limits=(constant(0), constant(2))),
    "root below": lambda u: cubic(-u, low=0.0, high=1.0, limits=(constant(0), constant(2))),
}


def checked(function, coefficients=GENTLE, terms=8, radius=0.0):
    """Return the widest radius of the models, after holding them against fine values."""
    program = Program([U], [[function(U)]])
    with MODELS.active(), series_terms(terms):
        (models,) = MODELS.compile(program)(
            [TaylorModel(arb_poly(coefficients)).widened(arb(radius))]
        )
        polynomials = [model.polynomial for model in models]
    with FINE.active():
        for place in PLACES:
            for offset in {radius, -radius}:
                (truths,) = FINE.compile(program)([arb_poly(coefficients)(place) + offset])
                for polynomial, truth in zip(polynomials, truths, strict=True):
                    assert polynomial(place).is_finite()
                    assert polynomial(place).overlaps(truth), place
        return max(polynomial(arb(1)).rad() for polynomial in polynomials)


@pytest.mark.parametrize("name", SMOOTH)
def test_more_terms_make_a_smooth_function_tight(name):
    assert checked(SMOOTH[name], [0.5, 0.02, 0.001], terms=30) < 1e-15
    checked(SMOOTH[name], [0.5, 0.1, -0.02, 0.01, 0.01], terms=3)
    checked(SMOOTH[name], [0.5, 0.05], terms=12, radius=1e-15)


@pytest.mark.parametrize("name", KINKED)
def test_a_kink_within_the_range_is_covered(name):
    checked(KINKED[name])


def test_an_exact_tie_costs_no_width():
    assert checked(lambda u: maximum(u * 3 / 3, u)) < 1e-25


@pytest.mark.parametrize("name", ["exp", "sin", "log", "atan", "quotient"])
@pytest.mark.parametrize("noise", [[1e-3], [0, 1e-3], [0, 0, 0, -1e-3]], ids=str)
@pytest.mark.parametrize("calls", [{0}, {1}, {0, 1}], ids=str)
def test_a_corrupted_series_only_widens_the_model(name, noise, calls):
    honest, count = series.expansion, iter(range(99))

    def corrupted(*arguments):
        return honest(*arguments) + arb_poly(noise if next(count) in calls else [])

    with patch.object(series, "expansion", corrupted):
        checked(SMOOTH[name], [0.7, 0.1], terms=20)


@pytest.mark.parametrize("name", ["exp", "sin"])
@pytest.mark.parametrize("shift", [0.01, 1.01])
def test_a_series_that_solves_the_right_equation_from_the_wrong_start(name, shift):
    honest = series.expansion
    for start in (0.0, 1.5707963):
        with patch.object(series, "expansion", lambda f, p: honest(f, p + shift)):
            checked(SMOOTH[name], [start, 0.5], terms=20)


@pytest.mark.parametrize("noise", [1e-3, -0.3, 2.0])
@pytest.mark.parametrize("slope", [1e-3, 1.0, 1e9])
def test_a_corrupted_root_is_declined_or_covered(noise, slope):
    honest = MODELS.guesses.root_of

    def corrupted(*arguments):
        return honest(*arguments)[0] + noise, arb(slope)

    with patch.object(MODELS.guesses, "root_of", corrupted):
        try:
            checked(cubic, terms=20)
        except Undecided:
            assert (noise, slope) != (1e-3, 1.0)


def test_a_root_outside_the_interval_is_declined():
    """u³ − u = target has three roots, and rises through two of them."""

    def root(target):
        return invert(lambda u: (u * u * u - u, 3 * u * u - 1), target, low=0.6, guess=1.0)

    wrong = arb_poly([-1]), arb(2)
    with patch.object(MODELS.guesses, "root_of", return_value=wrong), pytest.raises(Undecided):
        checked(root, [0, 0.001])


@pytest.mark.parametrize(
    "function",
    [
        lambda u: 1 / (u - Fraction(1, 3)),
        lambda u: log(u - Fraction(1, 3)),
        lambda u: log(-u),
        lambda u: entrywise("asin", 2 * u),
        lambda u: entrywise("tan", 3 * u),
        lambda u: where(u - Fraction(1, 3), 1, 0),
        lambda u: (u - Fraction(1, 3)) ** Fraction(1, 19),
        lambda u: entrywise("step_size", u - Fraction(1, 3), 1),
    ],
)
def test_a_jump_or_an_operand_outside_the_domain_is_declined(function):
    program = Program([U], [[function(U)]])
    with MODELS.active(), series_terms(8), pytest.raises(Undecided):
        MODELS.compile(program)([TaylorModel(arb_poly(GENTLE))])


def test_the_ends_hold_a_trough_between_the_places_that_are_looked_at():
    with FINE.active():
        low, high = TaylorModel(arb_poly([1, -6, 9])).bounds()
        assert -0.01 < low <= 0 < 16 <= high < 16.01
        assert TaylorModel(arb_poly([10**20 + 1, 10**20])).sign() == 1


def test_a_wrong_exponential_may_grow_along_the_leap():
    """This guess errs only in its slope near τ = 0, and e^r magnifies that."""
    honest = series.expansion
    noise = arb_poly([0, 1e-3])
    with FINE.active(), series_terms(60):
        for _ in range(59):
            noise = arb_poly([0, 1e-3]) + (noise * 5).integral()
        with patch.object(series, "expansion", lambda f, p: honest(f, p) + noise):
            assert (
                exponential(TaylorModel(arb_poly([0, 5]))).polynomial(arb(1)).contains(arb(5).exp())
            )


def test_a_divisor_that_nears_zero_at_the_ends_is_not_taken_for_a_large_one():
    """Its terms show that it is positive, but the bounds from its slope lie far on both sides."""
    with suppress(Undecided):
        checked(lambda u: 1 / u, [1.001, *[0] * 999, -1], terms=1001)


def test_a_quotient_whose_series_diverges_is_bounded_by_a_constant():
    assert checked(lambda u: 1 / u, [1, 0, 3]) < 1.1


def test_a_sine_may_be_the_true_integral_of_a_wrong_cosine():
    honest, noises = series.expansion, iter([[0, 2e-3], [0, 0, 1e-4]])
    with patch.object(series, "expansion", lambda *a: honest(*a) + arb_poly(next(noises))):
        checked(SMOOTH["sin"], [0.7, 0.1], terms=20)


def test_a_root_needs_the_least_slope_of_both_sides_in_every_branch():
    root = invert(lambda u: (maximum(u, 100 * u), either(u, 100, 1)), U, guess=0.0)
    guess = patch.object(MODELS.guesses, "root_of", return_value=(arb_poly([1e-4]), arb(1)))
    with MODELS.active(), series_terms(8), guess:
        for (model,) in MODELS.branches(Program([U], [[root]]), [TaylorModel(arb_poly([-0.01]))]):
            assert model.polynomial(arb(0)).contains(arb(-0.01))


def test_the_least_of_steep_scores_is_not_chosen_by_their_loose_bounds():
    """The first score is least, but its bound has the higher middle. Measured from the second, it
    is negative, and the equation for the level then has a second, false root."""

    def strategy(u):
        first = exp(10 + u * Fraction(13, 10)) * (1 - u * Fraction(3, 10))
        scores = stack([first, exp(10 + u) * Fraction(5, 4), 10**9])
        return to_regularizer("log").choose(scores)

    false_root = arb_poly([1]), arb(1)
    with patch.object(MODELS.guesses, "root_of", return_value=false_root), suppress(Undecided):
        checked(strategy, [0, 1], terms=2)


def test_a_corrupted_series_does_not_turn_the_sign_of_a_steep_lead():
    """A negative lead would give the equation for the level a false root too."""
    score = exp(30 + U / 100)
    run = MODELS.compile(Program([U], [[where_midpoint(score, score, -score)]]))
    corrupted = patch.object(series, "expansion", return_value=arb_poly([-1]))
    with MODELS.active(), series_terms(8), corrupted:
        assert run([TaylorModel(arb_poly(GENTLE))])[0][0].sign() == 1


def test_every_branch_is_listed_even_if_a_guess_changes_between_runs():
    """The first test is a tie only in the later runs, where the guess for exp is poor."""
    program = Program([U], [[either(exp(U), 1, 0), either(U - Fraction(1, 3), 1, 0)]])
    honest, noises = series.expansion, iter([0])

    def corrupted(*arguments):
        return honest(*arguments) + next(noises, 10)

    with MODELS.active(), series_terms(8):
        with patch.object(series, "expansion", corrupted):
            branches = MODELS.branches(program, [TaylorModel(arb_poly(GENTLE))])
        assert {(1, 1), (1, 0)} <= {tuple(int(float(MODELS.point(s))) for s in b) for b in branches}


@pytest.mark.parametrize(
    "shifted",
    [lambda u: where_midpoint(u, u, -u), lambda u: subtract_least(stack([u, 0]))[1]],
    ids=["where_midpoint", "subtract_least"],
)
def test_a_free_choice_that_changes_between_runs_is_declined(shifted):
    """The side that is left for the second run belongs to a test that it no longer makes."""
    program = Program([U], [[either(shifted(exp(U) - 2) - Fraction(1, 4), 1, 0)]])
    honest, noises = series.expansion, iter([0])

    def corrupted(*arguments):
        return honest(*arguments) + next(noises, 10)

    with MODELS.active(), series_terms(8):
        wide = TaylorModel(arb_poly(GENTLE)).widened(arb(0.3))
        assert len(MODELS.branches(program, [wide])) == 2
        with (
            patch.object(series, "expansion", corrupted),
            pytest.raises(Undecided, match="changed"),
        ):
            MODELS.branches(program, [wide])
