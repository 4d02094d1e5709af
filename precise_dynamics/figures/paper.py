"""The runs behind the figures of Cai et al. Figure 1's η is ours."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.parallel import report_progress
from precise_dynamics.figures.recipe import Line, Task
from precise_dynamics.games import a_delta
from precise_dynamics.learners import OFTRL, OGDA
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.first_cycle import find_stages
from precise_dynamics.runs.iterate import Iterate
from precise_dynamics.runs.plots.thinning import along_path, outline
from precise_dynamics.runs.trajectory import Trajectory, new_orbit

ETA, EPSILON, DELTA = Fraction(1, 10), Fraction(1, 10), Fraction(1, 100)
_COLUMNS = "rule", "delta", "t", "x1", "x2", "y1", "y2", "gap", "mark", "proved_gap"


class Curves(NamedTuple):
    """A proved run on A_δ, with the stage times that were found on the way."""

    delta: Fraction
    rule: OFTRL | OGDA
    rows: Floats
    """t, x[1], x[2], y[1], y[2] and the gap, in enough rounds to show every turn and peak."""
    marks: dict[str, Iterate]
    """The rounds Ts, T1, T2, T3 and the last, with all their digits."""


def run_task(digits: int, rule: OFTRL | OGDA, steps: int, delta: Fraction = DELTA) -> Task:
    seconds_per_round = 1e-5 + 3e-5 * math.pow(digits / 1000, 1.5)
    return Task(_played, (rule, delta, digits, steps), steps * seconds_per_round)


def _played(rule: OFTRL | OGDA, delta: Fraction, digits: int, steps: int) -> Curves:
    orbit = new_orbit(Setup.checked(a_delta(delta), rule), steps, digits, "arb")
    orbit.progress = lambda t, _: report_progress(t, steps)
    stages = find_stages(orbit)
    orbit.horizon = max(steps, orbit.front.t)
    run = Trajectory(orbit)
    marks = {name: run.at(t) for name, t in stages.times.items()} | {"last": run.last}

    t, xs, ys, gaps = run.rounds.astype(float), run.xs, run.ys, run.gaps
    kept = np.union1d(outline(t, gaps, xs[:, 1], ys[:, 0]), along_path(xs[:, 0], ys[:, 0]))
    sampled = np.column_stack([t[kept], xs[kept], ys[kept], gaps[kept]])
    marked = np.array([(mark.t, *mark.x, *mark.y, mark.gap) for mark in marks.values()], float)
    rows = np.concatenate([marked, sampled])
    return Curves(delta, rule, rows[np.unique(rows[:, 0], return_index=True)[1]], marks)


def table(data: Sequence[Curves]) -> Iterator[Line]:
    for delta, rule, rows, marks in data:
        proved = {mark.t: (name, mark.as_text()["gap"]) for name, mark in marks.items()}
        panel = rule.name, float(delta)
        for t, *numbers in rows.tolist():
            cells = *panel, int(t), *numbers, *proved.get(t, ("", ""))
            yield dict(zip(_COLUMNS, cells, strict=True))
