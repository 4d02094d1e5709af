"""The simulator's results as balls, for use in lemmas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from flint import arb

from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.errors import InputError
from precise_dynamics.games import MatrixGame
from precise_dynamics.learners import Rule
from precise_dynamics.numbers.balls import working_precision
from precise_dynamics.numbers.exact import Exact, to_count
from precise_dynamics.play.setup import Setup
from precise_dynamics.programs.compiler import Compiled
from precise_dynamics.programs.program import Program
from precise_dynamics.programs.values import variable
from precise_dynamics.regularizers import Regularizer, to_regularizer
from precise_dynamics.runs.game_orbit import MAX_STEPS, GameOrbit
from proofs_check.lemmas.balls import Ball, current_bits, current_digits, current_precision


@dataclass(frozen=True)
class EnclosedRound:
    t: int
    x: tuple[Ball, ...]
    y: tuple[Ball, ...]
    gap: Ball
    measures: dict[str, Ball]


class EnclosedRun:
    """Rounds 1 to `steps`, each played when it is first asked for."""

    def __init__(self, orbit: GameOrbit, steps: int) -> None:
        self.orbit, self.steps = orbit, steps

    @property
    def last(self) -> EnclosedRound:
        return self.at(self.steps)

    def at(self, t: Exact) -> EnclosedRound:
        t, dynamics = to_count(t, "the round", self.steps), self.orbit.dynamics
        gap, (x, y, *_), measures = dynamics.split_shown(
            self.orbit.evaluate(dynamics.shown, t, _balls)
        )
        named = dict(zip(dynamics.measure_names, measures, strict=True))
        return EnclosedRound(t, x, y, gap, named)

    def __iter__(self) -> Iterator[EnclosedRound]:
        return map(self.at, range(1, self.steps + 1))


def play(game: MatrixGame, rule: Rule, steps: Exact, **options: Any) -> EnclosedRun:
    """As `simulate`, with its `rule_y`, starts, `alternate` and `measures`, but in balls."""
    setup, steps = Setup.checked(game, rule, **options), to_count(steps, "steps", MAX_STEPS)
    if "distance" in setup.measures:
        raise InputError("a lemma cannot measure the distance; use the game's equilibrium()")
    return EnclosedRun(GameOrbit(setup, current_digits(), steps), steps)


def weight(regularizer: Regularizer | str, E: Ball | Exact) -> Ball:
    """Return F(E), the weight on the first of two actions, as the simulator computes it."""
    regularizer = to_regularizer(regularizer)
    bits = current_bits() + regularizer.lost_bits
    with working_precision(bits):
        return Ball(_choice_map(regularizer, bits)([Ball(E).enclosure])[0][0])


@lru_cache(maxsize=64)
def _choice_map(regularizer: Regularizer, bits: int) -> Compiled:
    score = variable()
    return RealBalls(bits).compile(Program([score], [[regularizer.choose(score)[0]]]))


def _balls(numbers: Sequence[Any]) -> list[Ball]:
    with current_precision():
        return [Ball(n if isinstance(n, arb) else arb(n)) for n in numbers]
