"""A game with its players' rules as a System, and the values that a round of it shows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, TypeVar

from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.programs.system import CLOCK, System
from precise_dynamics.engine.programs.values import Value, Watch
from precise_dynamics.learners import Rule, is_built_in
from precise_dynamics.learners.fictitious_play import FictitiousPlay, FictitiousPlayOnGrid
from precise_dynamics.play.losses import Losses
from precise_dynamics.play.measures import Measures, gap_of
from precise_dynamics.play.quantities import Round, to_quantity, to_watch
from precise_dynamics.play.rounds import trace_round

if TYPE_CHECKING:
    from precise_dynamics.play.setup import Setup

Item = TypeVar("Item")


class Dynamics:
    def __init__(self, setup: "Setup", *, is_exact: bool = False) -> None:
        """`is_exact` says that the round is for exact reasoning, where ties need no help."""
        self.setup, game = setup, setup.game
        losses_of = Losses(game)
        rules = setup.rules if is_exact else _rules_to_trace(setup, losses_of)
        self.traced = traced = trace_round(losses_of, rules, setup.starts, setup.alternate)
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

    @cached_property
    def unchecked_players(self) -> list[int]:
        """Those whose rule is the user's, and may play something other than probabilities."""
        played = enumerate(zip(self.setup.rules, self.round.strategies, strict=True))
        return [at for at, (rule, x) in played if not (is_built_in(rule) or _is_chosen(x))]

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


def _is_chosen(strategy: Value) -> bool:
    """Whether it is what a regularizer's `choose` returned."""
    if strategy.op == "stack":
        return strategy.data == "weights" and all(entry.op == "named" for entry in strategy.args)
    return strategy.op == "named" and strategy.data[0] == "choose"


def _rules_to_trace(setup: "Setup", losses: Losses) -> Sequence[Rule]:
    """Where all use fictitious play, the summed losses lie on a grid, and that settles ties."""
    is_pure = all(type(rule) is FictitiousPlay for rule in setup.rules)
    spacing = losses.spacing(setup.starts) if is_pure else None
    return setup.rules if spacing is None else [FictitiousPlayOnGrid(spacing)] * len(setup.rules)
