import json
import math
from fractions import Fraction as F

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from precise_dynamics import (
    MWU,
    OFTRL,
    OGDA,
    OMWU,
    Adaptive,
    Decaying,
    FictitiousPlay,
    MatrixGame,
    NormalFormGame,
    RegretMatchingPlus,
    a_delta,
    a_delta_xy,
)
from precise_dynamics.base.errors import InputError
from precise_dynamics.regularizers import Entropy
from precise_dynamics.tracing import constant, exp, log, sqrt, stack
from proofs_check import Ball, play, prove_lemma, weight
from proofs_check.lemmas.judging import Truth, judge
from proofs_check.lemmas.ranges.boxes import ParameterBox, merged


class Hedge:
    def __init__(self, eta):
        self.eta = eta

    def start(self, strategy):
        return (-log(strategy),)

    def play(self, state):
        weights = exp(-state[0])
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        return (state[0] + constant(self.eta) * losses,)


class ScoredHedge:
    """It adds `scores_of` to a vector, which on two actions takes the simulator's help."""

    def start(self, strategy):
        return (Entropy().scores_of(strategy),)

    def play(self, state):
        return Entropy().choose(state[0])

    def update(self, state, strategy, losses):
        return (state[0] + losses / 10,)


def three_by_three(corner=0):
    return MatrixGame.from_losses([[corner, 1, -1], [-1, 0, 2], [1, -1, 0]])


def last_gap(game, rule, **options):
    return play(game, rule, 8, **options).last.gap


def measured(rule, name, **options):
    measures = options.pop("measures", name)
    return play(three_by_three(), rule, 12, measures=measures, **options).last.measures[name]


def three_players(a):
    arrays = [[[[a, 1], [0, 2]], [[1, 0], [1, a]]], [[[0, 1], [a, 2]], [[1, 0], [2, 0]]]]
    return NormalFormGame.from_losses([*arrays, [[[1, 0], [0, 1]], [[0, 1], [1 - a, 0]]]])


TENTH = a_delta("1/10")
QUANTITIES = {
    "delta": lambda a: last_gap(a_delta(a), OMWU()),
    "delta_xy": lambda a: last_gap(a_delta_xy(a, a / 2), OGDA()),
    "losses": lambda a: last_gap(three_by_three(a), OMWU()),
    "payoffs": lambda a: last_gap(MatrixGame.from_payoffs([[a * a, -1], [-a, 2]]), MWU()),
    "three players": lambda a: last_gap(three_players(a), OMWU()),
    "eta": lambda a: last_gap(TENTH, OFTRL("tsallis:1/3", a)),
    "eta_y": lambda a: last_gap(TENTH, OMWU(), rule_y=OGDA(1 / (1 + a)), alternate=True),
    "decay": lambda a: last_gap(TENTH, OMWU(Decaying(a))),
    "adaptive": lambda a: last_gap(TENTH, OMWU(Adaptive(a))),
    "schedule": lambda a: last_gap(TENTH, OMWU(lambda t: a / sqrt(t))),
    "start": lambda a: last_gap(TENTH, OMWU(), start_x=[a, 1 - a]),
    "start of an own rule": lambda a: last_gap(TENTH, ScoredHedge(), start_x=[a, 1 - a]),
    "start as a ratio": lambda a: last_gap(TENTH, OGDA(), start_y=[a / (1 + a), 1 / (1 + a)]),
    "regret matching": lambda a: play(a_delta(a), RegretMatchingPlus(), 3).last.gap,
    "fictitious play": lambda a: last_gap(a_delta(a), FictitiousPlay(), start_x=["1/7", "6/7"]),
    "best": lambda a: measured(Hedge(a), "best", start_x=["1/10", "1/10", "4/5"]),
    "regret": lambda a: measured(Hedge(a), "regret_x", measures="regret"),
    "own measure": lambda a: measured(MWU(), "m", measures={"m": lambda r: r.x[0] ** a}),
    "mean of rounds": lambda a: sum(r.x[0] for r in play(TENTH, OMWU(a), 12)) / 12,
    "two runs": lambda a: last_gap(TENTH, OMWU(a)) - last_gap(TENTH, OMWU(2 * a)),
    "a fixed run": lambda a: last_gap(TENTH, OMWU()) * a,
    "weight": lambda a: weight("log", 3 * a) - weight("euclidean", Ball(a).sqrt()),
    "balls": lambda a: abs(Ball(2) ** a - Ball(a).log()) / (Ball(2).sqrt() + a**-2),
    "fractions": lambda a: Ball(three_by_three(a).duality_gap([a, 1 - a, 0], [1, 0, 0])),
}
LOW, HIGH = F(3, 10), F(301, 1000)


def value_at(quantity, point):
    return F(f"{quantity(point):.12e}")


@pytest.mark.parametrize("quantity", QUANTITIES.values(), ids=QUANTITIES)
def test_every_input_can_be_a_range_and_every_proof_can_fail(quantity):
    least, most = sorted(value_at(quantity, end) for end in (LOW, HIGH))
    slack, inner = (most - least) / 20, (3 * least + most) / 4
    assert slack > 0
    held = prove_lemma(lambda a: least - slack < quantity(a) < most + slack, a=(LOW, HIGH))
    assert (held.verdict, held.left) == ("proved", ())
    # The ends and the centre pass, so only the enclosures can show that this one fails.
    failed = prove_lemma(lambda a: abs(quantity(a) - inner) > slack / 100, a=(LOW, HIGH))
    assert failed.verdict == "refuted"
    assert abs(value_at(quantity, failed.witness.values["a"]) - inner) <= slack / 100


def test_a_start_that_passes_through_the_uniform_one_is_traced_as_that_there():
    def lemma(p):
        score = {"score": lambda r: r.states[0][0][0]}
        return measured(OMWU(), "score", measures=score, start_x=[p, p, 1 - 2 * p]) > F(1, 100)

    assert prove_lemma(lemma, p=("0.3", "0.35")).witness.values == {"p": F(1, 3)}


def test_a_rule_that_branches_on_a_range_is_played_on_each_branch():
    class Switch:
        def __init__(self, a):
            self.a = a

        def start(self, strategy):
            return (stack([1, 0]) if abs(self.a - F(3, 10)) < F(1, 100) else stack([0, 1]),)

        def play(self, state):
            return state[0]

        def update(self, state, strategy, losses):
            return state

    def lemma(a):
        return play(TENTH, Switch(a), 1, rule_y=OMWU()).last.x[0] < F(1, 2)

    assert prove_lemma(lemma, a=(0, 1)).verdict == "refuted"
    assert prove_lemma(lambda a: lemma(a) or a < F(1, 3), a=(0, 1)).verdict == "proved"


def test_a_fixed_run_may_take_its_options_from_iterators():
    def lemma(a):
        options = {"start_x": map(F, ["1/4", "3/4"]), "measures": iter(["best"])}
        return play(TENTH, OMWU(), 2, **options).last.measures["best"] < a

    assert prove_lemma(lemma, a=(1, 2), time_limit=5).verdict == "proved"


def test_several_ranges_at_once():
    def stays_low(delta, eta, p, unused):
        run = play(a_delta(delta), OMWU(eta), 10, start_x=[p, 1 - p])
        return run.last.gap < F(1, 5)

    ranges = {"delta": ("0.01", "0.1"), "eta": ("0.05", "0.1"), "unused": (0, 1)}
    assert prove_lemma(stays_low, p=("0.7", "0.8"), **ranges).verdict == "proved"
    check = prove_lemma(stays_low, p=("0.1", "0.8"), **ranges)
    assert (check.name, check.verdict) == ("stays_low", "refuted")


def test_a_counterexample_that_fills_a_millionth_of_the_range_is_found():
    place, half = F("0.7312345"), F(1, 2 * 10**6)
    check = prove_lemma(lambda x: x * x - 2 * place * x + place**2 > half**2, x=(0, 1))
    assert check.verdict == "refuted"
    assert abs(check.witness.values["x"] - place) <= half


def test_a_lone_counterexample_is_found_if_it_is_a_simple_fraction():
    check = prove_lemma(lambda x: x != F(5, 17), x=(0, 1))
    assert check.witness.values == {"x": F(5, 17)}


def test_a_tight_lemma_ends_at_its_time_limit_and_says_what_is_left():
    check = prove_lemma(lambda x: Ball(x).exp() >= 1 + x, x=(-1, 2), time_limit="0.2")
    assert check.verdict == "undecided"
    assert "time limit of 0.2 s" in check.reason
    assert "is left, within x in [-" in check.reason
    assert any(low <= 0 <= high for low, high in (box["x"] for box in check.left))
    assert all(abs(end) < F(1, 10) for box in check.left for end in box["x"])
    assert json.loads(json.dumps(check.to_json()))["left"]


def test_a_counterexample_at_an_irrational_point_is_never_proved():
    check = prove_lemma(lambda x: x * x != 2, x=(1, 2), time_limit="0.1")
    assert check.verdict == "undecided"
    assert any(box["x"][0] ** 2 < 2 < box["x"][1] ** 2 for box in check.left)


def test_the_time_limit_stops_a_long_run():
    def lemma(eta):
        try:
            return play(three_by_three(), OMWU(eta), 10**8).last.gap < 0
        except Exception:
            return True

    check = prove_lemma(lemma, eta=("0.1", "0.2"), time_limit="0.1")
    assert (check.verdict, check.left) == ("undecided", ({"eta": (F(1, 10), F(1, 5))},))


def test_branches_and_hypotheses_need_not_be_decided():
    def lemma(x):
        return max(x, 1 - x) > F(2, 5) if x * x < F(1, 2) else not x < F(1, 3)

    assert prove_lemma(lemma, x=(0, 1)).verdict == "proved"


def test_what_is_assumed_is_a_hypothesis():
    def lemma(x, least):
        assume(x * x > least)
        return x > 1

    assert prove_lemma(lambda x: lemma(x, 2), x=(0, 2)).verdict == "proved"
    assert prove_lemma(lambda x: lemma(x, F(99, 100)), x=(0, F(7, 3))).verdict == "refuted"


def test_a_linear_claim_may_be_tight_at_an_end():
    assert prove_lemma(lambda x, y: 3 * x - y <= 1, x=(0, "1/3"), y=(0, 1)).verdict == "proved"
    assert prove_lemma(lambda x, y: 3 * x - y < 1, x=(0, "1/3"), y=(0, 1)).verdict == "refuted"
    start = prove_lemma(lambda p: last_gap(TENTH, OGDA(), start_x=[p, 1 - p]) < 1, p=(0, 1))
    assert start.verdict == "proved"


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"x": (1, 0)}, "reversed"),
        ({"x": ("0.5", "1/2")}, "empty"),
        ({"x": ()}, "must be a pair"),
        ({"x": "01"}, "must be a pair"),
        ({"x": st.fractions()}, "must be a pair"),
        ({"x": (0, math.inf)}, "not a finite number"),
        ({}, "give 1 to 32 ranges"),
        ({"y": (0, 1)}, "do not fit"),
        ({"x": (0, 1), "time_limit": 0}, "must be positive"),
    ],
)
def test_bad_ranges_are_refused(ranges, message):
    with pytest.raises(InputError, match=message):
        prove_lemma(lambda x: True, **ranges)


def test_a_lemma_must_return_a_truth_value():
    with pytest.raises(InputError, match="True or False"):
        prove_lemma(lambda x: x, x=(1, 2))


def dip(x):
    """1 at both ends of [0, 1] and at its centre, and −1e-5 near 0.3."""
    return min(1, 100 * abs(x - F(3001, 10007)) - F(1, 10**5))


OUTSIDE = {
    "delta": lambda x: a_delta(F(1, 2) - dip(x) / 4),
    "delta_xy": lambda x: a_delta_xy(dip(x) / 2, "1/2"),
    "eta": lambda x: OMWU(dip(x)),
    "negative start": lambda x: play(TENTH, OGDA(), 1, start_x=[p := dip(x), 1 - p]),
    "zero in a start": lambda x: play(TENTH, OMWU(), 1, start_x=[p := max(dip(x), 0) / 2, 1 - p]),
    "start off the simplex": lambda x: play(TENTH, OMWU(), 1, start_x=[1, min(dip(x), 0) ** 2]),
    "discarded division": lambda x: last_gap(TENTH, OMWU(lambda t: 1 + 0 * (t / (x - F(2, 7))))),
    "division": lambda x: 0 * (1 / (x - F(2, 7))),
}


@pytest.mark.parametrize("build", OUTSIDE.values(), ids=OUTSIDE)
def test_a_range_that_leaves_a_domain_raises_what_the_lemma_raises_there(build):
    with pytest.raises((InputError, ZeroDivisionError)) as raised:
        prove_lemma(lambda x: build(x) is not None, x=(0, 1), time_limit=20)
    assert "The lemma raised this at x = " in raised.value.__notes__[0]


@pytest.mark.parametrize(
    "undefined",
    [
        lambda x: Ball(dip(x)).log(),
        lambda x: Ball(dip(x)).sqrt(),
        lambda x: last_gap(TENTH, OMWU(lambda t: dip(x) / t)),
        lambda x: last_gap(TENTH, Hedge(log(dip(x)))),
    ],
)
def test_an_undefined_number_is_never_proved(undefined):
    try:
        check = prove_lemma(lambda x: undefined(x) is not None, x=(0, 1), time_limit="0.15")
    except InputError:
        return
    assert check.verdict == "undecided"


@settings(max_examples=40)
@given(
    st.lists(st.integers(-4, 4), min_size=4, max_size=4),
    st.fractions(-2, 2, max_denominator=9),
    st.fractions(-1, 3, max_denominator=9),
)
def test_what_is_proved_holds_at_exact_points_and_witnesses_fail(factors, low, bound):
    a, b, c, d = factors

    def lemma(x, y):
        mixed = weight("entropy", a * x * y) + abs(b * x - y) / (1 + x * x)
        return mixed > bound if c * x + d * y < F(1, 7) else mixed + F(1, 3) > bound

    check = prove_lemma(lemma, x=(low, low + 1), y=(0, 1), time_limit="0.2")
    if check.verdict == "refuted":
        assert judge(lambda: lemma(**check.witness.values)).truth is Truth.FAILS
        return
    for x, y in ((low + F(i, 7), F(j, 5)) for i in range(8) for j in range(6)):
        is_left = any(
            b["x"][0] <= x <= b["x"][1] and b["y"][0] <= y <= b["y"][1] for b in check.left
        )
        assert is_left or judge(lambda x=x, y=y: lemma(x, y)).truth is Truth.HOLDS


@given(st.fractions(-3, 3, max_denominator=60), st.fractions("1/500", 1, max_denominator=500))
def test_the_simplest_point_has_the_least_denominator(low, width):
    (point,) = ParameterBox.read({"x": (low, low + width)}).simplest_point
    assert low <= point <= low + width
    assert all(math.ceil(low * q) > (low + width) * q for q in range(1, point.denominator))


def test_neighbours_are_joined_and_no_others():
    left, right = ParameterBox.read({"x": (0, 4), "y": (0, 2)}).halves([1, 0])
    (low, high), (_, far) = left.halves([0, 1]), right.halves([1, 0])
    assert merged([far, high, low]) == [((0, 2), (0, 2)), ((3, 4), (0, 2))]
    assert merged([right, high, low]) == [((0, 4), (0, 2))]
