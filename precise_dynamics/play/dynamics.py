"""A game with its players' rules as a System, and the values that a round of it shows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, TypeVar

from precise_dynamics.immutable import cached_property
from precise_dynamics.learners import Rule
from precise_dynamics.learners.fictitious_play import FictitiousPlay, FictitiousPlayOnGrid
from precise_dynamics.play.losses import Losses
from precise_dynamics.play.measures import Measures, gap_of
from precise_dynamics.play.quantities import Round, to_quantity, to_watch
from precise_dynamics.play.rounds import trace_round
from precise_dynamics.programs.system import CLOCK, System
from precise_dynamics.programs.values import Watch

if TYPE_CHECKING:
    from precise_dynamics.play.setup import Setup

Item = TypeVar("Item")


class Dynamics:
    def __init__(self, setup: "Setup") -> None:
        self.setup, game = setup, setup.game
        losses_of = Losses(game)
        rules = _rules_to_trace(setup, losses_of)
        traced = trace_round(losses_of, rules, setup.starts, setup.alternate)
        gap = gap_of(traced.played, traced.losses, losses_of.total)
        built_in = Measures(setup.measures, traced, gap, losses_of, losses_of.total)
        self.plain_round = Round(
            CLOCK, gap, traced.strategies, traced.losses, traced.states, built_in.values
        )
        """What the user's own measures are functions of."""
        measures = built_in.values | {
            name: to_quantity(given, self.plain_round, f"the measure {name}")
            for name, given in setup.own_measures.items()
        }
        self.round = replace(self.plain_round, measures=measures)
        self.shown = (gap, *traced.strategies, *measures.values())
        self.sampled = (gap, *traced.played, *measures.values())
        """What plots keep of each round. Unlike `shown`, the step has computed it already."""
        state, start, step = zip(*traced.slots, strict=True) if traced.slots else ((), (), ())
        outputs = {"gap": (gap,), "strategies": traced.strategies}
        outputs["measures"] = tuple(measures.values())
        self.system = System(state, start, step, tuple(built_in.tallies), outputs)

    @cached_property
    def until(self) -> Watch | None:
        return None if self.setup.until is None else to_watch(self.setup.until, self.round)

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
        ends = [*accumulate(self.setup.game.shape, initial=1), None]
        return [slice(*pair) for pair in pairwise(ends)]


def _rules_to_trace(setup: "Setup", losses: Losses) -> Sequence[Rule]:
    """Where all use fictitious play, the summed losses lie on a grid, and that settles ties."""
    is_pure = all(type(rule) is FictitiousPlay for rule in setup.rules)
    spacing = losses.spacing(setup.starts) if is_pure else None
    return setup.rules if spacing is None else [FictitiousPlayOnGrid(spacing)] * len(setup.rules)
