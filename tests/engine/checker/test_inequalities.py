"""Each guard and error term of the checker, on a case where the result is wrong without it."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import arb, fmpq

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import exact_value, to_ball, working_precision
from precise_dynamics.engine.checker import Replay, Scan, error_sets, hints, tangents
from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.checker.enclosure import Checker
from precise_dynamics.engine.checker.error_sets import ErrorEllipsoid
from precise_dynamics.engine.checker.hints import Exact, Plain, Tracked
from precise_dynamics.engine.checker.rationals import Rationals
from precise_dynamics.engine.checker.tangents import Jacobian, Tangents
from precise_dynamics.engine.guesses.roots import Newton
from precise_dynamics.engine.programs import stepping
from precise_dynamics.engine.programs.primitives import invert
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.stepping import Checkpoint
from precise_dynamics.engine.programs.system import CLOCK, System, Tally
from precise_dynamics.engine.programs.values import (
    LinearMap,
    constant,
    exp,
    lift,
    log,
    variable,
    where,
)

exactly = np.vectorize(Fraction, otypes=[object])
BALLS = RealBalls(100)


@pytest.fixture(autouse=True)
def _precision():
    with working_precision(100):
        yield


def recurrence(step, start=1, size=None):
    state = variable(size)
    return System((state,), (constant(start, size),), (lift(step(state)),))


# Balls.


@pytest.mark.parametrize("value", [arb(0, 1), arb(1, 2), arb(-1, 2), arb.nan(), arb.neg_inf()])
def test_an_unknown_sign_is_not_guessed(value):
    with pytest.raises(Undecided):
        BALLS.is_positive(value)


def test_a_known_sign_is_told():
    assert [BALLS.is_positive(arb(n)) for n in (-1, 0, 1)] == [False, False, True]


@pytest.mark.parametrize("test", [arb(0, 1), arb(1, 2), arb(-1, 2), arb.nan()])
def test_a_slope_at_a_kink_covers_both_sides(test):
    slope = BALLS.either(test, arb(3), arb(5))
    assert slope.contains(3)
    assert slope.contains(5)


def test_a_lead_too_small_for_float64_still_has_a_side():
    """A Tsallis regularizer divides the lead by β, which may be as small."""
    assert BALLS.where_midpoint(arb((1, -5000)), arb(3), arb(5)) == 3


def test_a_ramp_covers_both_sides_of_zero_and_hides_no_undefined_value():
    for value, top in ((arb(1, 3), 2), (arb(-1, 5), 2)):
        found = BALLS.ramp(value, arb(0.5))
        assert found.is_finite()
        assert found.contains(0)
        assert found.contains(top)
    assert BALLS.ramp(arb(-3, 1), arb(0.5)).is_zero()
    assert not BALLS.ramp(arb.nan(), arb(0.5)).is_finite()


def test_heights_hide_no_undefined_value():
    for bad in (arb.nan(), arb.neg_inf()):
        assert not any(height.is_finite() for height in BALLS.heights([arb(1), arb(0), bad]))


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_heights_survive_any_guess_of_the_entries_above_the_level(count, monkeypatch):
    def flood(self, vector):
        return (sum(vector[:count]) - 1) / count, vector[:count], vector[count:]

    monkeypatch.setattr(RealBalls, "_flood", flood)
    found = BALLS.heights([arb(1), arb(0.5), arb(-2), arb(-3)])
    assert all(map(arb.contains, found, [0.75, 0.25, -2.25, -3.25]))


@pytest.mark.parametrize(
    "box",
    [
        [(0, 0.125), (0, 0.125)],
        [(0, 0.125), (0, 0)],
        [(0, 0.125), (-1, 0.125), (-1, 0.125)],
        [(0, 0.125), (-9, 0.125)],
    ],
)
def test_heights_hold_the_corners_of_a_box(box):
    found = BALLS.heights([arb(*side) for side in box])
    for corner in product(*([mid - rad, mid + rad] for mid, rad in box)):
        truth = Rationals().heights([fmpq(*entry.as_integer_ratio()) for entry in corner])
        assert all(map(arb.overlaps, found, map(arb, truth)))


def test_a_matrix_keeps_its_denominator():
    for entry in (Fraction(1, 3), Fraction(1, 3**200)):
        assert BALLS.multiplier(LinearMap([[entry]]))([arb(1)])[0].overlaps(to_ball(entry))


def root_of(function, target, *parameters, **options):
    inputs = [variable() for _ in (target, *parameters)]
    root = invert(function, inputs[0], tuple(inputs[1:]), **options)
    return BALLS.compile(Program(inputs, [[root]]))([target, *parameters])[0][0]


def test_a_root_hides_no_undefined_value():
    options = {"low": 0.0, "high": 1.0, "guess": 0.5}
    for target, factor in ((arb.nan(), arb(1)), (arb(0.5), arb.nan())):
        assert not root_of(lambda u, c: (c * u, c), target, factor, **options).is_finite()


@pytest.mark.parametrize("guess", [-3, -0.5, 0.01, 0.5, 0.99, 1.5])
@pytest.mark.parametrize("target", [arb(0.25), arb(0.25, 0.125), arb(0, 0.25), arb(1, 0.75)])
def test_a_root_is_the_one_between_the_ends_whatever_the_guess(target, guess, monkeypatch):
    """u² = 1/4 also holds at −1/2."""
    monkeypatch.setattr(Newton, "refine", lambda *_: arb(guess))
    options = {"low": 0.0, "high": 1.0, "guess": 0.5, "limits": (constant(0), constant(1))}
    found = root_of(lambda u: (u * u, 2 * u), target, **options)
    assert found.is_finite()
    assert found.contains(0.5)
    assert found.overlaps(target.upper().min(1).sqrt())


def test_a_root_allows_for_the_slopes_around_the_guess():
    found = root_of(lambda u: (u * u, 2 * u), arb(0.25, 0.01), low=0.0, guess=0.5)
    assert found.contains(arb(0.24).sqrt())


def test_a_root_beyond_the_ends_is_not_believed(monkeypatch):
    """u³ − 3u rises past 1, and again before −1. It is 0 at √3 and at −√3."""
    monkeypatch.setattr(Newton, "refine", lambda *_: -arb(3).sqrt().mid())
    options = {"low": 1.0, "guess": 2.0, "limits": (constant(-2), constant(10**9))}
    found = root_of(lambda u: (u * u * u - 3 * u, 3 * u * u - 3), arb(0), **options)
    assert found.overlaps(arb(3).sqrt())


def test_a_root_too_far_to_be_found_is_left_unbounded(monkeypatch):
    monkeypatch.setattr(Newton, "refine", lambda *_: arb(0))
    found = root_of(lambda u: (log(u + 1), 1 / (u + 1)), arb(100), low=-1.0, guess=0.0)
    assert found.overlaps(arb(100).exp() - 1)


# The ellipsoid, against its invariant in exact arithmetic.


def holds(found, error):
    """Whether a true error lies in both the box and the ellipsoid."""
    scaled = exactly(error) / Fraction(2) ** found.exponent
    rest = exactly(found.shape) - np.outer(scaled, scaled)
    rest = (rest + rest.T) / 2
    for at in range(len(rest)):
        if rest[at, at] < 0 or (rest[at, at] == 0 and rest[at].any()):
            return False
        rest = rest - np.outer(rest[at], rest[at]) / (rest[at, at] or 1)
    return all(abs(scaled) <= exactly(found.box))


def corners(sides):
    return [exactly(sides) * signs for signs in product([-1, 1], repeat=len(sides))]


def test_a_box_lies_in_the_ellipsoid_around_it():
    rng = np.random.default_rng(0)
    for sides in [[1, Fraction(1, 2**1200)], *rng.uniform(size=(20, 3)), [2**900, 1]]:
        state = [arb(0, to_ball(Fraction(side))) for side in sides]
        found = ErrorEllipsoid.around(state, 100)
        assert found.box.max() < 2
        assert all(holds(found, error) for error in corners([exact_value(b.rad()) for b in state]))


def test_what_a_block_adds_lies_in_the_ellipsoid():
    rng = np.random.default_rng(1)
    for size, blocks, _ in product([1, 2], [1, 3, 64], range(6)):
        middle, sides = np.diag(rng.uniform(size=size)), rng.uniform(size=size)
        shape = np.outer(sides, sides) * (1 + 2.0**-51) + np.diag(sides**2) * 2.0**-51
        before = ErrorEllipsoid([arb(0)] * size, 0, sides, shape, blocks)
        # The lemma on sums is sharp when the added part is this fraction of the other.
        spread = middle @ sides / blocks
        after = before.advance(Jacobian(middle, spread), [arb(0)] * size)
        for added in corners(spread):
            assert holds(after, exactly(middle) @ exactly(sides) + added)


def test_the_ellipsoid_takes_in_the_radii_of_the_image_and_slopes_of_either_sign():
    before = ErrorEllipsoid.around([arb(0, 1)] * 2, 100)
    middle = np.array([[1.0, -1.0], [0.0, 1.0]])
    after = before.advance(Jacobian(middle, np.zeros(2)), [arb(0, 0.25)] * 2)
    for error, added in product(corners([1, 1]), corners([0.25, 0.25])):
        assert holds(after, exactly(middle) @ error + added)


def test_a_shape_that_overflows_is_declined_although_the_box_does_not():
    with pytest.raises(Undecided):
        ErrorEllipsoid.around([arb(0, 1)], 100).advance(
            Jacobian(np.array([[1e200]]), np.zeros(1)), [arb(0)]
        )


@pytest.mark.parametrize("size", [1, 1200])
def test_the_slack_covers_two_matrix_products_in_the_worst_order(size):
    """Each loses up to `size` roundings, and fewer than eight more follow."""
    worst = (1 - Fraction(1, 2**53)) ** (2 * size + 8)
    assert worst * Fraction(error_sets._slack(size)) >= 1


def test_a_tiny_error_beside_a_huge_one_is_not_lost():
    before = ErrorEllipsoid([arb(0)] * 2, 0, np.ones(2), 2 * np.eye(2))
    after = before.advance(Jacobian(np.diag([2.0**500, 2.0**-600]), np.zeros(2)), [arb(0)] * 2)
    assert holds(after, [2.0**500, 2.0**-600])
    assert after.box.min() >= error_sets._FLOOR


def test_an_error_that_underflows_is_not_lost():
    before = ErrorEllipsoid([arb(0)], 0, np.ones(1), np.eye(1))
    after = before.advance(Jacobian(np.zeros((1, 1)), np.zeros(1)), [arb(0, arb((1, -5000)))])
    assert holds(after, [Fraction(1, 2**5000)])


def test_the_box_allows_for_the_rounding_of_a_long_sum():
    size = 200
    row = np.array([1.0] * 8 + [2.0**-54] * (size - 8))
    before = ErrorEllipsoid([arb(0)] * size, 0, np.ones(size), size * np.eye(size))
    after = before.advance(Jacobian(np.tile(row, (size, 1)), np.zeros(size)), [arb(0)] * size)
    assert Fraction(after.box[0]) * 2**after.exponent >= exactly(row).sum()


# Jacobians, against exact slopes.


def scaled_by(*factors):
    def step(state):
        for factor in factors:
            state = state * factor
        return state

    return step


TINY, HUGE = Fraction(1, 2**400), Fraction(2**400)


def through_a_matrix(state):
    for factor in (TINY, TINY, TINY, HUGE, HUGE):
        state = LinearMap([[factor]])(state)
    return state


@pytest.mark.parametrize("small", [0, 48], ids=["in turn", "as a tree"])
@pytest.mark.parametrize(
    ("step", "slope", "rounds"),
    [
        (scaled_by(Fraction(1, 3)), Fraction(1, 3), 1),
        (scaled_by(1 + Fraction(1, 2**53)), 1 + Fraction(1, 2**53), 1000),
        (scaled_by(TINY), TINY, 3),
        (scaled_by(TINY**3, HUGE, HUGE), TINY, 1),
        (scaled_by(TINY, TINY, TINY, HUGE, HUGE), TINY, 1),
        (through_a_matrix, TINY, 1),
        (scaled_by(HUGE, HUGE, TINY**3), TINY, 1),
        (lambda s: sum([s / 2**54] * 100, s), 1 + Fraction(100, 2**54), 200),
    ],
    ids=range(8),
)
def test_a_jacobian_allows_for_rounding_and_underflow(step, slope, rounds, small, monkeypatch):
    monkeypatch.setattr(tangents, "SMALL", small)
    found = Tangents(recurrence(step, size=1)).of_block([], rounds, np.ones(1))
    assert abs(slope**rounds - Fraction(found.middle[0, 0])) <= Fraction(found.spread[0])


@pytest.mark.parametrize("small", [0, 48])
def test_a_jacobian_allows_for_the_width_of_its_slopes(small, monkeypatch):
    monkeypatch.setattr(tangents, "SMALL", small)
    found = Tangents(recurrence(exp)).of_block([arb(-1, 1)] * 3, 3, np.ones(1))
    assert abs(-8 - found.middle[0, 0]) <= found.spread[0]


def test_a_jacobian_allows_for_underflow_on_a_tiny_box():
    found = Tangents(recurrence(scaled_by(TINY**3))).of_block([], 1, np.array([2.0**-700]))
    assert found.spread[0] > 0


def test_a_jacobian_counts_each_term_of_a_sum_as_a_rounding():
    """How NumPy orders a sum is its own affair, so no one input is sure to lose every term."""
    assert Tangents(recurrence(lambda s: s - s.sum(), size=500)).roundings > 500


# Enclosures.


@pytest.mark.parametrize("bits", [1, 0, -5])
def test_a_precision_that_arb_cannot_work_in_is_declined(bits):
    with pytest.raises(Undecided):
        Checker(recurrence(exp), bits)


def test_the_slopes_have_neither_too_few_bits_nor_too_many():
    checker = Checker(recurrence(exp), 50)
    assert [checker.rough_balls(bits).bits for bits in (-1, 20, 10**12)] == [2, 20, 50]


@pytest.mark.parametrize("hint", [Plain(1), Tracked(1, 50)])
def test_an_undefined_number_is_declined(hint):
    system = recurrence(lambda s: s / 2)
    with pytest.raises(Undecided):
        Checker(system.with_tally(Tally.of("sum", log(-CLOCK))), 50).start().advance(hint)


def test_only_a_state_of_a_fit_size_is_tracked(monkeypatch):
    monkeypatch.setattr(hints, "MAX_TRACKED", 2)
    for system in (System((), (), ()), recurrence(exp, size=3)):
        with pytest.raises(Undecided):
            Checker(system, 50).start().advance(Tracked(1, 50))


def test_balls_are_not_taken_for_rationals():
    system = recurrence(lambda s: s / 3)
    inexact = Checker(system, 50).start().advance(Plain(1)).end
    with pytest.raises(Undecided):
        inexact.advance(Exact(1, 50))
    assert inexact.evaluate(system.step)[0].overlaps(arb(fmpq(1, 9)))
    assert Checker(system, 50).start().evaluate([exp(CLOCK)])[0].overlaps(arb(1).exp())


def test_a_tracked_block_takes_tallies_watch_and_slopes_from_the_whole_box():
    system = recurrence(lambda s: s * s)
    (state,) = system.state
    here = Checker(system.with_tally(Tally.of("sum", state)), 50).assume(
        Checkpoint(1, [arb(1, 0.5), arb(0)])
    )
    squared, total = here.advance(Tracked(1, 50)).end.numbers
    assert squared.contains(2.25)
    assert total.contains(1.5)
    with pytest.raises(Undecided):
        here.advance(Tracked(1, 50), state > "5/4")


def test_a_jump_inside_the_box_is_declined():
    checker = Checker(recurrence(lambda s: where(s - "9/8", s + 9, s)), 50)
    with pytest.raises(Undecided):
        checker.assume(Checkpoint(1, [arb(1, 0.5)])).advance(Tracked(1, 50))


def test_an_ellipsoid_is_not_kept_past_a_plain_block():
    here = Checker(recurrence(lambda s: s + 1), 50).start()
    for hint in (Tracked(2, 50), Plain(2), Tracked(2, 50)):
        here = here.advance(hint).end
    assert here.numbers[0].contains(7)


@pytest.mark.parametrize("hint", [Exact(9, 10**6), Plain(9), Tracked(9, 50)])
def test_a_block_halts_at_the_first_round_that_meets_the_watch(hint):
    system = recurrence(lambda s: s + 1)
    for watch, t in ((CLOCK >= 4, 4), (CLOCK > 4, 5), (CLOCK >= 1, 1)):
        stretch = Checker(system, 50).start().advance(hint, watch)
        assert (stretch.is_met, stretch.end.t) == (True, t)
        assert stretch.end.balls[0].contains(t)
        assert sum(hint.rounds for hint in stretch.end.trail.hints()) == t - 1


def test_the_clock_is_not_rounded_at_a_low_precision():
    played = stepping.play(RealBalls(2), recurrence(exp), 1001, [arb(0)], 3, extras=[CLOCK])
    assert all(map(arb.contains, played.extras, [1001, 1002, 1003]))


# Scans and replays.


def test_a_scan_does_not_go_back_or_look_past_its_last_round():
    system, watch = recurrence(lambda s: s), (CLOCK - 2) * (CLOCK - 6) >= 0
    start = Checker(system, 50).start()
    scan = Scan(system, watch, 3)
    with pytest.raises(Undecided):
        scan.look_at(start)
    scan.include(start.advance(Plain(2)).end.advance(Plain(9), watch))
    assert (scan.conclusion(5), scan.conclusion(6)) == ((), (6,))


@pytest.mark.parametrize("proposed", [[Plain(9)], [Exact(2, 10**6), Plain(3), Tracked(4, 50)]])
def test_a_replay_finds_the_first_round_of_any_span(proposed):
    system, watch = recurrence(lambda s: s + 1), (CLOCK - 2) * (CLOCK - 6) >= 0
    for first, last in product(range(1, 10), repeat=2):
        if first <= last:
            replay = Replay(system, 50, proposed, lambda: None)
            expected = [t for t in range(first, last + 1) if not 2 < t < 6][:1]
            assert list(replay.find(watch, first, last)) == expected
            assert arb(replay.enclose(system.state, 10)[0]).contains(10)


def test_a_replay_looks_back_to_the_round_before_the_one_found():
    system = recurrence(lambda s: s + 1)
    replay = Replay(system, 50, [Plain(1)] * 9, lambda: None)
    assert replay.find(CLOCK >= 4, 1, 9) == (4,)
    assert replay.enclose(system.state, 3) == (3,)
