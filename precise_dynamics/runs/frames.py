"""A run as a pandas table. pandas is no dependency, and is imported only here."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from precise_dynamics.errors import InputError
from precise_dynamics.numbers.exact import Exact
from precise_dynamics.play.quantities import weight_name

if TYPE_CHECKING:
    from precise_dynamics.runs.trajectory import Trajectory


def data_frame(run: "Trajectory", every: Exact) -> Any:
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
