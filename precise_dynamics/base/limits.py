"""What one request may spend."""

from dataclasses import dataclass
from fractions import Fraction

from precise_dynamics.base.numbers.digits import MAX_DIGITS
from precise_dynamics.base.numbers.exact import to_count, to_positive

MAX_STEPS = 10**100


@dataclass(frozen=True)
class Limits:
    """Past one of these, a computation stops with a LimitError that says how far it got.

    Pass it as `limits=`. `seconds` is CPU time, and `extra_digits` is how far the working precision
    may rise. `search_rounds` ends a search for an event that could not reach its last round in
    time.

    >>> Limits(seconds=60)
    Limits(extra_digits=20000, seconds=60, search_rounds=10000000)
    """

    extra_digits: int = 20_000
    """How far the working precision may rise above the digits asked for."""
    seconds: float = 24 * 3600
    """The CPU time of one request. A run that is forecast to need more stops at once."""
    search_rounds: int = 10**7
    """How many rounds a search may play for an event, if it could not reach its end in time."""

    def __post_init__(self) -> None:
        seconds = min(to_positive(self.seconds, "the limit on seconds"), Fraction(10**12))
        checked = {
            "seconds": int(seconds) if seconds == int(seconds) else float(seconds),
            "extra_digits": to_count(self.extra_digits, "the limit on extra digits", MAX_DIGITS, 0),
            "search_rounds": to_count(self.search_rounds, "the limit on search rounds", 10**18),
        }
        vars(self).update(checked)
