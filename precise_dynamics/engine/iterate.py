"""One round's strategies, gap and measures, as users get them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from precise_dynamics.engine.distance import distance_to_equilibrium
from precise_dynamics.engine.orbit import Orbit
from precise_dynamics.errors import InputError
from precise_dynamics.numbers.digits import decimal_text, to_digits
from precise_dynamics.programs.arithmetic import Number
from precise_dynamics.text import abbreviate


@dataclass(frozen=True, repr=False)
class Iterate:
    """The numbers are mpmath's, or floats from the arithmetic float64."""

    t: int
    x: tuple[Any, ...]
    y: tuple[Any, ...]
    gap: Any
    measures: Mapping[str, Any]
    digits: int
    significant: tuple[bool, bool]
    """For x and for y: whether the digits are significant ones, and not places after the point."""

    def as_text(self) -> dict[str, Any]:
        """Return t, x, y, the gap and the measures, each written with just the digits it has."""
        digits, (steep_x, steep_y) = self.digits, self.significant
        texts = {
            "t": self.t,
            "x": [decimal_text(weight, digits, significant=steep_x) for weight in self.x],
            "y": [decimal_text(weight, digits, significant=steep_y) for weight in self.y],
            "gap": decimal_text(self.gap, digits, significant=False),
        }
        for name, value in self.measures.items():
            texts[name] = decimal_text(value, digits, significant=False)
        return texts

    def __repr__(self) -> str:
        def short(text: Any) -> str:
            if isinstance(text, list):
                return f"({', '.join([*map(short, text[:4]), *(['…'] if len(text) > 4 else [])])})"
            return abbreviate(str(text), 28)

        return f"<Iterate {', '.join(f'{k}={short(v)}' for k, v in self.as_text().items())}>"


def iterate_at(orbit: Orbit, t: int) -> Iterate:
    """Return round t. A proved orbit raises its precision until every digit is right."""
    return orbit.evaluate(orbit.dynamics.observe, t, lambda shown: to_iterate(orbit, t, shown))


def to_iterate(orbit: Orbit, t: int, shown: Sequence[Number]) -> Iterate:
    """Round what `observe` returns. Balls too wide for the digits are Undecided."""
    dynamics, bits = orbit.dynamics, orbit.target
    steep = steep_x, steep_y = dynamics.setup.steep
    raw_gap, raw_x, raw_y, totals = dynamics.split_shown(shown)
    gap = to_digits(raw_gap, bits, significant=False)
    x = tuple([to_digits(weight, bits, significant=steep_x) for weight in raw_x])
    y = tuple([to_digits(weight, bits, significant=steep_y) for weight in raw_y])
    pairs = zip(dynamics.measure_names, totals, strict=True)
    measures = {name: to_digits(total, bits, significant=False) for name, total in pairs}
    _check_strategy(t, "x", raw_x)
    _check_strategy(t, "y", raw_y)
    if "distance" in dynamics.setup.measures:
        measures["distance"] = distance_to_equilibrium(dynamics.setup.game, raw_x + raw_y, bits)
    # Rounding may leave a gap of 0 just below it.
    return Iterate(t, x, y, gap if gap > 0 else gap - gap, measures, orbit.digits, steep)


def _check_strategy(t: int, name: str, strategy: Sequence[Any]) -> None:
    """A user's rule may play something else, and then the gap would mean nothing."""
    weights = list(map(float, strategy))
    if not (min(weights) >= -1e-3 and abs(sum(weights) - 1) <= 1e-3 * len(weights)):
        shown = abbreviate(str(weights), 60)
        raise InputError(f"in round {t:,} the rule plays {name} = {shown}: not probabilities")
