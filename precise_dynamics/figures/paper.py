"""The runs behind the figures of Cai et al. The horizons, and Figure 1's η, are ours."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.parallel import report_progress
from precise_dynamics.figures.recipe import Recipe
from precise_dynamics.figures.thinning import along_path, outline
from precise_dynamics.games import a_delta
from precise_dynamics.learners import OFTRL, OGDA, OMWU, Adaptive
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.iterate import Iterate
from precise_dynamics.runs.stages import find_stages
from precise_dynamics.runs.trajectory import Trajectory

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ETA, EPSILON, DELTA = Fraction(1, 10), Fraction(1, 10), Fraction(1, 100)
OMWU_STEPS = 20_000


@dataclass(frozen=True)
class Run:
    """One panel: a proved run on A_δ, whose stage times are found on the way."""

    delta: Fraction
    rule: OFTRL | OGDA
    steps: int
    digits: int

    @property
    def cost(self) -> float:
        return self.steps * (1e-5 + 3e-5 * math.pow(self.digits / 1000, 1.5))

    def compute(self) -> "Curves":
        orbit = GameOrbit(
            Setup.checked(a_delta(self.delta), self.rule),
            self.digits,
            self.steps,
            record=True,
            progress=lambda t, _: report_progress(t, self.steps),
        )
        stages = find_stages(orbit)
        orbit.horizon = max(self.steps, orbit.front.t)
        run = Trajectory(orbit)
        times = {"Ts": stages.Ts, "T1": stages.T1, "T2": stages.T2, "T3": stages.T3}
        marks = {name: run.at(t) for name, t in times.items()} | {"last": run.last}

        t, xs, ys, gaps = run.rounds.astype(float), run.xs, run.ys, run.gaps
        kept = np.union1d(outline(t, gaps, xs[:, 1], ys[:, 0]), along_path(xs[:, 0], ys[:, 0]))
        sampled = np.column_stack([t[kept], xs[kept], ys[kept], gaps[kept]])
        marked = np.array([(mark.t, *mark.x, *mark.y, mark.gap) for mark in marks.values()], float)
        rows = np.concatenate([marked, sampled])
        return Curves(self, rows[np.unique(rows[:, 0], return_index=True)[1]], marks)


@dataclass(frozen=True)
class Curves:
    run: Run
    rows: Floats
    """t, x[1], x[2], y[1], y[2] and the gap, in enough rounds to show every turn and peak."""
    marks: dict[str, Iterate]
    """The rounds Ts, T1, T2, T3 and the last, with all their digits."""


def recipe(name: str, digits: int) -> Recipe:
    omwu, adaptive = (DELTA, OMWU(ETA), OMWU_STEPS), Adaptive(EPSILON)
    runs: dict[str, Sequence[tuple[Fraction, OFTRL | OGDA, int]]] = {
        "figure1": [
            omwu,
            (DELTA, OFTRL("log", ETA), 100_000),
            (DELTA, OFTRL("euclidean", ETA), 8_000),
            (DELTA, OGDA(ETA), 8_000),
        ],
        "figure2": [(Fraction(1, n), OMWU(ETA), OMWU_STEPS) for n in (20, 100, 200)],
        "figure3": [omwu],
        "figure4": [
            (DELTA, OMWU(adaptive), 20_000),
            (DELTA, OFTRL("log", adaptive), 625_000),
            (DELTA, OFTRL("euclidean", adaptive), 8_000),
            (DELTA, OGDA(adaptive), 8_000),
        ],
        "log-x2": [omwu],
    }
    return Recipe([Run(*run, digits) for run in runs[name]], partial(_draw, name), _table)


def _draw(name: str, data: Sequence[Curves]) -> "Figure":
    # Workers import this module, and have no use for matplotlib.
    from precise_dynamics.figures.paper_plots import DRAWINGS

    return DRAWINGS[name](data)


def _table(data: Sequence[Curves]) -> Iterator[Sequence[object]]:
    yield "rule", "delta", "t", "x1", "x2", "y1", "y2", "gap", "mark", "proved_gap"
    for curves in data:
        panel = curves.run.rule.name, float(curves.run.delta)
        marks = {mark.t: (name, mark.as_text()["gap"]) for name, mark in curves.marks.items()}
        for t, *numbers in curves.rows.tolist():
            yield *panel, int(t), *numbers, *marks.get(t, ("", ""))
