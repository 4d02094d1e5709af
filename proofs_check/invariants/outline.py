"""The outline of a proof by invariants: its stages, hypotheses and goals, checked for form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from precise_dynamics.base.errors import InputError
from proofs_check.invariants.deduction import Hint
from proofs_check.invariants.recurrences import Recurrence
from proofs_check.invariants.terms import (
    Condition,
    Node,
    Operand,
    Term,
    steps,
    to_condition,
    to_term,
    variable,
    variables,
)


@dataclass(frozen=True, eq=False)
class Stage:
    """A stretch of rounds, in each of which every condition of `invariant` holds.

    It ends in the first round that meets `until`, and the next stage begins in that same round.
    It has to end because, in each round before that, `falls` is at least 0 and then falls by at
    least `by`: a positive constant, or such a constant times a varying step. The last stage may
    leave all three out, and then lasts for ever.

    `hints` are proved in order in a round that does not end the stage, and `entry_hints` in its
    first round. Each may be used by what follows it.
    """

    name: str
    invariant: Sequence[Condition]
    until: Condition | None = None
    falls: Operand = None
    by: Operand = None
    hints: Sequence[Hint] = ()
    entry_hints: Sequence[Hint] = ()

    def __post_init__(self) -> None:
        # Each is read several times, and a generator would be empty from the second on.
        for name in ("invariant", "hints", "entry_hints"):
            object.__setattr__(self, name, tuple(listed(getattr(self, name))))

    @property
    def statement(self) -> list[Node]:
        """Its invariant, and how it ends."""
        formulas: list[Node] = list(map(to_condition, self.invariant))
        if self.until is not None:
            formulas += [to_condition(self.until), to_term(self.falls), to_term(self.by)]
        return formulas

    def entry_terms(self, formulas: Iterable[Node]) -> dict[Term, Term]:
        """Map each `on_entry` of this stage in the formulas to the term that it is about."""
        entries = (free for free in variables(formulas) if free.op == "entry")
        return {entry: entry.data[2] for entry in entries if entry.data[1] == self.name}


def on_entry(stage: str, term: Operand) -> Term:
    """Return the value that the term had in the first round of the stage with this name."""
    term = to_term(term)
    return variable("entry", f"({term} on entering {stage})", stage, term)


@dataclass(frozen=True, eq=False)
class Outline:
    """It refuses a variable wherever the proof's logic does not give it a meaning."""

    play: Recurrence
    stages: Sequence[Stage]
    hypotheses: Sequence[Condition]
    goals: Sequence[Condition]

    def __post_init__(self) -> None:
        play, stages = self.play, self.stages
        if not self.goals:
            raise InputError("the conclusion needs at least one condition")
        if not isinstance(play, Recurrence):
            raise InputError("the first argument must be a Play")
        if not isinstance(stages, Sequence) or not stages:
            raise InputError("a proof needs a list of at least one Stage")
        if not all(isinstance(stage, Stage) for stage in stages):
            raise InputError("each of the stages must be a Stage")
        names = [stage.name for stage in stages]
        if len(set(names)) < len(names):
            raise InputError("each stage needs a name of its own")
        self._allow("a hypothesis", self.hypotheses, [], ("parameter", "step"))
        self._allow("the start", play.first.values(), [], ("parameter", "step"))
        self._allow("the rule", [*play.following.values(), *play.domain], [])
        for count, stage in enumerate(stages, 1):
            where = f"stage {stage.name}"
            ending = {part is None for part in (stage.until, stage.falls, stage.by)}
            if len(ending) > 1 or (stage.until is None and count < len(stages)):
                raise InputError(f"{where} needs until, falls and by; only the last may have none")
            self._allow(where, stage.statement, names[:count])
            by = [] if stage.by is None else [to_term(stage.by)]
            self._allow(f"`by` of {where}", by, names[:count], ("parameter", "step", "entry"))
            if len(steps(by)) > 1:
                raise InputError(f"`by` of {where} may mention only one varying step")
        self._allow("the conclusion", self.goals, names)

    @property
    def formulas(self) -> list[Node]:
        """All that it says: of the run, and of what is to be proved."""
        play = self.play
        return [
            *(*play.first.values(), *play.following.values(), *play.domain),
            *(*self.hypotheses, *self.goals),
            *(term for each in play.plays for term in (each.gap, *each.x, *each.y)),
            *(formula for stage in self.stages for formula in stage.statement),
        ]

    def _allow(
        self,
        where: str,
        formulas: Iterable[Node],
        begun: list[str],
        kinds: tuple[str, ...] = ("parameter", "step", "entry", "state"),
    ) -> None:
        for free in variables(formulas):
            if free.op not in kinds:
                raise InputError(f"{where} cannot mention {free}")
            if free.op == "state" and free not in self.play.first:
                raise InputError(f"{where} mentions {free} of another Play")
            if free.op == "entry":
                _, stage, term = free.data
                if stage not in begun:
                    raise InputError(f"{where} mentions {free}, but no such stage has begun")
                self._allow(repr(free), [term], begun[: begun.index(stage)])


def listed(items: object) -> list[Any]:
    """Accept one item in place of a list of them."""
    return list(items) if isinstance(items, Iterable) else [items]
