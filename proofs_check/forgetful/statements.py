"""The paper's statements, each about one example. `weight` and `play` are the real simulator."""

from fractions import Fraction

import sympy

from precise_dynamics.base.budget import MAX_STEPS, deadline
from precise_dynamics.base.errors import LimitError
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.games import MatrixGame, a_delta, duplicate
from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.games.forgetfulness import HALF
from precise_dynamics.learners import OFTRL
from precise_dynamics.play.setup import Setup
from precise_dynamics.regularizers import Regularizer
from precise_dynamics.regularizers.formula.parser import parse_formula
from precise_dynamics.runs.game_orbit import GameOrbit
from proofs_check.assumptions.choice_map import ChoiceMap
from proofs_check.assumptions.constants import Constants, TheoremConstant, known
from proofs_check.forgetful.instance import EARLIEST, Instance
from proofs_check.lemmas.enclosed_runs import EnclosedRun, play, weight
from proofs_check.lemmas.reals import Ball
from proofs_check.lemmas.trials import current_digits, current_precision

# An example whose first cycle takes longer is undecided, so that `lemmas` always ends.
_CYCLE_SECONDS = 200


def lemma_1(regularizer: Regularizer, eta: Fraction, E: Fraction, rise: Fraction) -> bool:
    """F_η never increases."""
    return weight(regularizer, eta * (E + rise)) <= weight(regularizer, eta * E)


def proposition_1(
    regularizer: Regularizer, constants: Constants, eta: Fraction, E: Fraction, rise: Fraction
) -> bool:
    """F_η(E/η) = F(E), and F_η is ηL-Lipschitz."""
    # F_η comes from its definition, as the minimiser with R/η, and F from the simulator.
    scaled = ChoiceMap(parse_formula(regularizer.formula) / sympy.Rational(eta))
    with current_precision():
        at_E, further = (Ball(scaled.F(Ball(e / eta).enclosure)) for e in (E, E + eta * rise))
    is_lipschitz = abs(at_E - further) <= eta * _ball(constants.L) * rise
    return is_lipschitz and at_E == weight(regularizer, E)


def proposition_2(delta: Fraction, x: Fraction, y: Fraction) -> bool:
    """A_δ has one equilibrium; e_x lies in [−1/2, 1/2 + δ], and e_y in [−δ, 1]."""
    game, best_x, best_y = a_delta(delta), paper.x_star(delta), paper.y_star(delta)
    (a, b), (c, d) = game.losses
    e_x, e_y = (a - c) * y + (b - d) * (1 - y), (b - a) * x + (d - c) * (1 - x)
    pairs = [(p, q) for p in (x, best_x) for q in (y, best_y)]
    return (
        all((_gap(game, *pair) == 0) == (pair == (best_x, best_y)) for pair in pairs)
        and -HALF <= e_x == (1 + delta) * y - HALF <= HALF + delta
        and -delta <= e_y == 1 - (1 + delta) * x <= 1
    )


def lemma_2(delta: Fraction, epsilon: Fraction, x: Fraction, y: Fraction) -> bool:
    """Drawn with x ≥ 1/(1+δ) and y ≥ 1/2 + ε: the gap is at least ε."""
    return _gap(a_delta(delta), x, y) >= epsilon


def lemma_3(regularizer: Regularizer, game: MatrixGame, n: int, eta: Fraction, steps: int) -> bool:
    """Duplicated actions get equal weight."""
    run = play(duplicate(game, n, regularizer.alpha() or 0), OFTRL(regularizer, eta), steps)
    return all(_has_equal_blocks(now.x, n) and _has_equal_blocks(now.y, n) for now in run)


def lemma_4(regularizer: Regularizer, constants: Constants, E: Fraction, rise: Fraction) -> bool:
    """2L·R is 1-strongly convex, as R″ ≥ 1/L, so its F is 1/2-Lipschitz."""
    scale = 2 * _ball(constants.L)
    return weight(regularizer, E / scale) - weight(regularizer, (E + rise) / scale) <= rise / 2


def assumption_1(
    regularizer: Regularizer, constants: Constants, E: Fraction, rise: Fraction, near: Fraction
) -> bool:
    """F(0) = 1/2, F comes as near to 0 and 1 as is asked, and F is L-Lipschitz."""
    with current_precision():
        far = rise - Ball(constants.choice.G(Ball(near / 2).enclosure))
    return (
        abs(weight(regularizer, E) - weight(regularizer, E + rise)) <= _ball(constants.L) * rise
        and weight(regularizer, far) <= near
        and weight(regularizer, -far) >= 1 - near
        and weight(regularizer, 0) == HALF
    )


def item_1(regularizer: Regularizer, constants: Constants, delta: Fraction, E: Fraction) -> bool:
    """F(E) ≥ 1/(1+δ) gives F(E − K/δ) ≥ (1+c3)/(1+c3+δ)."""
    # In terms of the second weight, 1 − F(E) = F(−E), which keeps its digits at any δ.
    K, c3 = _ball(constants.K), _ball(constants.c3)
    is_high = weight(regularizer, -E) <= 1 - paper.x_star(delta)
    return not is_high or weight(regularizer, K / delta - E) <= delta / (1 + c3 + delta)


def item_2(regularizer: Regularizer, constants: Constants, delta: Fraction, E: Fraction) -> bool:
    """F(E) ≥ 1/(2+2δ) gives F(E − B + δ/(4L)) ≥ 1/2 + c2."""
    L, B, c2 = _ball(constants.L), _ball(constants.B), _ball(constants.c2)
    is_high = weight(regularizer, E) >= paper.y_star(delta)
    lowered = E - B + paper.item_2_allowance(delta, L)
    return not is_high or weight(regularizer, lowered) >= HALF + c2


def theorem_3(
    regularizer: Regularizer,
    alpha: Fraction,
    game: MatrixGame,
    n: int,
    m: int,
    eta: Fraction,
    steps: int,
) -> bool:
    """The 2n×2m run's block sums are the 2×2 run's weights, and its gap is n^(−α) times that."""
    rule, scale = OFTRL(regularizer, eta), Ball(n) ** -alpha
    runs = play(game, rule, steps), play(duplicate(game, n, alpha, m), rule, steps)
    return all(
        sum(large.x[:n]) == small.x[0]
        and sum(large.y[:m]) == small.y[0]
        and large.gap == scale * small.gap
        for small, large in zip(*runs, strict=True)
    )


def corollary_1(
    regularizer: Regularizer,
    constants: Constants,
    alpha: Fraction,
    delta: Fraction,
    eta: Fraction,
    n: int,
) -> bool:
    """T3_proof ≥ c1/(3ηLδ), and in that round the 2n×2n game's gap is at least c2·n^(−α).

    Only the 2n×2n game is played. Its stage times come from the summed weights of the copies.
    """
    case = Instance(regularizer, constants, delta, eta)
    setup = Setup.checked(duplicate(a_delta(delta), n, alpha), case.rule)
    orbit = GameOrbit(setup, current_digits(), int(5 / (eta * delta)))
    x, y = (sum((own[i] for i in range(1, n)), own[0]) for own in orbit.round.strategies)
    with deadline(_CYCLE_SECONDS, "the run"):
        T1 = _first_round(orbit, x >= paper.x_star(delta), 1)
        T2 = _first_round(orbit, y >= paper.y_star(delta), T1 + 1)
        now = EnclosedRun(lambda _: orbit, T2 + case.overshoot).last
    low, high = case.bounds(EARLIEST)
    earliest = Ball(Ball(low).enclosure.union(Ball(high).enclosure))
    return earliest <= now.t and now.gap >= _ball(constants.c2) * Ball(n) ** -alpha


def _first_round(orbit: GameOrbit, watch: Watch, start: int) -> int:
    if (t := orbit.first_round(watch, start, MAX_STEPS)) is None:
        raise LimitError("a stage of the duplicated game does not end within the limit on rounds")
    return t


def _has_equal_blocks(strategy: tuple[Ball, ...], n: int) -> bool:
    return all(strategy[i] == strategy[i - 1] for i in range(len(strategy)) if i % n)


def _ball(constant: TheoremConstant | None) -> Ball:
    with current_precision():
        return Ball(known(constant).ball())


def _gap(game: MatrixGame, x: Fraction, y: Fraction) -> Fraction:
    gap: Fraction = game.duality_gap((x, 1 - x), (y, 1 - y))
    return gap
