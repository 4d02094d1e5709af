"""`sweep`: stage times or runs over all combinations of some options, as one tidy table."""

import json
from collections.abc import Generator
from contextlib import closing
from typing import Any

from precise_dynamics.engine.orbit import Limits
from precise_dynamics.engine.pace import Progress
from precise_dynamics.errors import InputError, LimitError
from precise_dynamics.files import PathLike, check_writable, replacing
from precise_dynamics.numbers.exact import Exact
from precise_dynamics.parallel import as_finished, to_jobs
from precise_dynamics.runs.choices import Options
from precise_dynamics.runs.grids import Games, combinations, shown
from precise_dynamics.runs.journal import Journal
from precise_dynamics.runs.points import Point, Result, failure
from precise_dynamics.runs.tables import write_table


def sweep(
    kind: str,
    *,
    jobs: Exact = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    limits: Limits | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Return one row for each combination: its options, its results as text, and its `error`.

    `kind` is "stages" or "run", and the options are that command's, each a value or a list.
    `game`, `rule` and `rule_y` also take objects. With `out`, the table is written as CSV or
    JSON, and finished points are kept in OUT.points and never computed twice.
    """
    job = Sweep(kind, options, jobs=jobs, scheduler=scheduler, out=out, limits=limits)
    job.compute(progress)
    return job.rows()


class Sweep:
    """Making one checks every point and finds those already done; `compute` does the rest."""

    def __init__(
        self,
        kind: str,
        options: Options,
        *,
        jobs: Exact,
        scheduler: str | None,
        out: PathLike | None,
        limits: Limits | None,
    ) -> None:
        if jobs is not None and scheduler is not None:
            raise InputError("jobs and scheduler each say where the points run; keep just one")
        self.jobs, self.scheduler = to_jobs(jobs), scheduler
        self.out = None if out is None else check_writable(out, (".csv", ".json"))
        self.journal = None if out is None else Journal(f"{self.out}.points")
        self.options = combinations(kind, options)
        self.results: dict[int, Result] = {}
        self._waiting: dict[str, tuple[Point, list[int]]] = {}
        games, finished = Games(), self.journal.results if self.journal else {}
        for index, chosen in enumerate(self.options):
            try:
                point = Point.checked(kind, games.of(chosen), chosen, limits)
                key = point.key()
            except InputError as error:
                self.results[index] = failure(error)
                continue
            if key in finished:
                self.results[index] = finished[key]
            else:
                self._waiting.setdefault(key, (point, []))[1].append(index)
        if not self._waiting and all("error" in result for result in self.results.values()):
            raise InputError(self.results[0]["error"])

    def compute(self, progress: Progress | None = None) -> None:
        keys, report = list(self._waiting), progress or (lambda done, total: None)
        report(len(self.results), len(self.options))
        with closing(self._as_finished([self._waiting[key][0] for key in keys])) as results:
            for place, result in results:
                self.results |= dict.fromkeys(self._waiting.pop(keys[place])[1], result)
                if self.journal and "error" not in result:
                    self.journal.add(keys[place], result)
                report(len(self.results), len(self.options))
        if self.out and self.out.suffix.lower() == ".csv":
            write_table(self.out, self.rows())
        elif self.out:
            with replacing(self.out) as scratch, scratch.open("w") as file:
                json.dump({"rows": self.rows()}, file, indent=1)

    def rows(self) -> list[dict[str, Any]]:
        """Return the points done so far, all with the same keys: None where one has no value."""
        done = [(self.options[index], self.results[index]) for index in sorted(self.results)]
        names = [name for part in zip(*done, strict=True) for entry in part for name in entry]
        blank = dict.fromkeys([*(name for name in names if name != "error"), "error"])
        return [
            blank | {name: shown(value) for name, value in chosen.items()} | result
            for chosen, result in done
        ]

    def _as_finished(self, points: list[Point]) -> Generator[tuple[int, Result], None, None]:
        if self.scheduler is None or not points:
            return as_finished(Point.result, points, jobs=self.jobs, on_crash=_crashed)
        from precise_dynamics.runs.cluster import as_finished_on

        return as_finished_on(self.scheduler, Point.result, points, _crashed)


def _crashed(point: Point, error: LimitError) -> Result:
    return failure(error)
