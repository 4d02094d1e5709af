"""A traced round with its gap, and with the measures over all rounds so far."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from precise_dynamics.engine.programs.domains import Domain
from precise_dynamics.engine.programs.system import CLOCK, Tally
from precise_dynamics.engine.programs.values import Value, entrywise, is_constant, stack
from precise_dynamics.games import Game
from precise_dynamics.games.spaces import SLACK
from precise_dynamics.learners import Rule
from precise_dynamics.learners.fictitious_play import FictitiousPlay, FictitiousPlayOnGrid
from precise_dynamics.learners.rule import nested
from precise_dynamics.play.losses import Losses
from precise_dynamics.play.quantities import Round, player_name
from precise_dynamics.play.rounds import is_surely_a_strategy, trace_round

OVER_ALL_ROUNDS = ("best", "random", "average", "regret")
_PROBABILITIES = Domain(">=", "the rule looks ahead to weights that are not probabilities")


class MeasuredRound:
    """`round` has each named measure up to and including the present round, from its `tallies`.

    A regret is against the losses that the rule was told, and an average is of the strategies
    that the rules learnt from, in which round t has the weight t^`average_power`. `is_exact` says
    that the round is for exact reasoning, where ties need no help.
    """

    def __init__(
        self,
        game: Game,
        rules: Sequence[Rule],
        starts: Sequence[Sequence[Fraction]],
        alternate: bool,
        names: Sequence[str],
        *,
        average_power: Fraction = Fraction(0),
        is_exact: bool = False,
    ) -> None:
        self._losses = losses = Losses(game)
        # Where all use fictitious play, the summed losses lie on a grid, and that settles ties.
        is_pure = not is_exact and all(type(rule) is FictitiousPlay for rule in rules)
        if is_pure and (spacing := losses.spacing(starts)) is not None:
            rules = [FictitiousPlayOnGrid(spacing)] * len(rules)
        self.traced = traced = trace_round(losses, rules, starts, alternate)
        self.tallies: list[Tally] = []
        self._doubtful = [
            (space, probe)
            for space, rule, probe, x in zip(
                game.spaces, rules, traced.probes, traced.played, strict=True
            )
            if probe is not x and not is_surely_a_strategy(rule, probe)
        ]
        """The look-ahead points of users' rules, which no round shows and so none checks."""
        gap, values = losses.gap(traced.played, traced.losses), {}
        if "best" in names:
            values["best"] = self._tally("least", gap)
        if "random" in names:
            values["random"] = self._tally("sum", gap) / CLOCK
        if "average" in names:
            values["average"] = self._gap_of_averages(CLOCK**average_power)
        if "regret" in names:
            players = zip(game.spaces, traced.probes, traced.faced_losses, strict=True)
            for player, (space, x, faced) in enumerate(players):
                regret = space.regret(x, faced, self._sum_at_probes)
                values[f"regret_{player_name(player)}"] = regret
        states = tuple(
            nested(state, getattr(rule, "nesting", None) or state)
            for rule, state in zip(rules, traced.states, strict=True)
        )
        self.round = Round(CLOCK, gap, traced.strategies, traced.losses, states, values)

    def _gap_of_averages(self, weight: Value) -> Value:
        losses = self._losses
        total = CLOCK if is_constant(weight, 1) else self._tally("sum", weight)
        if losses.total is not None:
            # Each player's losses are linear in the other's strategy, so they can be summed.
            sums = tuple(self._sum_at_probes(own * weight) for own in self.traced.probe_losses)
            return losses.gap((), sums, total) / total
        means = tuple(self._sum_at_probes(x * weight) / total for x in self.traced.probes)
        return losses.gap(means, tuple(losses(player, means) for player in range(len(means))))

    def _sum_at_probes(self, term: Value) -> Value:
        for space, probe in self._doubtful:
            residuals = map(abs, space.residuals([probe[at] for at in range(space.size)]))
            margins = stack([probe.min() + SLACK, *(SLACK * space.size - r for r in residuals)])
            term = entrywise("provided", term, margins.min(), data=_PROBABILITIES)
        return self._tally("sum", term)

    def _tally(self, kind: Literal["sum", "least"], term: Value) -> Value:
        self.tallies.append(Tally.of(kind, term))
        return self.tallies[-1].updated
