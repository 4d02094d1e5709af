"""Searches for the constants of Assumption 2 that were not given. The items judge what is found."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import exact_value, to_ball
from precise_dynamics.base.numbers.exact import round_down, round_up
from precise_dynamics.regularizers.formula.bisection import (
    HALF,
    MAX_OCTAVES,
    precision_near,
    split_point,
)
from proofs_check.assumptions.constants import FOUND_DIGITS, Constants, known
from proofs_check.assumptions.items import (
    ITEM_1,
    ITEM_2,
    c2_term,
    check_item_1,
    check_item_2,
    delta_term,
    scaled_curvature_below,
)
from proofs_check.verdicts import Verdict

# A c3 at the very edge of item 2 has more digits, and keeps this relative distance from the edge.
_EDGE_DIGITS, _EDGE_MARGIN = 12, Fraction(1, 10**9)
# Item 2 needs δ′/(4L) ≤ B and c1 ≤ 1/20, so δ′ < 2^−14 for every regularizer.
_OCTAVES = (14, *(2**power for power in range(4, MAX_OCTAVES.bit_length())))


class Proposal(NamedTuple):
    constants: Constants
    decisive: str | None = None
    """If this item fails here, Assumption 2 fails for every choice of the free constants."""


def propose(given: Constants) -> Proposal:
    """Fill in c3, δ′ and c2, aiming at the largest δ̂."""
    if given.delta_prime is None:
        return _with_free_delta_prime(given)
    constants, decisive = Proposal(given, ITEM_2) if given.c3 else _with_free_c3(given)
    if constants.c2 is None:
        with precision_near(given.delta_prime.bounds()[0]):
            room = known(constants.B).ball() - delta_term(constants, given.delta_prime.ball())
            # With c2 = 0, a failure of item 2 is one for every c2 > 0.
            constants = constants.define(c2=Fraction(0) if room < 0 else _c2_for(constants, room))
    return Proposal(constants, decisive)


def largest_delta_prime(constants: Constants, digits: int = 16) -> tuple[Fraction, Fraction]:
    """Return a δ′ that is proved and one that is refuted, which agree to `digits` digits.

    Raises Undecided if no δ′ is valid, or a step of the bisection cannot be decided.
    """

    def holds(delta_prime: Fraction) -> bool:
        trial = constants.define(delta_prime=delta_prime)
        return not (check_item_2(trial).witness or check_item_1(trial).witness)

    def split(low: Fraction, high: Fraction) -> Fraction:
        return split_point(low, high) if (high - low) * 10**digits > low else low

    # Item 2 fails at δ = 1, since 1/(4L) > B.
    return _bisect(holds, Fraction(0), Fraction(1), split)


def _with_free_c3(given: Constants) -> Proposal:
    """A larger c3 helps item 2 and harms item 1."""
    low, high = known(given.delta_prime).bounds()
    with precision_near(low):
        least = _least_c3(given, delta_term(given, known(given.delta_prime).ball()))
        if least > HALF:
            return Proposal(given.define(c3=HALF), ITEM_2)
        with suppress(Undecided):
            if (safe := _safe_c3(given, high)) > least:
                return Proposal(given.define(c3=safe))
    below = given.define(c3=round_down(least, _EDGE_DIGITS))
    if check_item_1(below).verdict == Verdict.REFUTED:
        return Proposal(below, ITEM_1)
    return Proposal(given.define(c3=min(HALF, round_up(least * (1 + _EDGE_MARGIN), _EDGE_DIGITS))))


def _with_free_delta_prime(given: Constants) -> Proposal:
    too_large = Fraction(1, 2 ** (_OCTAVES[0] - 1))
    for octave in _OCTAVES:
        h = Fraction(1, 2**octave)
        if _fit(given, h):
            break
        if hopeless := _hopeless(given, h):
            return hopeless
        too_large = h
    else:
        raise Undecided(f"no constants were found, with δ′ down to 2^−{MAX_OCTAVES}")
    h, _ = _bisect(lambda h: _fit(given, h) is not None, h, too_large, _between)
    best = _fit(given, h)
    assert best is not None
    if best.c2 is None:
        with precision_near(h):
            best = best.define(c2=_c2_for(best, known(best.B).ball() / 2))
    return Proposal(best.define(delta_prime=round_down(h, FOUND_DIGITS)))


def _fit(given: Constants, h: Fraction) -> Constants | None:
    """Return constants with a c3 that suits δ′ = h, if a bound on x²·R″(x) shows one."""
    with precision_near(h), suppress(Undecided):
        safe = _safe_c3(given, h)
        constants = given if given.c3 else given.define(c3=safe)
        largest = scaled_curvature_below(given.choice, h).high
        B = known(constants.B).ball()
        room = B - c2_term(given) if given.c2 else B / 2
        if (
            known(constants.c3).ball() * largest < given.K.ball()
            and delta_term(given, to_ball(h)) < room
        ):
            return constants
    return None


def _hopeless(given: Constants, h: Fraction) -> Proposal | None:
    """If the given constants fail at every δ in (0, h], return a full set that fails too."""
    with precision_near(h), suppress(Undecided):
        constants = given if given.c3 else given.define(c3=HALF)
        if given.c2 and c2_term(given) > known(constants.B).ball():
            return Proposal(constants.define(delta_prime=round_down(h, 1)), ITEM_2)
        if not given.c3:
            constants = given.define(c3=round_down(_least_c3(given, arb(0)), _EDGE_DIGITS))
        smallest = scaled_curvature_below(given.choice, h).low
        if known(constants.c3).ball() * smallest > given.K.ball():
            constants = constants.define(delta_prime=round_down(h, 1))
            return Proposal(constants if given.c2 else constants.define(c2=Fraction(0)), ITEM_1)
    return None


def _least_c3(given: Constants, used: arb) -> Fraction:
    """Return a number below which every c3 fails item 2, since B = c3·K/4."""
    needed = used + c2_term(given) if given.c2 else used
    return exact_value((4 * needed / given.K.ball()).lower())


def _safe_c3(given: Constants, h: Fraction) -> Fraction:
    """Return a c3 for which item 1 holds on (0, h]."""
    largest = scaled_curvature_below(given.choice, h).high
    if not (largest.is_finite() and (bound := given.K.ball() / largest) > 0):
        raise Undecided("x²·R″(x) may be unbounded")
    return HALF if bound > 0.5 else round_down(exact_value(bound.lower()), FOUND_DIGITS)


def _c2_for(constants: Constants, room: arb) -> Fraction:
    c2 = constants.choice.F(-room) - arb(0.5)
    if not c2 > 0:
        raise Undecided("item 2 leaves too little room to find a c2")
    return round_down(exact_value(c2.lower()), FOUND_DIGITS)


def _bisect(
    holds: Callable[[Fraction], bool],
    low: Fraction,
    high: Fraction,
    split: Callable[[Fraction, Fraction], Fraction],
) -> tuple[Fraction, Fraction]:
    """Close in on where a test stops holding, for as long as `split` finds a point above `low`."""
    while low < (middle := split(low, high)):
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low, high


def _between(low: Fraction, high: Fraction) -> Fraction:
    """Return a short decimal near the geometric mean."""
    with precision_near(HALF):
        return round_down(exact_value(to_ball(low * high).sqrt()), FOUND_DIGITS)
