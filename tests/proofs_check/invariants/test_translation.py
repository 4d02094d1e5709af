"""The solver's terms, its text and the simulator must all mean the same."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import precise_dynamics as pd
from precise_dynamics import InputError
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.tracing import log
from proofs_check.invariants import (
    AnyChoiceMap,
    Function,
    Law,
    Play,
    greatest,
    least,
    parameters,
    varying_step,
)
from proofs_check.invariants.deduction import prove_in_order
from proofs_check.invariants.terms import parts

a, b, eta = parameters("a b eta")
VALUES = {a: Fraction(7, 3), b: Fraction(-1, 2), eta: Fraction(3, 5)}
MEANINGS = {
    "+": operator.add,
    "*": operator.mul,
    "/": operator.truediv,
    "<=": operator.le,
    ">=": operator.ge,
    ">": operator.gt,
    "-": lambda *args: args[0] - args[1] if len(args) == 2 else -args[0],
    "ite": lambda test, yes, no: yes if test else no,
}


def evaluate(roots, values):
    known = dict(values)
    for part in parts(roots):
        args = [known[arg] for arg in part.args]
        if part.op == "apply":  # The Euclidean choice map.
            known[part] = min(max((1 - args[0]) / 2, 0), 1)
        elif part not in known:
            known[part] = part.data if part.op == "number" else MEANINGS[part.op](*args)
    return [known[root] for root in roots]


SQUARE, WIDE = [[a, b], [0, 1]], [[a, b, 0], [0, 1, "1/3"]]


class Lazy:
    """Adds its two-action scores to a vector of losses."""

    def __init__(self, step, regularizer=None):
        self.step, self.R = step, regularizer or pd.Euclidean()

    def start(self, strategy):
        return (self.R.scores_of(strategy),)

    def play(self, state):
        return self.R.choose(state[0])

    def update(self, state, strategy, losses):
        return (state[0] + losses * self.step,)


class Greedy(Lazy):
    def update(self, state, strategy, losses):
        return (self.R.scores_of(strategy) + losses * self.step,)


class Counting(Lazy):
    def update(self, state, strategy, losses):
        self.step += 1
        return super().update(state, strategy, losses)


@pytest.mark.parametrize(
    ("losses", "rule", "options"),
    [
        (SQUARE, pd.OGDA, {}),
        (WIDE, pd.OGDA, {"alternate": True}),
        (SQUARE, pd.GDA, {"alternate": True, "start_x": ["1/5", "4/5"]}),
        (WIDE, pd.OGDA, {"rule_y": pd.GDA("1/3")}),
        (WIDE, lambda _: pd.RegretMatchingPlus(), {}),
        (SQUARE, lambda _: pd.GDA(pd.Decaying("1/2", 1)), {}),
        (SQUARE, lambda step: pd.OFTRL("euclidean", step), {"choice_map": AnyChoiceMap("1/2")}),
        (SQUARE, pd.Extragradient, {"rule_y": pd.OGDA("1/3"), "start_y": ["1/5", "4/5"]}),
        (WIDE, lambda step: pd.OFTRL("euclidean", step), {"alternate": True}),
        ([[a, b], [0, 1], [1, "1/3"]], pd.OGDA, {"alternate": True}),
        (WIDE, pd.SmoothPredictiveRegretMatchingPlus, {}),
        (WIDE, lambda _: pd.FictitiousPlay(), {}),
        (SQUARE, Lazy, {"start_x": ["1/5", "4/5"]}),
        (SQUARE, Greedy, {}),
    ],
)
def test_the_recurrence_is_the_simulators(losses, rule, options):
    play = Play(losses, rule(eta.traced), **options)
    game = pd.MatrixGame.from_losses([[VALUES.get(x, x) for x in row] for row in losses])
    shared = {name: value for name, value in options.items() if name != "choice_map"}
    run = pd.simulate(game, rule(VALUES[eta]), 6, digits=30, **shared)
    state = dict(zip(play.first, evaluate(list(play.first.values()), VALUES), strict=True))
    for t in range(1, 7):
        real = run.at(t)
        shown = evaluate([play.t, play.gap, *play.x, *play.y], VALUES | state)
        for ours, theirs in zip(shown, [t, real.gap, *real.x, *real.y], strict=True):
            assert abs(ours - to_fraction(theirs)) < Fraction(1, 10**25)
        following = evaluate(list(play.following.values()), VALUES | state)
        state = dict(zip(play.following, following, strict=True))


def test_mirror_descent_forgets_unless_the_regularizer_is_steep():
    def anchor_moves_freely(regularizer):
        play = Play(SQUARE, pd.OOMD(regularizer, eta.traced), choice_map=AnyChoiceMap(1))
        anchor, latest, _ = play.state_x
        return prove_in_order([], [play.next(anchor) == anchor + play.next(latest)]).verdict

    assert anchor_moves_freely("entropy") == "proved"
    assert anchor_moves_freely("euclidean") == "undecided"


def test_games_and_arrays_as_simulate_takes_them():
    for game in (pd.matching_pennies(), np.array([[-1, 1], [1, -1]])):
        play = Play(game, pd.OGDA(), start_x=np.array([0.25, 0.75]))
        first = dict(zip(play.first, evaluate(list(play.first.values()), {}), strict=True))
        assert evaluate([play.x[0], play.gap], first) == [Fraction(1, 4), Fraction(1, 2)]
        assert repr(play.gap <= play.x[0]) == "gap ≤ x[0]"


def _combined(operation, left, right):
    if operation is operator.truediv and right[1] == 0:
        return left
    exact = {least: min, greatest: max}.get(operation, operation)
    return operation(left[0], right[0]), exact(left[1], right[1])


OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv, least, greatest]
TERMS = st.recursive(
    st.sampled_from(list(VALUES.items()))
    | st.fractions(-9, 9, max_denominator=7).map(lambda x: (least(x), x)),
    lambda terms: (
        st.builds(_combined, st.sampled_from(OPERATIONS), terms, terms)
        | terms.map(lambda pair: (-(abs(pair[0]) ** 2), -(pair[1] ** 2)))
    ),
    max_leaves=8,
)


@settings(max_examples=25)
@given(TERMS)
def test_the_solver_reads_a_term_as_python_does(pair):
    term, value = pair
    fixed = [name == number for name, number in VALUES.items()]
    assert prove_in_order(fixed, [term == value]).verdict == "proved"
    assert prove_in_order(fixed, [term != value]).verdict == "undecided"


def test_the_text_grows_no_faster_than_the_term():
    term = a
    for _ in range(200):
        term = term + term
    proof = prove_in_order([a > 0], [term > 0])
    assert proof.verdict == "proved"
    assert len(proof.obligations[0].script) < 20_000


def test_equal_arguments_give_equal_values_and_names_mean_nothing():
    f, namesake = Function("f"), Function("f")
    assert prove_in_order([a == b], [f(a) == f(b)]).verdict == "proved"
    assert prove_in_order([a == b], [f(a) == namesake(b)]).verdict == "undecided"
    assert prove_in_order([], [f(a) == f(b)]).verdict == "undecided"


F = AnyChoiceMap(1)


def _with_F(rule):
    return Play(SQUARE, rule, choice_map=F)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: 0 < a < 1, "cannot decide"),
        (lambda: max(a, b), "least and greatest"),
        (lambda: a * (1 / 3), "not exact"),
        (lambda: Play([[1 / 3, 0], [0, 1]], pd.OGDA()), "not exact"),
        (lambda: a / 0, "divided by zero"),
        (lambda: a**0.5, "must be whole"),
        (lambda: a + (b > 0), "is a condition"),
        (lambda: F(a, b), "takes one number"),
        (lambda: Law(lambda u: u > Play(SQUARE, pd.OGDA()).t), "only parameters"),
        (lambda: Law(lambda u: u > 0).at(1, 2), "not 2"),
        (lambda: AnyChoiceMap(Play(SQUARE, pd.OGDA()).t), "only parameters"),
        (lambda: Play([a, b], pd.OGDA()), "list of numbers"),
        (lambda: Play([[a, b], [1]], pd.OGDA()), "ragged"),
        (lambda: Play(["12", "34"], pd.OGDA()), "list of numbers"),
        (lambda: Play(pd.duplicate(pd.matching_pennies(), 2, "1/3"), pd.OGDA()), "'root'"),
        (lambda: Play(SQUARE, pd.OGDA(), choice_map="F"), "must be an AnyChoiceMap"),
        (lambda: Law(a > 0), "a law is a function"),
        (lambda: Play([], pd.OGDA()), "at least one row"),
        (lambda: Play(SQUARE, "ogda"), "is not a rule"),
        (lambda: Play(SQUARE, pd.OGDA(), start_x=[1]), "must have 2 probabilities"),
        (lambda: Play(SQUARE, pd.OGDA(), start_y=[1, 1]), "add up to exactly 1"),
        (lambda: Play(SQUARE, pd.OGDA()).step_sum, "varying_step"),
        (lambda: Play(SQUARE, pd.OFTRL("tsallis:1/3")), "give Play a choice_map"),
        (lambda: Play(WIDE, pd.OMWU(), choice_map=F), "two actions"),
        (lambda: Play(SQUARE, pd.OMWU(), rule_y=pd.OGDA(), choice_map=F), "two different"),
        (lambda: Play(SQUARE, pd.OMWU(), start_x=["1/3", "2/3"], choice_map=F), "uniform"),
        (lambda: _with_F(pd.OMWU()).beside(_with_F(pd.OGDA())), "two different"),
        (lambda: Play(SQUARE, Greedy(1, F.regularizer)), "scores_of"),
        (lambda: Play(SQUARE, Lazy(1), choice_map=F), "use F.regularizer"),
        (lambda: F.regularizer.gradient(a.traced), "does not determine"),
        (lambda: pd.simulate(pd.a_delta(0.1), pd.OFTRL(F.regularizer), 3), "only a Play"),
        (lambda: pd.simulate(pd.a_delta(0.1), Lazy(eta.traced), 3), "only a Play"),
        (lambda: pd.simulate(pd.a_delta(0.1), pd.OGDA(eta.traced), 3), "no value of its own"),
        (lambda: log(Play(SQUARE, pd.OGDA()).x[0]), "from proofs_check.invariants"),
        (lambda: Fraction(99, 100) ** Play(SQUARE, pd.OGDA()).t, "cannot be an exponent"),
        (lambda: Play([[varying_step(), 0], [0, 1]], pd.OGDA()), "only parameters"),
        (lambda: Play(SQUARE, pd.ExtragradientRegretMatchingPlus(), choice_map=F), "no regul"),
        (lambda: Play(SQUARE, Counting(1)), "changes self.step"),
        (lambda: Play(SQUARE, pd.OGDA), "is not a rule"),
        (lambda: Play(SQUARE, pd.MWU(varying_step().traced), alternate=True), "next round's step"),
    ],
)
def test_bad_input(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_numbers_of_many_digits():
    assert prove_in_order([a > 0, a <= Fraction(1, 10**5000)], [a < 1]).verdict == "proved"


def test_a_polynomial_that_is_too_large_to_multiply_out_is_refused():
    c, d = parameters("c d")
    with pytest.raises(InputError, match="10,000 terms"):
        prove_in_order([], [(a + b + c + d) ** 64 > (a + b) ** 64 + c], time_limit=1)
    with pytest.raises(InputError, match="degree over 10,000"):
        prove_in_order([a > 1], [((a**64) ** 64) ** 64 > a], time_limit=1)
