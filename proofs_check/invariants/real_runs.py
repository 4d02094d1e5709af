"""Holds a proof against a few rounds of the real simulator, at particular parameters.

This adds nothing to the proof. It turns a slip in what the solver was told into a failure.
"""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from typing import Any

from flint import arb

from precise_dynamics.base.budget import Limits
from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.numbers.balls import to_fmpq, working_precision
from precise_dynamics.base.numbers.exact import fraction_text, to_fraction
from precise_dynamics.base.numbers.parametric import Parametric
from precise_dynamics.base.text import counted
from precise_dynamics.engine.programs.values import Parameter, Value, constant, lift, where
from precise_dynamics.games import Game, MatrixGame
from precise_dynamics.learners import ALGORITHMS, Rule
from precise_dynamics.learners.mirror import RegularizedRule
from precise_dynamics.learners.step_sizes import Constant
from precise_dynamics.play.recorded import RecordedRule
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.game_orbit import GameOrbit
from proofs_check.invariants.deduction import Deduction
from proofs_check.invariants.evaluation import FALSE, TRUE, Evaluation, Number
from proofs_check.invariants.outline import Outline
from proofs_check.invariants.proofs import Proof
from proofs_check.invariants.recurrences import Play, Recurrence, is_own
from proofs_check.invariants.terms import Condition, Node, Term, steps, variables
from proofs_check.invariants.translation import Translation
from proofs_check.invariants.unknown_regularizer import Meanings, UnknownRegularizer
from proofs_check.verdicts import Verdict

# A slip shows in the first rounds and digits, so a run that needs more effort is left out.
ROUNDS, _DIGITS, _BITS = 12, 20, 128
_LIMITS = Limits(extra_digits=100, seconds=5)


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

    def meets(self, hypotheses: Sequence[Condition]) -> bool:
        """Whether they are known to hold, with both values of a step that varies."""
        needed = (*hypotheses, *self.covered)
        return all(now(each) == TRUE for now in map(self.in_round, (1, 2)) for each in needed)

    def __str__(self) -> str:
        numbers = (f"{term} = {fraction_text(number)}" for term, number in self.point.items())
        return ", ".join([*numbers, *filter(None, [self.regularizer])]) or "its one case"


def try_on_real_runs(proof: Proof, outline: Outline, deduction: Deduction) -> Proof:
    """Return the proof with a count of the runs that agree with it, or else as undecided."""
    free = [each for each in variables(outline.formulas) if each.op in ("parameter", "step")]
    points, tried = deduction.sample_points(free), 0
    for case in (each for point in points for each in cases_at(outline.play, point)):
        try:
            with working_precision(_BITS):
                tried += bool(rounds := real_rounds(outline.play, case))
                # No run shows that a law holds for all its arguments.
                if rounds and not deduction.laws and case.meets(outline.hypotheses):
                    _follow_stages(outline, rounds)
        except Mismatch as mismatch:
            reason = f"every obligation holds, but in a real run with {case}, {mismatch}"
            return replace(proof, verdict=Verdict.UNDECIDED, reason=f"{reason}. Please report this")
    return replace(proof, reason=f"{proof.reason}; tried on {counted(tried, 'real run')}")


def cases_at(recurrence: Recurrence, point: Mapping[Term, Fraction]) -> Iterator[ConcreteCase]:
    """Yield a case for each real regularizer that can take the place of all the unknown ones."""
    real = [each.examples for play in recurrence.plays for each in play.regularizers]
    # In a rule of the user's, nothing says which round a step belongs to.
    steps_vary = all(_has_plain_step(rule) for play in recurrence.plays for rule in play.rules)
    if not real:
        yield ConcreteCase(point, None, {}, (), steps_vary)
    for name in dict.fromkeys(chain(*real)):
        if all(name in choices for choices in real):
            covered, meanings = zip(*(choices[name] for choices in real), strict=True)
            yield ConcreteCase(point, name, ChainMap(*meanings), covered, steps_vary)


def _follow_stages(outline: Outline, rounds: list[Evaluation]) -> None:
    """Take a real run through the stages, and raise Mismatch if it breaks what was proved."""
    entry_values: dict[Node, Any] = {}
    t = 1

    def require(conditions: Iterable[Condition]) -> None:
        rounds[t - 1].values |= entry_values
        for condition in conditions:
            if rounds[t - 1](condition) == FALSE:
                raise Mismatch(f"{condition} fails in round {t}")

    for stage in outline.stages:
        for entry, term in stage.entry_terms(outline.formulas).items():
            entry_values[entry] = rounds[t - 1](term)
        while True:
            require([*stage.invariant, *(outline.goals if stage.until is None else ())])
            has_ended = FALSE if stage.until is None else rounds[t - 1](stage.until)
            if has_ended == TRUE:
                break
            if has_ended != FALSE or t == len(rounds):
                return
            t += 1
    require(outline.goals)


def real_rounds(recurrence: Recurrence, case: ConcreteCase) -> list[Evaluation]:
    """Play the case, and return the terms' values in each round. They must be the run's own.

    There are no rounds if the simulator refuses the case.
    """
    try:
        runs = [_real_run(play, case) for play in recurrence.plays]
    except (InputError, LimitError):
        return []
    rounds: list[Evaluation] = []
    for t in range(1, ROUNDS + 1):
        now, shown = case.in_round(t), [pair for run in runs for pair in run[t - 1]]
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


def _real_run(play: Play, case: ConcreteCase) -> list[list[tuple[Term, Number]]]:
    """For each round, pair the play's terms with the simulator's numbers."""
    given = play.setup
    rules = [_real_rule(play, player, case) for player in range(len(given.rules))]
    starts = [list(map(case.exact, start)) for start in given.starts]
    game = _real_game(given.game, case)
    setup = Setup.checked(game, rules, starts=starts, alternate=given.alternate)
    orbit = GameOrbit(setup, _DIGITS, ROUNDS, limits=_LIMITS, leaps=False)
    now = orbit.round
    pairs: list[tuple[Sequence[Term], Value]] = [([play.gap], now.gap), ([play.t], now.t)]
    pairs += zip((*play.strategies, *play.losses), (*now.strategies, *now.losses), strict=True)
    for terms, real in zip(play.parts, chain(*orbit.dynamics.traced.states), strict=True):
        if terms[0] in play.first:
            pairs.append((terms, real + constant(0, len(terms))))
    flat, values = [term for terms, _ in pairs for term in terms], [value for _, value in pairs]
    shown = (orbit.evaluate(values, t, list) for t in range(1, ROUNDS + 1))
    return [list(zip(flat, numbers, strict=True)) for numbers in shown]


def _real_game(game: Game, case: ConcreteCase) -> Game:
    name = "losses" if isinstance(game, MatrixGame) else "profile_losses"
    entries: Any = [list(map(case.exact, row)) for row in getattr(game, name)]
    return replace(game, **{name: entries})


def _real_rule(play: Play, player: int, case: ConcreteCase) -> Rule:
    """Record the rule, and put the case's numbers and regularizer into the record."""
    rule, start = play.setup.rules[player], play.setup.starts[player]
    if case.steps_vary and (step := _varying_step(rule)) is not None:
        lead = dict(play.step_leads)[steps(Translation()(step))[0]]
        rule = _with_step_sizes(rule, [case.exact(step, t - lead) for t in range(ROUNDS + 3)])
    record = rule if isinstance(rule, RecordedRule) else RecordedRule.of(rule, start)

    def real(name: str, places: list[int], *details: Any) -> list[Any]:
        match details:
            case (Parameter(meaning=term),):
                return ["constant", places, fraction_text(case.exact(term.traced)), None]
            case (method, UnknownRegularizer(), entry):
                return [name, places, method, case.regularizer, entry]
        return [name, places, *details]

    programs = {
        method: program | {"operations": [real(*each) for each in program["operations"]]}
        for method, program in record.programs.items()
    }
    return replace(record, programs=programs)


def _has_plain_step(rule: Any) -> bool:
    return not is_own(rule) and isinstance(getattr(rule, "step_size", 0), Constant)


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
