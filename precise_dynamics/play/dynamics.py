"""A game with its players' rules as a System, and the values that a round of it shows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise, product
from typing import TYPE_CHECKING, TypeVar

from precise_dynamics.games import Game, MatrixGame
from precise_dynamics.play.measures import Measures, gap_of
from precise_dynamics.play.quantities import Round, to_quantity, to_watch
from precise_dynamics.play.rounds import LossesOf, Profile, trace_round
from precise_dynamics.programs.system import CLOCK, System
from precise_dynamics.programs.values import LinearMap, Value, Watch, constant, stack

if TYPE_CHECKING:
    from precise_dynamics.play.setup import Setup

Item = TypeVar("Item")


class Dynamics:
    def __init__(self, setup: "Setup") -> None:
        self.setup, game = setup, setup.game
        losses_of, is_zero_sum = _losses_in(game), isinstance(game, MatrixGame)
        traced = trace_round(losses_of, setup.rules, setup.starts, setup.alternate)
        gap = gap_of(traced.played, traced.losses, is_zero_sum=is_zero_sum)
        built_in = Measures(setup.measures, traced, gap, losses_of, is_zero_sum=is_zero_sum)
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
        ends = list(accumulate(self.setup.game.shape, initial=1))
        strategies = tuple(tuple(numbers[first:last]) for first, last in pairwise(ends))
        return numbers[0], strategies, tuple(numbers[ends[-1] :])


def _losses_in(game: Game) -> LossesOf:
    scale = constant(game.scale.base) ** game.scale.exponent
    matrices = [LinearMap(game.loss_matrix(player)) for player in range(len(game.shape))]

    def losses_of(player: int, strategies: Profile) -> Value:
        others = strategies[:player] + strategies[player + 1 :]
        return matrices[player](_joint(others)) * scale

    return losses_of


def _joint(strategies: Profile) -> Value:
    """Return the probability of each combination of actions, the last player's varying fastest."""
    if len(strategies) == 1:
        return strategies[0]
    weights = ([strategy[action] for action in range(len(strategy))] for strategy in strategies)
    return stack(map(math.prod, product(*weights)))
