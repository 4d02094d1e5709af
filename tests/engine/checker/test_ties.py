"""Linear forms prove the ties that hold, and no others."""

import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import arb, fmpq

from precise_dynamics import GDA, OFTRL, OGDA, OMWU, RegretMatchingPlus
from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.engine.checker import forms
from precise_dynamics.engine.checker.enclosure import Checker
from precise_dynamics.engine.checker.hints import (
    MAX_TIED,
    Exact,
    Leap,
    Lohner,
    Plain,
    Tied,
    Tracked,
)
from precise_dynamics.engine.checker.proved import Trail
from precise_dynamics.engine.checker.tangents import linear_jacobian
from precise_dynamics.engine.programs.primitives import heights, invert
from precise_dynamics.engine.programs.stepping import Checkpoint
from precise_dynamics.engine.programs.system import CLOCK, System, Tally
from precise_dynamics.engine.programs.values import (
    constant,
    exp,
    lift,
    log,
    maximum,
    minimum,
    node,
    sqrt,
    stack,
    variable,
    where,
)
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.regularizers import Euclidean
from tests.engine.checker.test_hints import TRUE_BITS, true_states
from tests.engine.search.cases import KINKED, PAIR, setup_on


def system_of(step, size=3):
    state = tuple(variable() for _ in range(size))
    return System(state, (constant(0),) * size, tuple(map(lift, step(*state))))


def assert_holds(here, truth):
    with working_precision(TRUE_BITS):
        assert all(b.overlaps(t) for b, t in zip(here.balls, truth, strict=True)), here.t
        for row, number in zip(forms.coefficients(here._relations or ()), truth, strict=False):
            assert sum(v * c for c, v in zip(row, [arb(1), *truth], strict=False)).overlaps(number)


def follow_box(system, centre, radius, hints):
    """Hold every stop to the true paths from the box's corners and centre. Return the last."""
    here = Checker(system, 100).assume(Checkpoint(1, [arb(mid, radius) for mid in centre]))
    with working_precision(TRUE_BITS):
        starts = [
            [arb(mid) + arb(radius) * sign for mid, sign in zip(centre, signs, strict=True)]
            for signs in [*product([-1, 1], repeat=len(centre)), [0] * len(centre)]
        ]
    paths = [true_states(system, 1, start, sum(h.rounds for h in hints)) for start in starts]
    for hint in hints:
        here = here.advance(hint).end
        for path in paths:
            assert_holds(here, path[here.t - 1])
    return here


def first_of(step, centre=(1, 2, 3), radius=0.125):
    """Return the constant that the step's first number is proved to be, or None."""
    return follow_box(system_of(step), centre, radius, [Tied(1)])._relations[0].constant


def cube_root(target, scale=1):
    return invert(lambda u: (u * u * u * scale, u * u * 3 * scale), target, low=0.0, guess=1.0)


@pytest.mark.parametrize(
    ("quantity", "value"),
    [
        (lambda a, b, c: a / 3 + b - a * Fraction(1, 3) - b, 0),
        (lambda a, b, c: a / (a + 2 * b) + 2 * b / (a + 2 * b), 1),
        (lambda a, b, c: (a + 1) * (3 / (a + 1)), 3),
        (lambda a, b, c: (a + b) * c - c * a - b * c, 0),
        (lambda a, b, c: exp(a + b - b) - exp(a), 0),
        (lambda a, b, c: exp(a / 3 - a / 3) + log(b / b), 1),
        (lambda a, b, c: maximum(a + b - b, a) - minimum(a, c), 0),
        (lambda a, b, c: where(a / 4 - a / 4, b, 7), 7),
        (lambda a, b, c: Euclidean().choose(stack([a, b, c]) / 9).sum(), 1),
    ],
)
def test_an_identity_is_proved(quantity, value):
    assert first_of(lambda a, b, c: (quantity(a, b, c), b, c)) == value


@pytest.mark.parametrize(
    "quantity",
    [
        lambda a, b, c: maximum(a, b) - a,
        lambda a, b, c: maximum(a, b) - b,
        lambda a, b, c: maximum(a + Fraction(1, 16), b) - a,
        lambda a, b, c: maximum(a, b) - maximum(a, c),
        lambda a, b, c: maximum(a - 1, 0),
        lambda a, b, c: exp(a) - exp(b),
        lambda a, b, c: exp(a) - sqrt(a),
        lambda a, b, c: exp(a - 1),
        lambda a, b, c: log(a),
        lambda a, b, c: a ** Fraction(1, 3) - a ** Fraction(1, 5),
        lambda a, b, c: a / (a + b) + c / (a + b),
        lambda a, b, c: a * b - a * a,
    ],
)
def test_numbers_that_only_overlap_are_not_tied(quantity):
    assert first_of(lambda a, b, c: (quantity(a, b, c), b, c), centre=(1, 1, 1)) is None


@pytest.mark.parametrize(
    "quantity",
    [
        lambda a, b, c: cube_root(a) - cube_root(a, 2),
        lambda a, b, c: cube_root(a) - cube_root(b),
        lambda a, b, c: (slopes := node("leaders", (stack([a, b, c]),), 3))[0] - slopes[1],
        lambda a, b, c: heights(stack([a, a - 1, b - 1]))[0] - 1,
        lambda a, b, c: heights(stack([a, b - 1, c - 1]))[0] - heights(stack([a, b - 1, c - 1]))[1],
        lambda a, b, c: heights(stack([a, b - 1, c - 1]))[0] - heights(stack([a, b - 1, 0]))[0],
    ],
)
def test_roots_and_levels_are_not_confused(quantity):
    system = system_of(lambda a, b, c: (a, b, c))
    here = follow_box(system, (1, 1, 1), 0.125, [Tied(1)])
    assert not here.evaluate([quantity(*system.state)])[0].is_exact()


def test_what_is_undefined_does_not_cancel():
    for quantity in (lambda a: 1 / a - 1 / a, lambda a: a / a, lambda a: (a - a) / (a - a)):
        system = system_of(lambda a, quantity=quantity: [quantity(a)], 1)
        with pytest.raises(Undecided, match="undefined"):
            Checker(system, 100).assume(Checkpoint(1, [arb(0, 0.125)])).advance(Tied(1))


def random_step(draw, *state):
    """Small whole numbers and few operands make ties, near ties and kinks common."""
    values = [*state, constant(0), constant(1)]
    operations = [
        lambda a, b: a + b,
        lambda a, b: a - b,
        lambda a, b: (a + b) / 2,
        lambda a, b: a * b / 2,
        lambda a, b: a / (b * b + 1),
        lambda a, b: stack([a, b, state[0]]).min(),
        lambda a, b: Euclidean().choose(stack([a, b, state[1]]))[0],
        maximum,
        minimum,
    ]
    for _ in range(7):
        values.append(draw.choice(operations)(*draw.choices(values[-6:], k=2)))
    return draw.choices(values[-6:], k=len(state))


def test_any_program_keeps_every_path_from_a_box():
    draw, related = random.Random(5), 0
    for _ in range(150):
        system = system_of(lambda *state: random_step(draw, *state))
        others = [Tracked(1, 60), Plain(1), Lohner(1), Leap(2, 2, 1, 4, 0)]
        hints = [draw.choice([Tied(1), Tied(2), draw.choice(others)]) for _ in "abcd"]
        centre, radius = draw.choices([0, 0.5, 1], k=3), draw.choice([2**-4, 2**-30])
        with suppress(Undecided):
            end = follow_box(system, centre, radius, [*hints, Tied(1)])
            related += end.error is not None and end._relations != forms.relations_of(end.balls)
    assert related > 40


def test_the_least_of_tied_entries_has_one_slope():
    system = system_of(lambda a, b, c: (stack([c, a, a + b - b]).min(), b, c))
    assert follow_box(system, (1, 1, 3), 2**-20, [Tied(30)]).balls[0].rad() < 2**-19
    crossing = system_of(lambda a, b, c: (stack([a * 0 + 1, 8 * b - 7, c]).min(), b, c))
    follow_box(crossing, (1, 1, 3), 2**-20, [Tied(1)])


def test_the_centre_is_moved_onto_the_relations():
    """Rounding takes b away from a, and the step magnifies that, unseen by the slopes of a tie."""

    def step(a, b):
        after = a + 64 * abs(b - a)
        return after, after + 2**40 - 2**40

    system = system_of(step, 2)
    relations = (forms.entry(1),) * 2
    here = Checker(system, 60).enclosure(1, [arb(0.1), arb(0)], Trail(60), None, relations)
    for _ in range(3):
        here = here.advance(Tied(1)).end
        assert here.balls[0].contains(arb(0.1))


def test_errors_across_the_relations_do_not_grow():
    """Any difference between a and b would grow fourfold in each round."""
    system = system_of(lambda a, b, c: (a + 3 * (a - b) + exp(-b), b + exp(-b), 1))
    here = Checker(system, 100).start()
    for _ in range(20):
        here = here.advance(Tied(5)).end
    assert here.error is not None
    assert here.balls[0].rad() < 2**-60


def test_an_exact_matrix_is_enclosed():
    middle, spread = linear_jacobian([[fmpq(1, 3)]], np.ones(1))
    assert 0 < abs(Fraction(middle[0, 0]) - Fraction(1, 3)) <= spread[0]


@pytest.mark.parametrize(
    ("losses", "rule", "options"),
    [
        (KINKED, OGDA("1/2"), {}),
        ([[-1, 0, 3, -2], [-1, -3, -1, 2], [1, -2, 1, 0]], GDA("1/3"), {"alternate": True}),
        ([[1, 3, 1], [-2, 0, 1], [-1, 3, 1]], RegretMatchingPlus(), {"rule_y": OMWU()}),
        (KINKED, OFTRL("tsallis:1/3"), {"measures": ["best", "regret"]}),
    ],
    ids=repr,
)
@pytest.mark.parametrize("bits", [24, 150])
def test_the_relations_of_a_run_are_true(losses, rule, options, bits):
    system = Dynamics(setup_on(losses, rule, **options)).system
    truth, here = true_states(system, 1, None, 60), Checker(system, bits).start()
    with suppress(Undecided):
        for rounds in (1, 2, 3, 6, 12, 12, 12, 12):
            here = here.advance(Tied(rounds)).end
            assert_holds(here, truth[here.t - 1])
    assert here.t > (60 if bits > 100 else 3)


def test_relations_outlast_the_rationals_that_they_came_from():
    system = system_of(lambda a, b: (a / 1000 + 1, (b - 5) / 1000 + 6), 2)
    apart = System(system.state, (constant(0), constant(5)), system.step)
    end = Checker(apart, 100).start().advance(Tied(100)).end
    assert forms.coefficients(end._relations) == [[0, 1, 0], [5, 1, 0]]


def test_forms_stay_small():
    form = forms.constant(3)
    for _ in range(40):
        form = forms.times(form, form)
        assert form.bits <= forms.MAX_BITS
    total = forms.combination((forms.entry(place), 1) for place in range(forms.MAX_TERMS + 1))
    assert len(total) == 1
    wide = forms.combination((forms.entry(place), 1) for place in range(forms.MAX_TERMS))
    assert forms.times(wide, wide) == forms.atom("times", wide, wide), "it was multiplied out"
    assert forms.relations_of([fmpq(3) ** forms.MAX_BITS]) == (forms.entry(1),)


def test_a_constant_too_long_for_a_form_keeps_its_value():
    system, near_one = system_of(lambda a: [a], 1), 1 + Fraction(1, 2**forms.MAX_BITS)
    here = follow_box(system, [3], 0.125, [Tied(1)])
    assert here.evaluate([system.state[0] + near_one])[0].contains(4)


def test_forms_do_not_depend_on_where_their_atoms_lie_in_memory():
    """Which share of a sum is written as the rest decides whether these two are seen to tie."""

    def is_tied():
        for kept in (forms.atom, forms.plus, forms.times, forms.inverse):
            kept.cache_clear()
        names = ["exp", "log"]
        draw.shuffle(names)
        made = {name: forms.atom(name, forms.entry(99)) for name in names}
        scale = forms.inverse(forms.plus(made["exp"], made["log"], 1))
        return forms.times(made["exp"], scale) == forms.times(scale, made["exp"])

    draw = random.Random(1)
    assert len({is_tied() for _ in range(40)}) == 1


def test_atoms_that_differ_only_in_their_coefficients_differ_in_rank():
    pairs = list(product(range(-3, 4), repeat=2))
    sums = [forms.combination(zip(map(forms.entry, (1, 2)), pair, strict=True)) for pair in pairs]
    assert len({name.rank for form in sums for name, _ in forms.atom("exp", form)}) == len(pairs)


def test_long_forms_that_differ_become_different_atoms():
    assert forms.constant(2**forms.MAX_BITS) != forms.constant(2**forms.MAX_BITS + 1)


def test_new_relations_are_kept_unless_they_are_long_and_old_ones_end():
    a, b, c = map(forms.entry, (1, 2, 3))
    far = forms.combination([(a, 2**200)])
    assert forms.relations_after((a, a, c), (a, b, a)) == (a, b, a)
    assert forms.relations_after((a, b, c), (a, b, far)) == (a, b, far)
    assert forms.relations_after((a, a, c), (a, b, far)) == (a, b, c)


def test_the_state_the_tallies_and_the_clock_have_entries_of_their_own():
    system = system_of(lambda a: [a], 1)
    (a,), tallies = system.state, [Tally.of("sum", lift(k)) for k in (10, 100)]
    system = replace(system, tallies=tuple(tallies))
    first, second = (tally.variable for tally in tallies)
    start = Checker(system, 100).assume(Checkpoint(1, [arb(7, 0.125), arb(0), arb(0)]))
    stretch = start.advance(Tied(5), CLOCK - second + 150 < 0)
    assert stretch.end.t == 3
    found = stretch.end.evaluate([first - a, second - first])
    assert found[0].contains(13)
    assert found[1] == 180
    assert start.advance(Tied(5), first - CLOCK > 15).end.t == 3


def test_a_kink_that_the_whole_box_sits_on_has_one_slope():
    balls = Checker(system_of(lambda a: [a], 1), 100).balls
    assert balls.either(arb(0), arb(1), arb(2)) == 2
    assert balls.either(arb(0, 2**-99), arb(1), arb(2)).contains(arb(1.5, 0.5))


@pytest.mark.parametrize("t", [1, 3])
@pytest.mark.parametrize("below_jump", [0, 1])
def test_a_block_halts_where_the_watch_is_met_even_on_a_jump(t, below_jump):
    system = system_of(lambda a: [where(a / 3 + a - 4 * a / 3 - below_jump, 0, a + 1)], 1)
    start = Checker(system, 100).assume(Checkpoint(1, [arb(1, 0.125)]))
    stretch = start.advance(Tied(9), system.state[0] > t - Fraction(1, 2))
    assert (stretch.is_met, stretch.end.t) == (True, t)
    assert stretch.end.balls[0].contains(arb(t, 0.124))


def test_too_large_a_state_is_declined():
    with pytest.raises(Undecided, match="1 to 64 numbers"):
        Checker(system_of(lambda *a: a, MAX_TIED + 1), 100).start().advance(Tied(1))


def test_rationals_halt_at_the_length_asked_for_but_always_move():
    start = Checker(Dynamics(setup_on(PAIR, RegretMatchingPlus())).system, 100).start()
    assert start.advance(Exact(50, 0)).end.t == 2
    assert 100 <= max(n.height_bits() for n in start.advance(Exact(50, 100)).end.numbers) < 400
