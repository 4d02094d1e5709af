"""The gap, and the measures over all rounds so far, which are tallies of the System."""

from collections.abc import Sequence
from typing import Literal

from precise_dynamics.engine.programs.system import CLOCK, Tally
from precise_dynamics.engine.programs.values import Value, lift
from precise_dynamics.play.quantities import player_name
from precise_dynamics.play.rounds import LossesOf, Profile, TracedRound

OVER_ALL_ROUNDS = ("best", "random", "average", "regret")


def gap_of(strategies: Profile, losses: Profile, total: Value | None) -> Value:
    """Return the sum of the players' gains from a best response: Σᵢ ⟨xᵢ, ℓᵢ⟩ − min ℓᵢ.

    `total` is Σᵢ ⟨xᵢ, ℓᵢ⟩, where that is the same for all strategies.
    """
    least = lift(sum(own.min() for own in losses))
    if total is not None:
        return -(least - total)
    return lift(sum(x @ own for x, own in zip(strategies, losses, strict=True))) - least


class Measures:
    """`values` holds each measure up to and including the present round.

    A regret is against the losses that the rule was told, and an average is of the strategies
    that the rules learnt from.
    """

    def __init__(
        self,
        names: Sequence[str],
        traced: TracedRound,
        gap: Value,
        losses_of: LossesOf,
        total: Value | None,
    ) -> None:
        self.tallies: list[Tally] = []
        self.values: dict[str, Value] = {}
        if "best" in names:
            self.values["best"] = self._tally("least", gap)
        if "random" in names:
            self.values["random"] = self._tally("sum", gap) / CLOCK
        if "average" in names and total is not None:
            # Each player's losses are linear in the other's strategy, so they can be summed.
            sums = tuple(self._tally("sum", own) for own in traced.probe_losses)
            self.values["average"] = gap_of((), sums, total * CLOCK) / CLOCK
        elif "average" in names:
            means = tuple(self._tally("sum", x) / CLOCK for x in traced.probes)
            losses = tuple(losses_of(player, means) for player in range(len(means)))
            self.values["average"] = gap_of(means, losses, None)
        if "regret" in names:
            for player, (x, own) in enumerate(zip(traced.probes, traced.faced_losses, strict=True)):
                regrets = self._tally("sum", x @ own - own)
                self.values[f"regret_{player_name(player)}"] = regrets.max()

    def _tally(self, kind: Literal["sum", "least"], term: Value) -> Value:
        self.tallies.append(Tally.of(kind, term))
        return self.tallies[-1].updated
