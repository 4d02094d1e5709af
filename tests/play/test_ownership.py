"""A result owns what it computed, and a rule keeps nothing outside its state."""

import copy
import itertools
import pickle
from fractions import Fraction
from functools import cached_property

import mpmath
import pytest

from precise_dynamics import (
    MWU,
    OGDA,
    OMWU,
    Decaying,
    InputError,
    RegretMatchingPlus,
    Tsallis,
    a_delta,
    load_run,
    save_run,
    simulate,
)
from precise_dynamics.tracing import constant, maximum, sqrt, where
from tests.engine.search.cases import PAIR, WIDE, assert_digits, numbers_of, run_on
from tests.runs.own_rules import Hedge

ARITHMETICS = ["arb", "mpmath", "float64"]


def copies_of(run, folder):
    save_run(run, folder / "run.json")
    return pickle.loads(pickle.dumps(run)), copy.deepcopy(run), load_run(folder / "run.json")


def test_a_later_change_to_a_rule_reaches_no_run_or_copy(tmp_path):
    rule = Hedge("1/10")
    run, expected = run_on(PAIR, rule, 100), run_on(PAIR, Hedge("1/10"), 100).at(99)
    rule.eta = "1/2"
    for each in (run, run.repeat(), *copies_of(run, tmp_path)):
        assert each.at(99) == expected


def test_closures_over_a_loop_variable_are_read_when_the_run_starts(tmp_path):
    runs = []
    for size in (1, 2):
        options = {"measures": {"m": lambda r: r.gap * size}, "until": lambda r: r.t >= 20 * size}  # noqa: B023
        runs.append(run_on(PAIR, OMWU(lambda t: size / (t + 9)), 100, **options))  # noqa: B023
    expected = runs[0].at(19)
    for each in (runs[0].repeat(), *copies_of(runs[0], tmp_path)):
        assert (each.steps, each.met, each.at(19)) == (20, True, expected)
    assert expected.measures["m"] == expected.gap != runs[1].at(19).gap


@pytest.mark.parametrize(
    ("thing", "name"),
    [
        (OMWU(0.1), "eta"),
        (OGDA(), "step_size"),
        (RegretMatchingPlus(), "is_clipped"),
        (Tsallis("1/2"), "beta"),
        (Decaying(1), "power"),
    ],
)
def test_built_in_objects_are_immutable(thing, name):
    with pytest.raises(AttributeError):
        setattr(thing, name, 0.5)
    assert pickle.loads(pickle.dumps(thing)) == copy.deepcopy(thing) == thing


class Counting(Hedge):
    def start(self, strategy):
        self.t = 0
        return super().start(strategy)

    def update(self, state, strategy, losses):
        self.t += 1
        return super().update(state, strategy, losses)


class Remembering(Hedge):
    def update(self, state, strategy, losses):
        earlier, self.prev = getattr(self, "prev", 0), losses
        return (state[0] + 2 * losses - earlier,)


class Logging(Hedge):
    def __init__(self):
        super().__init__()
        self.notes = {"seen": []}

    def play(self, state):
        self.notes["seen"].append(state)
        return super().play(state)


class Slotted:
    __slots__ = ("t",)
    eta, start, play = "1/10", Hedge.start, Hedge.play

    def update(self, state, strategy, losses):
        self.t = getattr(self, "t", 0) + 1
        return (state[0] + losses,)


def closing_over(counter):
    return type(
        "Closing", (Hedge,), {"update": lambda _, s, x, losses: (losses / next(counter),)}
    )()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (Counting(), "update changes self.t"),
        (Remembering(), "update changes self.prev"),
        (Logging(), "play changes self.notes"),
        (Slotted(), "update changes self.t"),
        (closing_over(itertools.count(1)), "something else each time"),
    ],
)
def test_a_rule_that_keeps_anything_outside_its_state_is_refused(rule, cause):
    with pytest.raises(InputError, match=f"{cause}.* in the state"):
        run_on(WIDE, rule, 5)


def test_a_rule_may_note_its_size_at_the_start_and_cache_a_property():
    class Sized(Hedge):
        @cached_property
        def one(self):
            return constant(1)

        def start(self, strategy):
            self.actions = len(strategy)
            return (constant(0, self.actions),)

        def update(self, state, strategy, losses):
            return (state[0] + losses * self.one + constant(0, self.actions),)

    assert run_on(WIDE, Sized(), 9).last == run_on(WIDE, Hedge(), 9).last


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize("kind", [OMWU, OGDA])
def test_a_step_size_that_is_not_positive_names_its_round(kind, arithmetic):
    rule = kind(lambda t: 1 - t / 8)
    assert run_on(PAIR, rule, 6, arithmetic=arithmetic).steps == 6
    with pytest.raises(InputError, match="the step size of round 8 is not positive"):
        run_on(PAIR, rule, 20, arithmetic=arithmetic)


def test_a_step_size_that_reaches_zero_in_tenths_is_named_too():
    with pytest.raises(InputError, match="the step size of round 10 is not positive"):
        run_on(PAIR, OMWU(lambda t: 1 - t / 10), 20)


def test_a_step_size_may_be_a_constant_formula(tmp_path):
    run = run_on(PAIR, MWU("1/sqrt(1000)"), 30, 40)
    assert run.last == run_on(PAIR, MWU(lambda t: 1 / sqrt(1000)), 30, 40).last
    assert copies_of(run, tmp_path)[2].setup.rules[0] == MWU("sqrt(10)/100")
    assert MWU("1/sqrt(100)") == MWU(0.1)


class Polynomial:
    def __init__(self, weigh):
        self.weigh = weigh

    def start(self, strategy):
        return strategy, 0 * strategy

    def play(self, state):
        weights = self.weigh(state[1])
        return where(weights.sum(), weights / where(weights.sum(), weights.sum(), 1), state[0])

    def update(self, state, strategy, losses):
        return state[0], state[1] + strategy @ losses - losses


@pytest.mark.parametrize(
    "weigh",
    [
        lambda r: maximum(r, 0) ** Fraction(101, 100),
        lambda r: sqrt(maximum(r, 0)),
        lambda r: (2 * maximum(r, 0)) ** Fraction(99, 100),
    ],
)
def test_a_fractional_power_of_zero_is_zero(weigh):
    truth = run_on(WIDE, Polynomial(weigh), 60, 80, arithmetic="mpmath").last
    assert_digits(run_on(WIDE, Polynomial(weigh), 60).last, numbers_of(truth))
    floats = run_on(WIDE, Polynomial(weigh), 60, arithmetic="float64").last
    assert floats.gap == pytest.approx(float(truth.gap), abs=1e-6)


def test_results_pickle_by_their_own_bits_and_take_formats():
    gap = simulate(a_delta("1/100"), OMWU(), 50, digits=300).last.gap
    assert gap.__reduce__()[1][0] == gap._mpf_
    with mpmath.workdps(5):
        assert pickle.loads(pickle.dumps(gap))._mpf_ == gap._mpf_
    for spec in (".3e", ".5f", "10.2E", ".4g", ".1%"):
        assert format(gap, spec) == format(float(gap), spec)
    tiny = run_on([[20000, 0], [0, 0]], OMWU(), 2).last.x[0]
    assert f"{tiny:.3e}" == "2.577e-869"
