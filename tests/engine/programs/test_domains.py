"""A formula is undefined wherever one of its written operations is, whatever cancels."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from precise_dynamics import (
    OGDA,
    OMWU,
    InputError,
    LimitError,
    MatrixGame,
    a_delta,
    simulate,
)
from precise_dynamics.tracing import log, sqrt, where
from tests.stored.cases import Forgetful

GAME = a_delta("1/10")
DOMINATED = MatrixGame.from_losses([[1, 1], [0, 0]])
"""With OGDA, x1 falls by 1/20 in each round, and is 0 from round 10 on."""

UNDEFINED = {
    "sqrt(x1-2)^2": "root of a negative",
    "(x1-2)^(1/3)*(x1-2)^(2/3)": "root of a negative",
    "((x1-2)^(1/17))^17": "root of a negative",
    "exp(log(-gap))": "logarithm",
    "log(x1-2)-log(x1-2)": "logarithm",
    "0*log(-t)": "logarithm",
    "log(-t)^0": "logarithm",
    "1^log(-t)": "logarithm",
    "atan(log(t-1))": "logarithm",
    "(t-1)/(t-1)": "divides by zero",
    "1/(1/(t-1))": "divides by zero",
    "1/log(t)": "divides by zero",
    "sin(asin(t+1))": "asin or acos",
    "tanh(atanh(t))": "atanh",
    "0*cot(t-1)": "divides by zero",
    lambda r: 0 * log(-r.gap): "logarithm",
    lambda r: (sqrt(r.x - 2) ** 0).sum(): "root of a negative",
    lambda r: 1 / log(r.t): "divides by zero",
}


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
@pytest.mark.parametrize("rule", [OMWU(), OGDA()], ids=repr)
@pytest.mark.parametrize("formula", UNDEFINED)
def test_an_undefined_measure_is_refused_in_round_1(formula, rule, arithmetic):
    complaint = f"in round 1, the measure m is undefined: .*{UNDEFINED[formula]}"
    with pytest.raises(InputError, match=complaint):
        simulate(GAME, rule, 10**5, digits=10, arithmetic=arithmetic, measures={"m": formula})


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath", "float64"])
def test_conditions_and_questions_keep_their_domains(arithmetic):
    run = simulate(GAME, OMWU(), 20, digits=10, arithmetic=arithmetic)
    with pytest.raises(InputError, match="in round 5, the condition is undefined"):
        run.first("(t-5)/(t-5) < 1")
    with pytest.raises(InputError, match="in round 8, the quantity is undefined"):
        run.mean("sqrt(7-t)^2")
    assert run.mean("exp(log(t-2))", start=3) == 9.5


def test_every_question_and_until_refuse_an_undefined_function():
    run = simulate(GAME, OMWU(), 20, digits=10)
    for ask in (run.least, run.greatest, run.mean):
        with pytest.raises(InputError, match="in round 7, the quantity is undefined"):
            ask(lambda r: 0 * log(7 - r.t))
    with pytest.raises(InputError, match="in round 7, the condition is undefined"):
        simulate(GAME, OMWU(), 20, until=lambda r: r.gap < 0 * log(7 - r.t))


def test_a_weight_of_exactly_zero_is_no_divisor_but_has_a_root():
    with pytest.raises(InputError, match="in round 10, the measure m is undefined"):
        simulate(DOMINATED, OGDA(), 20, measures={"m": "x1/x1"})
    measures = {"m": "sqrt(x1)^2", "entropy": lambda r: where(r.x, r.x * log(r.x), 0).sum()}
    last = simulate(DOMINATED, OGDA("1/8"), 20, measures=measures).last
    assert last.measures == {"m": 0, "entropy": 0}


def test_a_loss_of_zero_cancels_nothing():
    with pytest.raises(InputError, match="the measure m is undefined"):
        simulate(DOMINATED, OMWU(), 5, measures={"m": lambda r: r.losses[0][1] * log(-r.x).sum()})


def test_a_leap_skips_no_undefined_round():
    run = simulate(a_delta("1e-6"), OMWU(), 10**7, digits=10)
    with pytest.raises(InputError, match="in round 5,000,000, the condition is undefined"):
        run.first("(t - 5e6)/(t - 5e6) < 1/2")


def test_a_formula_at_the_edge_of_its_domain_is_not_called_undefined():
    """The centre of the enclosure reaches the equilibrium exactly, and the run never does."""
    game = MatrixGame.from_losses([[3, 0], [0, 1]])
    run = simulate(game, OGDA("1/4"), 3000, digits=5, measures={"m": "log(gap)"})
    assert run.certified
    assert run.last.measures["m"] < -100


class WithUndefinedTerm(Forgetful):
    def update(self, state, strategy, losses):
        return (super().update(state, strategy, losses)[0] + 0 * log(-strategy[0]),)


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
@pytest.mark.parametrize(
    "rule",
    [
        OMWU(lambda t: 0.1 + 0 * log(-t)),
        OGDA(lambda t: sqrt(2 - t) ** 0 / 10),
        WithUndefinedTerm(1, 1),
    ],
)
def test_a_step_size_or_rule_keeps_its_domain(rule, arithmetic):
    with pytest.raises((InputError, LimitError), match="undefined"):
        simulate(GAME, rule, 5, digits=5, arithmetic=arithmetic)


@pytest.mark.parametrize("eta", ["0.1 + 0*log(-1)", "sqrt(3 - pi)^2 + 1", "log(1)/log(1)"])
def test_a_constant_step_size_keeps_its_domain(eta):
    with pytest.raises(InputError, match=r"not real|not finite"):
        OMWU(eta)


def _extended(parts):
    shapes = ["({0})-({0})", "({0})/({0})", "0*({0})", "({0})**0", "sqrt({0})**2", "exp(log({0}))"]
    shapes += ["log({0})", "sqrt({0})", "1/({0})", "({0})*({1})", "({0})+({1})", "({0})/({1})"]
    return st.builds(str.format, st.sampled_from(shapes), parts, parts)


@settings(max_examples=120)
@given(st.recursive(st.sampled_from(["t", "t-1", "t-3", "5-2*t", "x1"]), _extended, max_leaves=6))
def test_a_formula_means_what_python_computes_from_its_text(text):
    try:
        expected = eval(text, vars(math) | {"t": 1, "x1": 0.5})
    except (ValueError, ZeroDivisionError):
        expected = None
    try:
        found = simulate(GAME, OMWU(), 1, digits=12, measures={"m": text}).last.measures["m"]
    except (InputError, LimitError):
        found = None
    assert found is None if expected is None else float(found) == pytest.approx(expected)
