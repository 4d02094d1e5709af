"""Many independent runs of a method on a game's simulators."""

from collections.abc import Iterable
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from precise_dynamics.base.budget import Progress
from precise_dynamics.base.errors import LimitError
from precise_dynamics.base.numbers.exact import Exact, to_count, to_seed
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.parallel import as_finished, report_progress, to_jobs
from precise_dynamics.performative.arrays import blaming
from precise_dynamics.performative.draws import Draws
from precise_dynamics.performative.estimates import Estimate
from precise_dynamics.performative.game import Game
from precise_dynamics.performative.methods import Method, check_arguments
from precise_dynamics.performative.result import Result, kept_rounds

MAX_STEPS, MAX_SEEDS = 10**10, 10**6
MAX_KEPT_NUMBERS = 250_000_000
MAX_TERM_UPDATES = 10**14
"""Terms × rounds × seeds: days of work, which the exact expansion reaches first."""
# A batch of so many runs shares out the cost of each call, and so many terms stay in the cache.
_NARROWEST_BATCH, _WIDEST_BATCH, _BATCH_TERMS = 8, 1024, 100_000
_REPORT_EVERY = 100


def simulate(
    game: Game,
    method: Method,
    steps: Exact,
    *,
    seeds: Exact = 20,
    seed: Exact = 0,
    start: Any = None,
    record: Iterable[int] = (),
    jobs: Exact = 1,
    progress: Progress | None = None,
) -> Result:
    """Play `steps` rounds in each of `seeds` runs, from `start` or from uniform points.

    Run k depends on `seed` and k alone. `record` names rounds to keep besides the usual ones.
    `jobs` processes share the runs, and `progress(done, total)` hears how far they are.

    For example, Zhu et al.'s linear experiment is `simulate(linear.game, linear.opgd, 10_000)`,
    with `linear = example("linear")`. The result's `error_at(t)` is the mean of ‖xᵗ − x*‖² and its
    standard error.
    """
    check_arguments(game, method)
    steps, seeds = to_count(steps, "steps", MAX_STEPS), to_count(seeds, "seeds", MAX_SEEDS)
    seed, jobs = to_seed(seed), to_jobs(jobs)
    extra = np.array([to_count(t, "a round to record", steps) for t in record], dtype=np.int64)
    rounds = np.union1d(kept_rounds(steps), extra)
    if (numbers := seeds * len(rounds) * game.actions.size) > MAX_KEPT_NUMBERS:
        raise LimitError(
            f"the result would hold {numbers:,} numbers, and the limit is {MAX_KEPT_NUMBERS:,}; "
            "ask for fewer seeds"
        )
    point = None if start is None else game.point(start, "the start")
    model = method.prepare(game)
    terms = model.terms(steps) if model else 1
    if (updates := terms * steps * seeds) > MAX_TERM_UPDATES:
        raise LimitError(
            f"an estimate of {terms:,} terms would take {updates:.0e} updates, and the limit is "
            f"{MAX_TERM_UPDATES:.0e}; ask for fewer steps or seeds, or use fewer features"
        )
    work = _Work(game, method, model, seed, point, rounds)
    batches = _batches(seeds, jobs, terms)
    actions, played = np.empty((seeds, len(rounds), game.actions.size)), [0] * len(batches)
    caller = copy_context()

    def hear(index: int, share: float) -> None:
        played[index] = round(share * steps) * len(batches[index])
        if progress:
            # In the caller's context, `progress` may itself be `report_progress`.
            caller.run(progress, sum(played), seeds * steps)

    with closing(as_finished(work.play, batches, jobs=jobs, progress=hear)) as results:
        for index, kept in results:
            actions[batches[index]] = kept
    approximation = model.name if model else None
    return Result(game, method, approximation, seed, rounds, actions, game.equilibrium)


@dataclass(frozen=True)
class _Work:
    game: Game
    method: Method
    model: Estimate | None
    seed: int
    start: Floats | None
    rounds: NDArray[np.int64]

    def play(self, runs: range) -> Floats:
        """Return the actions of a batch of runs in the rounds to keep."""
        seats, method, draws = self.game.seats, self.method, Draws(self.seed, runs)
        places = {int(t): place for place, t in enumerate(self.rounds)}
        steps = int(self.rounds[-1])
        kept = np.empty((len(runs), len(places), self.game.actions.size))
        state = method.start(self.game, self.model, draws, self.start)
        # NaN and overflow are reported with the player and the round, not as NumPy's warnings.
        with np.errstate(all="ignore"):
            for t in range(1, steps + 1):
                if t in places:
                    kept[:, places[t]] = state.x.T
                with blaming(f"round {t}"):
                    asked = method.ask(state)
                    asked.played = [seat.observe(asked.play, draws) for seat in seats]
                    asked.explored = [
                        seats[i].observe(u, draws) for i, u in enumerate(asked.explore)
                    ]
                    method.tell(state, asked)
                if t % _REPORT_EVERY == 0 or t == steps:
                    report_progress(t, steps)
        return kept


def _batches(seeds: int, jobs: int, terms: int) -> list[range]:
    """Split the runs evenly, into batches whose estimates stay small however long they run."""
    width = min(_WIDEST_BATCH, max(_NARROWEST_BATCH, _BATCH_TERMS // terms))
    count = min(seeds, jobs * -(-seeds // (jobs * width)))
    return [range(*ends) for ends in pairwise(seeds * k // count for k in range(count + 1))]
