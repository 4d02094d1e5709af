"""Every rule, in both many-digit arithmetics, against the plain implementation."""

from itertools import product

import pytest
from mpmath import mp

from precise_dynamics import OFTRL, OMWU, Adaptive, Decaying, a_delta, duplicate, simulate
from precise_dynamics.learners import ALGORITHMS
from precise_dynamics.regularizers import to_regularizer
from precise_dynamics.tracing import log
from tests import reference
from tests.engine.search.cases import KINKED, MEASURES, PAIR, TALL, WIDE, assert_digits, run_on

MIRRORS = ["ftrl", "oftrl", "omd", "oomd"]
FAMILIES = ["entropy", "euclidean", "log", "tsallis:1/2", "tsallis:2/7", "tsallis:18/19"]
FORMULAS = ["x*log(x) + x**2", "x**4", "x**(3/2)", "cosh(x)"]
# Large enough that the regularizers which clip do so within a few rounds.
STEPS = {
    "constant": ("7/10", reference.constant("7/10")),
    "adaptive": (Adaptive("1/10"), reference.adaptive("1/10")),
    "decaying": (Decaying("3/2", "2/3"), reference.decaying("3/2", "2/3")),
}


@pytest.fixture(autouse=True)
def _reference_precision():
    with mp.workdps(45):
        yield


def both(algorithm, regularizer=None, steps="constant"):
    """Return the product's rule and the reference's."""
    eta, plain_eta = STEPS[steps]
    rule = ALGORITHMS[algorithm](*([regularizer, eta] if regularizer else []))
    return rule, reference.learner(algorithm, regularizer, plain_eta)


def compare(losses, rules, steps, rules_y=(None, None), measures=(), **options):
    expected = reference.play(losses, rules[1], steps, rules_y[1], **options)
    options |= {"rule_y": rules_y[0], "measures": measures}
    for arithmetic in ("arb", "mpmath"):
        run = run_on(losses, rules[0], steps, arithmetic=arithmetic, **options)
        assert run.certified == (arithmetic == "arb")
        for t in (1, 2, steps):
            assert_digits(run.at(t), expected[t - 1])


@pytest.mark.parametrize(
    ("algorithm", "regularizer", "steps"), list(product(MIRRORS, FAMILIES + FORMULAS, STEPS))
)
def test_every_rule_on_two_actions_against_three(algorithm, regularizer, steps):
    compare(WIDE, both(algorithm, regularizer, steps), 4)


@pytest.mark.parametrize("losses", [PAIR, TALL, [[1, 2, 0]], [[1], [2]]], ids=str)
@pytest.mark.parametrize("regularizer", FAMILIES[:5])
def test_other_shapes(regularizer, losses):
    compare(losses, both("oomd", regularizer), 10, measures=MEASURES)


@pytest.mark.parametrize("regularizer", FORMULAS[1:])
def test_a_formula_that_clips_forgets_in_mirror_descent_only(regularizer):
    losses = [[9, 0], [0, 2]]
    for algorithm in ("oftrl", "oomd"):
        rules = both(algorithm, regularizer)
        assert any(0 in played["x"] for played in reference.play(losses, rules[1], 4))
        compare(losses, rules, 8)


@pytest.mark.parametrize("alternate", [False, True])
@pytest.mark.parametrize("losses", [PAIR, WIDE, TALL, KINKED], ids=str)
@pytest.mark.parametrize("algorithm", ["rm", "rm+", "prm+"])
def test_regret_matching(algorithm, losses, alternate):
    compare(losses, both(algorithm), 15, alternate=alternate, measures=MEASURES)


@pytest.mark.parametrize("alternate", [False, True])
@pytest.mark.parametrize(
    ("row", "column"),
    [
        (("oftrl", "entropy"), ("oomd", "euclidean", "adaptive")),
        (("omd", "log", "decaying"), ("ftrl", "tsallis:2/7")),
        (("oomd", "euclidean"), ("prm+",)),
        (("rm",), ("oomd", "x*log(x) + x**2")),
        (("ftrl", "cosh(x)"), ("oftrl", "entropy", "adaptive")),
    ],
    ids=str,
)
def test_different_rules_and_starts(row, column, alternate):
    starts = {"start_x": ["1/5", "4/5"], "start_y": ["1/2", "1/3", "1/6"]}
    compare(WIDE, both(*row), 6, both(*column), MEASURES, alternate=alternate, **starts)


def test_a_start_on_the_boundary():
    compare(KINKED, both("oomd", "euclidean"), 8, start_x=[0, 0, 1], start_y=["1/2", "1/2", 0])


def test_a_schedule_is_any_function_of_the_round():
    rule = OMWU(lambda t: 1 / log(t + 1) + 2**-t)

    def eta(seen):
        return 1 / mp.log(len(seen) + 2) + mp.mpf(2) ** -(len(seen) + 1)

    compare(WIDE, (rule, reference.learner("oftrl", "entropy", eta)), 10)


@pytest.mark.parametrize("regularizer", ["entropy", "euclidean", "log", "tsallis:1/2"])
def test_duplication_keeps_the_dynamics(regularizer):
    """For Tsallis the scale is √2."""
    alpha, (rule, plain) = to_regularizer(regularizer).alpha(), both("oftrl", regularizer)
    small = reference.play(PAIR, plain, 20)[-1]
    expected = {name: [p / 2 for p in small[name] for _ in range(2)] for name in "xy"}
    expected["gap"] = small["gap"] * 2 ** -reference.real(alpha)
    doubled = duplicate(a_delta("1/100"), 2, alpha)
    assert_digits(simulate(doubled, rule, 20, digits=20).last, expected)


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
def test_tsallis_next_to_one_is_entropy(arithmetic):
    rule = OFTRL(f"tsallis:0.{'9' * 40}", "7/10")
    expected = reference.play(PAIR, both("oftrl", "entropy")[1], 3)[-1]
    assert_digits(run_on(PAIR, rule, 3, arithmetic=arithmetic).last, expected)


def test_singularities_that_cancel_on_two_actions_do_not_make_a_formula_steep():
    rule = OFTRL("x**2/2 + x*log(x) - (1-x)*log(1-x)", "7/10")
    expected = reference.play(PAIR, both("oftrl", "euclidean")[1], 12)[-1]
    assert min(expected["x"]) == 0
    assert_digits(run_on(PAIR, rule, 12).last, expected)


def test_regret_matching_on_one_action_has_no_tie_to_decide():
    compare([[1, 2, 0]], both("rm"), 5, both("oftrl", "entropy"))


def test_a_formula_may_rest_on_a_vertex():
    rules, losses = both("oomd", "cosh(x)"), [[1, 2, 3], [2, 3, 4], [4, 5, 7]]
    assert reference.play(losses, rules[1], 5)[-1]["x"] == [1, 0, 0]
    compare(losses, rules, 8)
