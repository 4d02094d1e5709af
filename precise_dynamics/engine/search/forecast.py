"""Refuses a walk as soon as it is clear that it cannot end within the limits."""

from collections.abc import Callable

from precise_dynamics.base.budget import Budget, Limits, Pace, Progress, seconds_text
from precise_dynamics.base.errors import LimitError
from precise_dynamics.base.numbers.exact import count_text
from precise_dynamics.engine.arithmetics.walker import Walker

# A run that may yet converge, and then leap, gets one such part of its time limit to show it.
_PATIENCE_PARTS = 20_000


class Forecast:
    def __init__(
        self, walker: Walker, stop: int, limits: Limits, budget: Budget, progress: Progress | None
    ) -> None:
        self.walker, self.stop, self.limits, self._effort = walker, stop, limits, walker.effort
        patience = limits.seconds / _PATIENCE_PARTS if walker.can_leap else 0
        self.pace = Pace(budget, walker.t, progress, patience)

    def check_run(self, is_steady: bool, advice: Callable[[int], str | None]) -> None:
        """Count only the rounds that no leap could speed up, unless the run `is_steady`."""
        pace, t, stop, limit = self.pace, self.walker.t, self.stop, self.limits.seconds
        paced = self.walker.stepping_ends(stop)
        seconds = pace.at_present_rate(t, stop, paced)
        if is_steady and pace.is_past_patience():
            paced, seconds = stop, pace.at_mean_rate(t, stop)
        if seconds <= limit or t >= stop:
            return
        seconds, spent = max(seconds, pace.at_mean_rate(t, paced)), pace.budget.spent()
        fitting = t + int((paced - t) * (limit - spent) / (seconds - spent)) if spent < limit else t
        remedy = advice(stop) or f"about {count_text(fitting)} steps would fit at this rate"
        raise LimitError(
            f"stopped at round {count_text(t)}: {count_text(stop)} rounds would take "
            f"{'about' if paced == stop else 'at least'} {seconds_text(seconds)} seconds, and the "
            f"limit is {limit:,}{self.walker.why_no_leap()}; {remedy}"
        )

    def check_search(self) -> None:
        """A search may end in any round, so it is stopped only by what it has already spent."""
        walker, limits, t = self.walker, self.limits, self.walker.t
        is_spent = walker.effort - self._effort > limits.search_rounds
        if self.pace.at_present_rate(t, t) > limits.seconds:
            limit = f"{limits.seconds:,} seconds"
        elif is_spent and self.pace.at_mean_rate(t, self.stop) > limits.seconds:
            limit = f"{limits.search_rounds:,} rounds played one by one"
        else:
            return
        raise LimitError(
            f"the search stopped at round {count_text(t)}, at its limit of {limit}"
            + walker.why_no_leap()
        )
