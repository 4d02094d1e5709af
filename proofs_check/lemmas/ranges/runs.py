"""`play` for a whole box. It chooses the blocks of rounds, and the checker encloses them."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from flint import arb

from precise_dynamics.base.budget import check_deadline
from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.exact import Exact, to_count
from precise_dynamics.engine.checker.affine import AffineForm, AffineRound, image
from precise_dynamics.engine.checker.enclosure import MAX_TRACKED
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.iterate import SLACK
from precise_dynamics.tracing import Value
from proofs_check.lemmas.enclosures import EnclosedRound, EnclosedRun, play_exact
from proofs_check.lemmas.ranges.attempts import Attempt
from proofs_check.lemmas.ranges.models import Model, fingerprint
from proofs_check.lemmas.ranges.numbers import RangedBall

Shelf = dict[Hashable, Any]
"""What all boxes share: each Model, and each run that no parameter affects."""

_FIRST_BLOCK, _LONGEST_BLOCK = 4, 256
# A block is halved, or doubled, if plain balls end so many times as wide as the tracked ones.
_TOO_WIDE, _NARROW = 5, 2.2


class Runs:
    """Plays the runs of one attempt. Each is enclosed once, however often the lemma is called."""

    def __init__(self, attempt: Attempt, parameters: Sequence[Value], shelf: Shelf) -> None:
        self.attempt, self.parameters, self.shelf = attempt, parameters, shelf
        self._walks: dict[Hashable, Walk] = {}

    def play(self, setup: Setup, steps: int) -> EnclosedRun:
        return self.attempt.guarded(lambda: self._play(setup, steps))

    def _play(self, setup: Setup, steps: int) -> EnclosedRun:
        dynamics = Dynamics(setup)
        key, is_ranged = fingerprint(dynamics, self.parameters)
        if not is_ranged:
            if (key, steps) not in self.shelf:
                self.shelf[key, steps] = play_exact(setup, steps)
            run: EnclosedRun = self.shelf[key, steps]
            return run
        if key not in self.shelf:
            self.shelf[key] = Model(dynamics, self.parameters)
        if key not in self._walks:
            self._walks[key] = Walk(self.attempt, self.shelf[key])
        return _RangedRun(self._walks[key], dynamics, steps)


class Walk:
    """One run over one box. It keeps the end of each block, and the round last asked for."""

    def __init__(self, attempt: Attempt, model: Model) -> None:
        self.attempt, self.model, self.block = attempt, model, _FIRST_BLOCK
        self.checker = model.checker(attempt.balls.bits)
        parameters = list(map(attempt.parameter, range(len(attempt.box.sides))))
        self.ends = [AffineRound.first(self.checker, model.first, parameters)]
        self._next: tuple[int, Sequence[AffineForm]] = (0, ())
        self._shown: dict[int, Sequence[AffineForm]] = {}

    def shown(self, t: int) -> Sequence[AffineForm]:
        """Enclose the gap, the strategies and the measures of round t."""
        if t not in self._shown:
            while self.ends[-1].t + self.block <= t:
                check_deadline()
                self._extend()
            end = self.ends[bisect_right(self.ends, t, key=lambda end: end.t) - 1]
            if end.t < t == self._next[0]:
                inputs = self._next[1]
            else:
                clock = AffineForm.within(arb(t), len(self.attempt.box.sides))
                inputs = [*(self._after(end, t - end.t)[0] if end.t < t else end).numbers, clock]
            outputs = image(self.checker.balls, self.model.round, inputs)
            self._next, self._shown[t] = (t + 1, outputs[: len(inputs)]), outputs[len(inputs) :]
        return self._shown[t]

    def _extend(self) -> None:
        end, wrapping = self._after(self.ends[-1], self.block)
        self.ends.append(end)
        if wrapping > _TOO_WIDE:
            self.block = max(self.block // 2, 1)
        elif wrapping < _NARROW:
            self.block = min(self.block * 2, _LONGEST_BLOCK)

    def _after(self, start: AffineRound, rounds: int) -> tuple[AffineRound, float]:
        """Also say how many times wider plain balls are."""
        if self.checker.system.dimension <= MAX_TRACKED:
            with suppress(Undecided):
                end, plain = start.tracked(rounds)
                return end, _width(plain) / _width([number.ball for number in end.numbers])
        return start.plainly(rounds), 1


def _width(balls: Sequence[arb]) -> float:
    return max(sum(float(ball.rad()) for ball in balls), 1e-300)


class _RangedRun(EnclosedRun):
    def __init__(self, walk: Walk, dynamics: Dynamics, steps: int) -> None:
        self._walk, self._dynamics, self.steps = walk, dynamics, steps

    def at(self, t: Exact) -> EnclosedRound:
        return self._walk.attempt.guarded(lambda: self._at(to_count(t, "the round", self.steps)))

    def _at(self, t: int) -> EnclosedRound:
        balls = [RangedBall.of(self._walk.attempt, number) for number in self._walk.shown(t)]
        gap, strategies, measures = self._dynamics.split_shown(balls)
        for weights in (strategies[player] for player in self._dynamics.unchecked_players):
            slack, excess = Fraction(SLACK), sum(weights[1:], weights[0] - 1)
            margins = [*(weight + slack for weight in weights), slack * len(weights) - abs(excess)]
            if any(isinstance(margin, RangedBall) and -1 in margin.signs() for margin in margins):
                self._walk.attempt.abandon("has a rule that may play no probabilities")
        names = self._dynamics.measure_names
        return EnclosedRound(t, strategies, gap, dict(zip(names, measures, strict=True)))
