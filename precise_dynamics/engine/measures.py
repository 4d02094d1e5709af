"""Measures over all rounds so far, kept as running totals beside the state."""

from collections.abc import Callable

from precise_dynamics.engine.slot import Slot
from precise_dynamics.programs.values import Value, constant, minimum, variable, where


class Totals:
    """`measures` holds each measure up to and including the current round.

    With alternation, y's regret is against the losses that it faced, which follow the new x.
    """

    def __init__(
        self,
        names: tuple[str, ...],
        x: Value,
        y: Value,
        losses_x: Value,
        losses_y: Value,
        faced_losses_y: Value,
        gap: Value,
    ) -> None:
        self.slots: list[Slot] = []
        self.measures: dict[str, Value] = {}
        if not set(names) - {"distance"}:
            return
        rounds = self._sum(constant(1))
        if "best" in names:
            least = self._running(None, lambda best: where(rounds - 1, minimum(best, gap), gap))
            self.measures["best"] = least
        if "random" in names:
            self.measures["random"] = self._sum(gap) / rounds
        if "average" in names:
            summed_gap = -(self._sum(losses_x).min() + self._sum(losses_y).min())
            self.measures["average"] = summed_gap / rounds
        if "regret" in names:
            self.measures["regret_x"] = self._sum(x @ losses_x - losses_x).max()
            self.measures["regret_y"] = self._sum(y @ faced_losses_y - faced_losses_y).max()

    def _sum(self, term: Value) -> Value:
        return self._running(term.size, lambda total: total + term)

    def _running(self, size: int | None, include: Callable[[Value], Value]) -> Value:
        before = variable(size)
        after = include(before)
        self.slots.append(Slot(before, constant(0, size), after))
        return after
