"""Each of the paper's statements with the examples that it is tried on."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from precise_dynamics.base.numbers.balls import exact_value, to_ball, working_precision
from precise_dynamics.base.numbers.exact import round_down
from precise_dynamics.games.forgetfulness import x_star, y_star
from precise_dynamics.regularizers import Entropy, Euclidean, Regularizer
from proofs_check.assumptions.constants import Constants, known
from proofs_check.forgetful.lemmas import statements
from proofs_check.forgetful.theorem.decision import largest_step
from proofs_check.lemmas.sampling import EXAMPLES, Case, check_lemma
from proofs_check.strategies import deltas, games, rationals, step_sizes
from proofs_check.verdicts import Check

ConstantsOf = Callable[[Regularizer], Constants]

_HALF = Fraction(1, 2)
# F is steepest near 0 for most regularizers, and flat far out.
_ARGUMENTS = st.fractions(-2, 2, max_denominator=100) | st.integers(-200, 200).map(Fraction)
_RISES = deltas(1) | step_sizes(20)
# Hypothesis starts with the zero game, in which nobody moves and any α would pass.
_GAMES = games(2, 2).filter(lambda game: game.duality_gap((_HALF, _HALF), (_HALF, _HALF)))


@dataclass(frozen=True)
class Property:
    """`cases` gives the other arguments for a regularizer and its constants.

    A property that plays long or large games is tried on fewer examples: 1/`cost` of them.
    """

    name: str
    statement: Callable[..., bool]
    cases: Callable[[Any, Any], st.SearchStrategy[Case]] = field(repr=False)
    cost: int = 1

    def needs(self, argument: str) -> bool:
        return argument in inspect.signature(self.statement).parameters

    def check(
        self,
        regularizers: st.SearchStrategy[Regularizer],
        constants_of: ConstantsOf,
        examples: int = EXAMPLES,
        seed: int = 0,
    ) -> Check:
        needs_constants = self.needs("constants")

        def cases_for(regularizer: Regularizer) -> st.SearchStrategy[Case]:
            constants = constants_of(regularizer) if needs_constants else None
            drawn = self.cases(regularizer, constants)
            return drawn.map(lambda case: {"regularizer": regularizer, **case})

        def lemma(**case: Any) -> bool:
            given = {"constants": constants_of(case["regularizer"])} if needs_constants else {}
            return self.statement(**case, **given)

        is_general = not self.needs("regularizer")
        cases = self.cases(None, None) if is_general else regularizers.flatmap(cases_for)
        check = check_lemma(lemma, cases, examples=-(-examples // self.cost), seed=seed)
        return replace(check, name=self.name)


def _independent(**arguments: st.SearchStrategy[Any]) -> Callable[..., st.SearchStrategy[Case]]:
    return lambda *_: st.fixed_dictionaries(arguments)


@st.composite
def _corners(draw: st.DrawFn, *_: object) -> Case:
    delta, epsilon = draw(deltas()), draw(deltas())
    x, y = draw(rationals(x_star(delta), 1)), draw(rationals(_HALF + epsilon, 1))
    return {"delta": delta, "epsilon": epsilon, "x": x, "y": y}


def _above(threshold: Callable[[Fraction], Fraction]) -> Callable[..., st.SearchStrategy[Case]]:
    """Draw δ ≤ δ′, and an E with F(E) ≥ threshold(δ): most often only just."""

    @st.composite
    def cases(draw: st.DrawFn, _: Regularizer, constants: Constants) -> Case:
        delta = draw(deltas(round_down(known(constants.delta_prime).bounds()[0], 3)))
        with working_precision(128 + 2 * int(1 / delta).bit_length()):
            highest = exact_value((-constants.choice.G(to_ball(threshold(delta)))).lower())
        return {"delta": delta, "E": round_down(highest, 6) - draw(st.just(0) | _RISES)}

    return cases


@st.composite
def _duplications(draw: st.DrawFn, regularizer: Regularizer, _: object) -> Case:
    alpha, n = regularizer.alpha(), draw(st.integers(2, 4))
    m = draw(st.integers(1, 4)) if alpha == 0 else n
    run = {"game": draw(_GAMES), "eta": draw(step_sizes(4)), "steps": draw(st.integers(2, 12))}
    return {"alpha": alpha, "n": n, "m": m, **run}


def has_quick_long_runs(regularizer: Regularizer) -> bool:
    """On more than two actions the others need a root in each round, which is ten times slower."""
    return isinstance(regularizer, Entropy | Euclidean)


def _hard_games(regularizer: Regularizer, constants: Constants) -> st.SearchStrategy[Case]:
    top = round_down(known(constants.delta_hat).bounds()[0], 3)
    return st.fixed_dictionaries(
        {
            "alpha": st.just(regularizer.alpha()),
            "delta": st.integers(2, 10).map(lambda parts: top / parts),
            "eta": st.integers(1, 3).map(lambda parts: largest_step(constants) / parts),
            "n": st.integers(2, 5 if has_quick_long_runs(regularizer) else 2),
        }
    )


_SLOPES = {"E": _ARGUMENTS, "rise": _RISES}
_SHORT_RUNS = _independent(
    game=_GAMES, n=st.integers(2, 3), eta=step_sizes(4), steps=st.integers(2, 6)
)

PROPERTIES = (
    Property("lemma-1", statements.lemma_1, _independent(eta=step_sizes(10), **_SLOPES)),
    Property(
        "proposition-1", statements.proposition_1, _independent(eta=step_sizes(10), **_SLOPES), 2
    ),
    Property(
        "proposition-2",
        statements.proposition_2,
        _independent(delta=deltas(), x=rationals(), y=rationals()),
    ),
    Property("lemma-2", statements.lemma_2, _corners),
    Property("lemma-3", statements.lemma_3, _SHORT_RUNS, cost=4),
    Property("lemma-4", statements.lemma_4, _independent(**_SLOPES)),
    Property("assumption-1", statements.assumption_1, _independent(near=deltas(), **_SLOPES)),
    Property("assumption-2-item-1", statements.item_1, _above(x_star)),
    Property("assumption-2-item-2", statements.item_2, _above(y_star)),
    Property("theorem-3", statements.theorem_3, _duplications, cost=4),
    Property("corollary-1", statements.corollary_1, _hard_games, cost=34),
)
