"""One round's strategies, gap and measures, as users get them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import arb

from precise_dynamics.checker.proved import is_proved_for
from precise_dynamics.display import Cell, Displayed, rounded
from precise_dynamics.errors import InputError, Undecided
from precise_dynamics.games import require_zero_sum
from precise_dynamics.numbers.balls import working_precision
from precise_dynamics.numbers.digits import ZERO, decimal_text, target_bits, to_digits
from precise_dynamics.play.afterwards import AFTERWARDS
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.quantities import player_name, weight_name
from precise_dynamics.programs.arithmetic import Number
from precise_dynamics.text import abbreviate, abbreviate_number

_AFTERWARDS_GUARD_BITS = 64
# A ball that is good for even one digit has no larger radius.
_NARROW = 2.0 ** -target_bits(1)


@dataclass(frozen=True, repr=False)
class Iterate(Displayed):
    """One round of a run: its number `t`, the strategies `x` and `y`, the `gap` and the `measures`.

    `strategies` has every player's. The numbers are mpmath's, or floats from the arithmetic
    float64.

    >>> from precise_dynamics import OMWU, a_delta, simulate
    >>> simulate(a_delta(0.1), OMWU(), 10, digits=3).at(2).as_text()
    {'t': 2, 'x': ['0.497', '0.502'], 'y': ['0.478', '0.522'], 'gap': '0.229'}
    """

    t: int
    strategies: tuple[tuple[Any, ...], ...]
    gap: Any
    measures: Mapping[str, Any]
    digits: int
    significant: tuple[bool, ...]
    """For each player: whether the digits are significant ones, and not places after the point."""
    certified: bool = field(default=False, compare=False)

    @property
    def x(self) -> tuple[Any, ...]:
        return self.strategies[0]

    @property
    def y(self) -> tuple[Any, ...]:
        return self.strategies[1] if len(self.strategies) > 1 else ()

    def as_text(self) -> dict[str, Any]:
        """Return t, x, y, the gap and the measures, each written with just the digits it has.

        With more than two players it has all their `strategies` too.
        """
        digits = self.digits
        strategies = [
            [decimal_text(weight, digits, significant=is_steep) for weight in strategy]
            for strategy, is_steep in zip(self.strategies, self.significant, strict=True)
        ]
        texts: dict[str, Any] = {"t": self.t, **dict(zip("xy", strategies, strict=False))}
        if len(strategies) > 2:
            texts["strategies"] = strategies
        for name, value in (("gap", self.gap), *self.measures.items()):
            texts[name] = decimal_text(value, digits, significant=False)
        return texts

    def table_rows(self, digits: int) -> list[list[Cell]]:
        rows: list[list[Cell]] = [["round", self.t]]
        for player, (strategy, is_steep) in enumerate(
            zip(self.strategies, self.significant, strict=True)
        ):
            for action, weight in enumerate(strategy):
                cell = rounded(weight, digits, self.digits, significant=is_steep)
                rows.append([weight_name(player, action), cell])
        values = {"gap": self.gap, **self.measures}
        return rows + [[name, rounded(v, digits, self.digits)] for name, v in values.items()]

    def _caption(self) -> str:
        return "proved" if self.certified else "not proved"

    def __repr__(self) -> str:
        def short(text: Any) -> str:
            if isinstance(text, list):
                return f"({', '.join([*map(short, text[:4]), *(['…'] if len(text) > 4 else [])])})"
            return abbreviate_number(str(text), 28)

        return f"<Iterate {', '.join(f'{k}={short(v)}' for k, v in self.as_text().items())}>"


def strategies_in(texts: Mapping[str, Any]) -> list[Any]:
    """Return each player's strategy, from what `Iterate.as_text` returns."""
    return list(texts.get("strategies") or [texts[name] for name in "xy" if name in texts])


def to_iterate(dynamics: Dynamics, digits: int, t: int, shown: Sequence[Number]) -> Iterate:
    """Round the values that a round shows. Balls too wide for the digits are Undecided."""
    bits, steep = target_bits(digits), dynamics.setup.steep
    raw_gap, raw_strategies, values = dynamics.split_shown(shown)
    gap = to_digits(raw_gap, bits, significant=False)
    strategies = tuple(
        tuple([to_digits(weight, bits, significant=is_steep) for weight in strategy])
        for strategy, is_steep in zip(raw_strategies, steep, strict=True)
    )
    check_strategies(t, raw_strategies)
    measures = {}
    if values or dynamics.setup.afterwards:
        for name, value in measures_of(dynamics, shown, bits).items():
            measures[name] = to_digits(value, bits, significant=False)
    is_proved = is_proved_for(shown, t)
    # Rounding may leave a gap of 0 just below it.
    if (
        not float(raw_gap) > 0
        and gap <= 0
        and not (is_proved and decimal_text(gap, digits, significant=False) != "0")
    ):
        gap = 0.0 if isinstance(gap, float) else ZERO
    return Iterate(t, strategies, gap, measures, digits, steep, is_proved)


def measures_of(dynamics: Dynamics, shown: Sequence[Number], bits: int) -> dict[str, Number]:
    """Return all the measures before rounding, those that are worked out afterwards included."""
    _, strategies, values = dynamics.split_shown(shown)
    measures = dict(zip(dynamics.round.measures, values, strict=True))
    for name in dynamics.setup.afterwards:
        game, (x, y) = require_zero_sum(dynamics.setup.game, name), strategies
        if isinstance(x[0], float):
            measures[name] = float(AFTERWARDS[name].in_floats(game, np.array(x), np.array(y)))
            continue
        # A weight of e^−10¹² has a logarithm with many bits before the point.
        size = max(abs(int(arb(w).mid().man_exp()[1])).bit_length() for w in x + y)
        with working_precision(bits + size + _AFTERWARDS_GUARD_BITS):
            measures[name] = AFTERWARDS[name].enclose(game, list(map(arb, x + y)), bits)
    return measures


def check_strategies(t: int, strategies: Sequence[Sequence[Number]]) -> None:
    """A user's rule may play something else, and then the gap would mean nothing."""
    for player, strategy in enumerate(strategies):
        weights = list(map(float, strategy))
        if not (min(weights) >= -1e-3 and abs(sum(weights) - 1) <= 1e-3 * len(weights)):
            if any(isinstance(w, arb) and not w.rad() <= _NARROW for w in strategy):
                raise Undecided(f"the enclosure of {player_name(player)} is too wide")
            name, shown = player_name(player), abbreviate(str(weights), 60)
            raise InputError(f"in round {t:,} the rule plays {name} = {shown}: not probabilities")
