"""One round's strategies, gap and measures, as users get them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from precise_dynamics.arithmetics.base import Number
from precise_dynamics.engine.distance import distance_to_equilibrium
from precise_dynamics.engine.orbit import Orbit
from precise_dynamics.errors import InputError
from precise_dynamics.numbers.digits import decimal_text, to_digits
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
        x, y = (
            [decimal_text(p, self.digits, significant=significant) for p in strategy]
            for strategy, significant in zip((self.x, self.y), self.significant, strict=True)
        )
        others = {"gap": self.gap, **self.measures}.items()
        texts = {name: decimal_text(v, self.digits, significant=False) for name, v in others}
        return {"t": self.t, "x": x, "y": y, **texts}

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
    dynamics, digits = orbit.dynamics, orbit.digits
    rows, columns = dynamics.setup.game.shape
    steep = dynamics.setup.is_steep(0), dynamics.setup.is_steep(1)
    kinds = (
        [False] + [steep[0]] * rows + [steep[1]] * columns + [False] * len(dynamics.measure_names)
    )
    pairs = zip(shown, kinds, strict=True)
    rounded = [to_digits(number, orbit.target, significant=kind) for number, kind in pairs]
    gap, x, y, measures = dynamics.split_shown(rounded)
    _, raw_x, raw_y, _ = dynamics.split_shown(shown)
    _check_strategies(t, raw_x, raw_y)
    named = dict(zip(dynamics.measure_names, measures, strict=True))
    if "distance" in dynamics.setup.measures:
        strategies = raw_x + raw_y
        named["distance"] = distance_to_equilibrium(dynamics.setup.game, strategies, orbit.target)
    return Iterate(t, x, y, gap if gap > 0 else gap - gap, named, digits, steep)


def _check_strategies(t: int, *strategies: Sequence[Any]) -> None:
    """A user's rule may play something else, and then the gap would mean nothing."""
    for name, strategy in zip("xy", strategies, strict=True):
        weights = list(map(float, strategy))
        if not (
            min(weights) >= -1e-3 and math.isclose(sum(weights), 1, abs_tol=1e-3 * len(weights))
        ):
            shown = abbreviate(str(weights), 60)
            raise InputError(f"in round {t:,} the rule plays {name} = {shown}: not probabilities")
