"""The least, the greatest and the mean of a quantity over many rounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.numbers.digits import to_digits
from precise_dynamics.base.numbers.exact import count_text, to_fraction
from precise_dynamics.engine.checker import Proved
from precise_dynamics.engine.orbit import Orbit
from precise_dynamics.engine.programs.arithmetic import Number
from precise_dynamics.engine.programs.program import operands, ordered
from precise_dynamics.engine.programs.system import Tally
from precise_dynamics.engine.programs.values import Value
from precise_dynamics.play.quantities import Quantity, to_quantity
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.iterate import accuracy_of


@dataclass(frozen=True, repr=False)
class Extreme:
    """The answer of a run's `least` or `greatest`.

    `value` is the extreme, and `t` a round whose own value is within 10^−digits of it.

    >>> from precise_dynamics import OMWU, a_delta, simulate
    >>> simulate(a_delta(0.1), OMWU(), 100, digits=5).least("gap")
    <Extreme 0.03533 in round 85, proved>
    """

    value: Any
    t: int
    digits: int
    certified: bool

    def __repr__(self) -> str:
        proof = "proved" if self.certified else "not proved"
        return f"<Extreme {self.value} in round {count_text(self.t)}, {proof}>"


def mean(orbit: GameOrbit, quantity: Quantity, first: int, last: int) -> Any:
    tally = Tally.of("sum", to_quantity(quantity, orbit.round, since=first), first)
    return _tallied(orbit, quantity, tally, tally.updated / (last - first + 1), last)[0]


def extreme(orbit: GameOrbit, quantity: Quantity, sign: int, first: int, last: int) -> Extreme:
    """Find the least value for a sign of 1 and the greatest for −1, and then a round near it."""
    term = to_quantity(quantity, orbit.round, since=first)
    signed = term if sign > 0 else -term
    tally = Tally.of("least", signed, first)
    value, is_proved = _tallied(orbit, quantity, tally, tally.updated * sign, last)
    if isinstance(value, float):
        least, margin = sign * Fraction(value), Fraction(abs(value)) / 2**50
    else:
        least, margin = sign * to_fraction(value), Fraction(1, 2 * 10**orbit.digits)
    found = orbit.find(signed <= least + margin, first, last)
    if not found:
        raise LimitError(
            f"a second pass in {orbit.arithmetic} did not meet the same extreme, as happens in "
            "chaos; use the arithmetic arb"
        )
    return Extreme(value, found[0], orbit.digits, is_proved and isinstance(found, Proved))


def _tallied(
    orbit: GameOrbit, quantity: Quantity, tally: Tally, result: Value, last: int
) -> tuple[Any, bool]:
    """Play the run again with one more tally. Return the result, and whether it is proved."""
    accuracy = accuracy_of(quantity if isinstance(quantity, str) else "", orbit.digits)

    def rounded(numbers: Sequence[Number]) -> tuple[Any, bool]:
        return to_digits(numbers[0], accuracy), isinstance(numbers, Proved)

    if any(v is t.variable for v in ordered([tally.term], operands) for t in orbit.system.tallies):
        raise InputError(
            "best, random, average and regret already cover many rounds, so only `first` and `at` "
            "can ask about them"
        )
    # With the run's own precision, an arithmetic that proves nothing still plays the same rounds.
    again = Orbit(
        orbit.system.with_tally(tally),
        orbit.sampled,
        orbit.digits,
        last,
        size_bits=orbit.setup.bits_for(last),
        arithmetic=orbit.arithmetic,
        limits=orbit.limits,
        guard=orbit.guard,
    )
    return again.evaluate([result], last, rounded)
