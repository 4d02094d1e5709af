"""A run as columns of numbers: the curves of `kl` and `distance`, and a pandas table."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.base.numbers.digits import TooWide, is_narrow, target_bits
from precise_dynamics.base.numbers.exact import Exact
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.engine.programs.arithmetic import Number
from precise_dynamics.games import require_zero_sum
from precise_dynamics.play.afterwards import AFTERWARDS, kl_from_logarithms, support
from precise_dynamics.play.quantities import weight_name
from precise_dynamics.runs.in_order import in_order

if TYPE_CHECKING:
    from precise_dynamics.runs.trajectory import Trajectory

# Weights below 10^-300 are near the end of float64's range.
_FLOAT_DECADES, _FLOAT_DIGITS = 300, 15


def curve_afterwards(run: "Trajectory", name: str) -> Floats:
    """Return a measure that is worked out from the strategies, at the run's `rounds`."""
    game = require_zero_sum(run.game, name)
    curve = AFTERWARDS[name].in_floats(game, run.xs, run.ys)
    if name == "kl" and run.arithmetic != "float64":
        # The recorded weights are right only to so many places, and `kl` needs their logarithms.
        places = support(game)
        least = np.hstack(run.paths)[:, places].min(axis=1)
        if (is_lost := least < 10.0 ** -min(run.digits, _FLOAT_DECADES)).any():
            logarithms = _replayed_logarithms(run, run.rounds[is_lost].tolist(), places)
            curve[is_lost] = kl_from_logarithms(game, logarithms)
    return curve


def _replayed_logarithms(run: "Trajectory", rounds: list[int], places: list[int]) -> Floats:
    """Play these rounds again, and return the logarithms of the weights at these places."""
    steep = np.repeat(run.setup.steep, run.game.shape)[places].tolist()
    bits = target_bits(min(run.digits, _FLOAT_DIGITS))

    def logarithms(t: int, shown: Sequence[Number]) -> list[float]:
        # The gap comes before the weights.
        with working_precision(2 * target_bits(_FLOAT_DIGITS)):
            weights = [arb(shown[1 + place]) for place in places]
            if not all(map(is_narrow, weights, repeat(bits), steep)):
                raise TooWide("a weight is not yet known well enough for its logarithm")
            return [float(weight.log()) if weight > 0 else -math.inf for weight in weights]

    with run.orbit.request():
        read = in_order(run.orbit, run.steps, logarithms)
        return np.fromiter(map(read, rounds), np.dtype((float, len(places))), len(rounds))


def data_frame(run: "Trajectory", every: Exact) -> Any:
    """pandas is no dependency, and is imported only here."""
    try:
        import pandas
    except ImportError:
        raise InputError("to_pandas needs pandas; install it with pip install pandas") from None
    shape = enumerate(run.game.shape)
    weights = (weight_name(player, action) for player, count in shape for action in range(count))
    names = ["t", *weights, "gap", *run.last.measures]
    columns: Iterable[Any]
    if every is None:
        columns = [run.rounds, *np.hstack(run.paths).T, run.gaps, *run.curves.values()]
    else:
        rows = ((r.t, *chain(*r.strategies), r.gap, *r.measures.values()) for r in run.every(every))
        columns = map(list, zip(*rows, strict=True))
    return pandas.DataFrame(dict(zip(names, columns, strict=True)))
