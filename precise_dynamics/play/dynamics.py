"""A game with its players' rules as a System, and the values that a round of it shows."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import TypeVar

from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.programs.stepping import watched
from precise_dynamics.engine.programs.system import System
from precise_dynamics.engine.programs.values import Value
from precise_dynamics.play.quantities import to_watch, with_measures
from precise_dynamics.play.rounds import is_surely_a_strategy
from precise_dynamics.play.setup import Setup

Item = TypeVar("Item")


class Dynamics:
    def __init__(self, setup: Setup, *, is_exact: bool = False) -> None:
        self.setup, measured = setup, setup.measured_round(is_exact=is_exact)
        self.spaces = setup.game.spaces
        self.traced = traced = measured.traced
        self.plain_round = measured.round
        """What the user's own measures are functions of."""
        self.round = with_measures(measured.round, setup.own_measures)
        gap, measures = self.round.gap, self.round.measures
        self.shown = (gap, *traced.strategies, *measures.values())
        self.sampled = (gap, *traced.played, *measures.values())
        """What plots keep of each round. Unlike `shown`, the step has computed it already."""
        state, start, step = zip(*traced.slots, strict=True) if traced.slots else ((), (), ())
        outputs = {"gap": (gap,), "strategies": traced.strategies}
        outputs["measures"] = tuple(measures.values())
        self.until = None if setup.until is None else to_watch(setup.until, self.round)
        self._tallies_for = measured.tallies_for
        tallies = self._tallies_for([*measures.values(), *watched(self.until)])
        self.system = System(state, start, step, tallies, outputs)

    def system_for(self, quantity: Value) -> System:
        """Return `system` itself, unless the quantity names a measure that needs more tallies."""
        more = [t for t in self._tallies_for([quantity]) if t not in self.system.tallies]
        return reduce(System.with_tally, more, self.system)

    @cached_property
    def unchecked_players(self) -> list[int]:
        """Those whose rule is the user's, and may play something other than probabilities."""
        played = enumerate(zip(self.setup.rules, self.round.strategies, strict=True))
        return [at for at, (rule, x) in played if not is_surely_a_strategy(rule, x)]

    @property
    def measure_names(self) -> tuple[str, ...]:
        """Those that the System computes, and then those that are worked out afterwards."""
        return (*self.round.measures, *self.setup.afterwards)

    def split_shown(
        self, numbers: Sequence[Item]
    ) -> tuple[Item, tuple[tuple[Item, ...], ...], tuple[Item, ...]]:
        """Return the gap, the strategies and the measures, from a list in the order of `shown`."""
        *strategies, measures = [tuple(numbers[part]) for part in self._parts]
        return numbers[0], tuple(strategies), measures

    @cached_property
    def _parts(self) -> list[slice]:
        ends = [*accumulate(map(len, self.round.strategies), initial=1), None]
        return [slice(*pair) for pair in pairwise(ends)]
