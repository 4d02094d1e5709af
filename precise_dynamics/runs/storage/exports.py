"""A run's rounds as CSV or JSON, written one at a time."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from precise_dynamics.base.budget import MAX_STEPS, Pace, Progress, seconds_text
from precise_dynamics.base.display import new_csv
from precise_dynamics.base.documents import MAX_BYTES, Json
from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.files import Kind, PathLike, check_writable
from precise_dynamics.base.numbers.exact import Exact, count_text, to_count
from precise_dynamics.base.text import counted
from precise_dynamics.engine.programs.program import width
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.iterate import strategies_in, weights_by_name
from precise_dynamics.runs.storage.saved_runs import write_run
from precise_dynamics.runs.trajectory import Trajectory

# A JSON file leaves room for the rest of the run within what `load_run` reads.
_MAX_BYTES = {".csv": 20 * 10**9, ".json": MAX_BYTES * 3 // 4}
# Unless `every` asks for more, a file is one that a spreadsheet or an editor can still open.
_USUAL_BYTES, _USUAL_ROWS = 128 * 10**6, 100_000
# A sample has about as many rows as a plot can show, and some rows however long they are.
_SAMPLE_ROWS, _FEWEST_ROWS = 5000, 16


@dataclass(frozen=True)
class Export:
    """A file that was written: rounds 1, `every`, 2·`every`, …, or a sample if that is None."""

    path: Path
    rows: int
    every: int | None

    def __str__(self) -> str:
        if self.every is None:
            which = "a sample that keeps the gap's peaks"
        else:
            which = "every round" if self.every == 1 else f"one round in {count_text(self.every)}"
        return f"{self.path}: {counted(self.rows, 'row')}, {which}"


def save_run(
    run: Trajectory, path: PathLike, *, every: Exact = None, progress: Progress | None = None
) -> Export:
    """Write a `.csv` table, or a `.json` file that `load_run` reads.

    It lists every round, or a sample if there are too many, unless `every` is given.

    >>> from precise_dynamics import OMWU, a_delta, simulate
    >>> save_run(simulate(a_delta(0.1), OMWU(), 10, digits=5), "run.csv", every=5).rows
    3
    """
    target, step = plan_export(run.orbit, run.steps, path, every)
    if step is None:
        sample = _sample(run)
        iterates, rows = run.through(sample), len(sample)
    else:
        iterates, rows = run.every(step), _row_count(run.steps, step)

    def texts(pace: Pace) -> Iterator[Json]:
        limit = pace.budget.seconds
        for done, iterate in enumerate(iterates):
            if progress:
                progress(done, rows)
            if (seconds := pace.at_present_rate(done, rows)) > limit:
                raise LimitError(
                    f"with its {counted(rows, 'row')} for {target}, the run would take about "
                    f"{seconds_text(seconds)} seconds, and the limit is {limit:,}; write fewer"
                )
            yield iterate.as_text()

    with run.orbit.request() as budget:
        rounds = texts(Pace(budget, 0))
        if target.suffix.lower() == ".json":
            write_run(run, target, step, rounds)
        else:
            _write_csv(run, target, rounds)
    return Export(target, rows, step)


def plan_export(
    orbit: GameOrbit, steps: int, path: PathLike, every: Exact
) -> tuple[Path, int | None]:
    """Refuse what could not be written. Return the path, and the step or None for a sample."""
    kind = Kind.SAVED_RUN if Path(path).suffix.lower() == ".json" else Kind.ROUNDS
    target = check_writable(path, tuple(_MAX_BYTES), kind)
    row_bytes = _row_bytes(orbit)
    if every is None:
        is_small = steps <= max(_FEWEST_ROWS, min(_USUAL_ROWS, _USUAL_BYTES // row_bytes))
        return target, 1 if is_small else None
    step = to_count(every, "every", MAX_STEPS)
    limit, free = _MAX_BYTES[target.suffix.lower()], shutil.disk_usage(target.resolve().parent).free
    if (size := _row_count(steps, step) * row_bytes) > min(limit, free):
        room = "the limit is" if limit <= free else "the disk has room for"
        allowed = max(1, min(limit, free))
        power = len(str(size * step // allowed))
        raise InputError(
            f"with every = {count_text(step)}, {target} would take {count_text(size // 10**6)} MB, "
            f"and {room} {allowed // 10**6:,} MB; use --every 1e{power}, "
            "or leave it out for a sample that keeps the gap's peaks"
        )
    return target, step


def _row_count(steps: int, every: int) -> int:
    return -(-steps // every) + (every > 1 and steps > 1)


def _row_bytes(orbit: GameOrbit) -> int:
    numbers = width(orbit.sampled) + len(orbit.setup.afterwards)
    return 40 + numbers * (10 + (17 if orbit.arithmetic == "float64" else orbit.digits))


def _sample(run: Trajectory) -> list[int]:
    """Thin the plot's rounds to all peaks, if they fit, and each stretch's highest and lowest gap.

    Leaps space those rounds unevenly, so stretches are cut both by time and by count.
    """
    rows = max(_FEWEST_ROWS, min(_SAMPLE_ROWS, _USUAL_BYTES // _row_bytes(run.orbit)))
    rounds, gaps, shares = run.rounds, run.gaps, np.linspace(0, 1, rows // 6 + 1)
    by_time = np.searchsorted(rounds.astype(float), shares * float(run.steps))
    cuts = np.union1d(by_time, (shares * len(rounds)).astype(int))
    peaks = 1 + np.flatnonzero((gaps[1:-1] > gaps[:-2]) & (gaps[1:-1] >= gaps[2:]))
    kept = {1, run.steps, *map(int, rounds[peaks] if len(peaks) <= rows // 3 else ())}
    for start, stop in pairwise(cuts):
        stretch = gaps[start:stop]
        kept.update(int(rounds[start + place]) for place in (stretch.argmax(), stretch.argmin()))
    return sorted(kept)


def _write_csv(run: Trajectory, path: Path, rounds: Iterable[Json]) -> None:
    labels = weights_by_name(names or () for names in run.game.labels)
    header = [f"{name} {labels[name]}" if name in labels else name for name in run.last.numbers()]
    values = ["gap", *run.last.measures]
    with new_csv(path, ["t", *header]) as file:
        # Numbers need no quotes, and the csv module would scan each of their digits.
        for texts in rounds:
            cells = chain(*strategies_in(texts), map(texts.__getitem__, values))
            file.write(f"{texts['t']},{','.join(cells)}\r\n")
