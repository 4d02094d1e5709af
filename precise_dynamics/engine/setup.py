"""Everything that determines a sequence of rounds."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from precise_dynamics.errors import InputError
from precise_dynamics.games import MatrixGame, exact_strategy
from precise_dynamics.learners import Rule
from precise_dynamics.numbers.exact import Exact
from precise_dynamics.regularizers import Regularizer
from precise_dynamics.text import abbreviate

MEASURES = ("last", "best", "random", "average", "regret", "distance")


@dataclass(frozen=True)
class Setup:
    game: MatrixGame
    rules: tuple[Rule, Rule]
    starts: tuple[tuple[Fraction, ...], tuple[Fraction, ...]]
    alternate: bool
    measures: tuple[str, ...]

    @classmethod
    def checked(
        cls,
        game: MatrixGame,
        rule: Rule,
        *,
        rule_y: Rule | None = None,
        start_x: Iterable[Exact] | None = None,
        start_y: Iterable[Exact] | None = None,
        alternate: bool = False,
        measures: Iterable[str] | str = (),
    ) -> Self:
        if not isinstance(game, MatrixGame):
            raise InputError(
                "the game must be a MatrixGame; make one with MatrixGame.from_losses "
                "or MatrixGame.from_payoffs"
            )
        rules = (rule, rule if rule_y is None else rule_y)
        x, y = map(_start, rules, (start_x, start_y), game.shape, ("start_x", "start_y"))
        wanted = {measures} if isinstance(measures, str) else set(measures)
        if unknown := wanted.difference(MEASURES):
            shown = abbreviate(repr(unknown.pop()))
            raise InputError(f"unknown measure {shown}; use {', '.join(MEASURES)}")
        wanted.discard("last")  # Every round has its own gap anyway.
        return cls(game, rules, (x, y), bool(alternate), tuple(m for m in MEASURES if m in wanted))

    @cached_property
    def steep(self) -> tuple[bool, bool]:
        """Whether each player's probabilities cannot be zero, and so get significant digits."""
        x, y = (getattr(getattr(r, "regularizer", None), "is_steep", False) for r in self.rules)
        return bool(x), bool(y)


def _start(rule: Any, start: Any, actions: int, name: str) -> tuple[Fraction, ...]:
    if isinstance(rule, type) or not isinstance(rule, Rule):
        raise InputError(
            f"{abbreviate(repr(rule), 60)} is not a rule; give an object such as OMWU(eta=0.1), "
            "with the methods start, play and update"
        )
    if start is None:
        return (Fraction(1, actions),) * actions
    strategy = exact_strategy(start, actions, name)
    if isinstance(regularizer := getattr(rule, "regularizer", None), Regularizer):
        regularizer.check_start(strategy)
    return strategy
