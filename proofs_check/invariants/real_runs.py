"""Holds a proof against a few rounds of the real simulator, at particular parameters.

This adds nothing to the proof. It turns a slip in what the solver was told into a failure.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from typing import Any

from flint import arb

from precise_dynamics.base.budget import Limits
from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.numbers.balls import to_fmpq
from precise_dynamics.base.numbers.exact import fraction_text, to_fraction
from precise_dynamics.base.numbers.parametric import Parametric
from precise_dynamics.engine.programs.values import Parameter, Value, constant, lift, where
from precise_dynamics.games import Game, MatrixGame
from precise_dynamics.learners import ALGORITHMS, Rule
from precise_dynamics.learners.mirror import RegularizedRule
from precise_dynamics.learners.step_sizes import Constant
from precise_dynamics.play.recorded import RecordedRule
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.game_orbit import GameOrbit
from proofs_check.invariants.evaluation import Evaluation, Number
from proofs_check.invariants.recurrences import Play, Recurrence, steps
from proofs_check.invariants.terms import Condition, Term
from proofs_check.invariants.translation import Translation
from proofs_check.invariants.unknown_regularizer import Meanings, UnknownRegularizer

ROUNDS = 12
_LIMITS = Limits(extra_digits=100, seconds=5)
_DIGITS = 20


class Mismatch(Exception):
    """A real run differs from what the solver was told, or has proved."""


@dataclass(frozen=True)
class ConcreteCase:
    """Numbers for the parameters and the steps, and a real regularizer for any unknown one."""

    point: Mapping[Term, Fraction]
    regularizer: str | None
    meanings: Meanings
    covered: tuple[Condition, ...]
    """What must hold for the proof to be about that regularizer."""
    steps_vary: bool

    def in_round(self, t: int) -> Evaluation:
        """A step that varies is halved in every second round."""
        halved = steps(self.point) if self.steps_vary and t % 2 == 0 else []
        values = {**self.point, **{step: self.point[step] / 2 for step in halved}}
        return Evaluation({term: to_fmpq(number) for term, number in values.items()}, self.meanings)

    def exact(self, number: Fraction | Value, t: int = 1) -> Fraction:
        """Raise InputError if it is not rational here."""
        if type(number) is Fraction:
            return number
        return to_fraction(self.in_round(t)(Translation()(lift(number))[0]))

    def __str__(self) -> str:
        numbers = (f"{term} = {fraction_text(number)}" for term, number in self.point.items())
        return ", ".join([*numbers, *filter(None, [self.regularizer])]) or "its one case"


def examples(recurrence: Recurrence, point: Mapping[Term, Fraction]) -> Iterator[ConcreteCase]:
    unknown = [each for play in recurrence.plays for each in play.regularizers]
    real = [each.model.examples() for each in unknown]
    # In a rule of the user's, nothing says which round a step belongs to.
    steps_vary = all(map(_has_plain_step, (r for play in recurrence.plays for r in play.rules)))
    names = ["entropy"] if any(each.is_steep for each in unknown) else ["entropy", "euclidean"]
    if not unknown:
        yield ConcreteCase(point, None, {}, (), steps_vary)
    for name in names * bool(unknown):
        if all(name in choices for choices in real):
            meanings = {f: meaning for each in real for f, meaning in each[name][1].items()}
            yield ConcreteCase(
                point, name, meanings, tuple(each[name][0] for each in real), steps_vary
            )


def real_rounds(recurrence: Recurrence, example: ConcreteCase) -> list[Evaluation]:
    """Play the example, and return the terms' values in each round. They must be the run's own.

    There are no rounds if the simulator refuses the example.
    """
    try:
        runs = [_real_run(play, example) for play in recurrence.plays]
    except (InputError, LimitError):
        return []
    rounds: list[Evaluation] = []
    for t in range(1, ROUNDS + 1):
        now, shown = example.in_round(t), [pair for run in runs for pair in run[t - 1]]
        if rounds:
            state = {part: rounds[-1](term) for part, term in recurrence.following.items()}
        else:
            state = {part: now(term) for part, term in recurrence.first.items()}
        # The run's own balls replace these, which would widen from round to round.
        now.values |= state | {term: real for term, real in shown if term in state}
        for term, real in shown:
            told = arb(state[term] if term in state else now(term))
            if not told.overlaps(arb(real)):
                truth, ours = (arb(number).str(9, radius=False) for number in (real, told))
                raise Mismatch(f"{term} is {truth} in round {t}, and not {ours}")
        rounds.append(now)
    return rounds


def _real_run(play: Play, example: ConcreteCase) -> list[list[tuple[Term, Number]]]:
    """For each round, pair the play's terms with the simulator's numbers."""
    given = play.setup
    rules = [_real_rule(play, player, example) for player in range(len(given.rules))]
    starts = [list(map(example.exact, start)) for start in given.starts]
    game = _real_game(given.game, example)
    setup = Setup.checked(game, rules, starts=starts, alternate=given.alternate)
    orbit = GameOrbit(setup, _DIGITS, ROUNDS, limits=_LIMITS, leaps=False)
    now = orbit.round
    pairs: list[tuple[Sequence[Term], Value]] = [([play.gap], now.gap), ([play.t], now.t)]
    pairs += zip((*play.strategies, *play.losses), (*now.strategies, *now.losses), strict=True)
    for told, real in zip(chain(*play.states), chain(*now.states), strict=True):
        terms = told if isinstance(told, tuple) else (told,)
        if terms[0] in play.first:
            pairs.append((terms, real + constant(0, len(terms))))
    flat, values = [term for terms, _ in pairs for term in terms], [value for _, value in pairs]
    shown = (orbit.evaluate(values, t, list) for t in range(1, ROUNDS + 1))
    return [list(zip(flat, numbers, strict=True)) for numbers in shown]


def _real_game(game: Game, example: ConcreteCase) -> Game:
    name = "losses" if isinstance(game, MatrixGame) else "profile_losses"
    entries: Any = [list(map(example.exact, row)) for row in getattr(game, name)]
    return replace(game, **{name: entries})


def _real_rule(play: Play, player: int, example: ConcreteCase) -> Rule:
    """Record the rule, and put the example's numbers and regularizer into the record."""
    rule, start = play.setup.rules[player], play.setup.starts[player]
    if example.steps_vary and (step := _varying_step(rule)) is not None:
        lead = dict(play.step_leads)[steps(Translation()(step))[0]]
        rule = _with_step_sizes(rule, [example.exact(step, t - lead) for t in range(ROUNDS + 3)])
    record = rule if isinstance(rule, RecordedRule) else RecordedRule.of(rule, start)

    def real(name: str, places: list[int], *details: Any) -> list[Any]:
        match details:
            case (Parameter(meaning=term),):
                return ["constant", places, fraction_text(example.exact(term.traced)), None]
            case (method, UnknownRegularizer(), entry):
                return [name, places, method, example.regularizer, entry]
        return [name, places, *details]

    programs = {
        method: program | {"operations": [real(*each) for each in program["operations"]]}
        for method, program in record.programs.items()
    }
    return replace(record, programs=programs)


def _has_plain_step(rule: Any) -> bool:
    return type(rule) in ALGORITHMS.values() and isinstance(getattr(rule, "step_size", 0), Constant)


def _varying_step(rule: Any) -> Value | None:
    eta = rule.step_size.eta.roughly
    is_varying = isinstance(eta, Parametric) and steps(Translation()(eta.traced))
    return lift(eta) if is_varying else None


def _with_step_sizes(rule: Any, sizes: Sequence[Fraction]) -> Rule:
    """Return the built-in rule with the step size sizes[t] in round t."""

    def size(t: Value) -> Value:
        chosen = lift(sizes[0])
        for later, eta in enumerate(sizes[1:], 1):
            chosen = where(t - later + Fraction(1, 2), eta, chosen)
        return chosen

    first = [rule.regularizer] if isinstance(rule, RegularizedRule) else []
    changed: Rule = ALGORITHMS[rule.algorithm](*first, size)
    return changed
