"""The definition of Cai et al.'s stage times on A_δ, as four searches."""

from collections.abc import Callable
from fractions import Fraction

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.games import Game, MatrixGame
from precise_dynamics.games.forgetfulness import X_AT_TS, x_star, y_star
from precise_dynamics.play.dynamics import Dynamics

STAGE_MEANINGS = {
    "Ts": "the first round with x[1] ≥ 3/4",
    "T1": "the first round with x[1] ≥ 1/(1+δ)",
    "T2": "the first round after T1 with y[1] ≥ 1/(2+2δ)",
    "T3": "the last round of the stretch from T2 with x[1] ≥ 1/(1+δ)",
    "gap": "in round T3",
}


def stage_rounds(dynamics: Dynamics, first: Callable[[str, Watch, int], int]) -> dict[str, int]:
    """Return Ts, T1, T2 and T3. `first` finds the first round from a given one to meet a watch."""
    delta, x, y = delta_of(dynamics.setup.game), dynamics.round.x[0], dynamics.round.y[0]
    # The lower threshold is passed first, so the other search can start there.
    thresholds = {"Ts": X_AT_TS, "T1": x_star(delta)}
    times, t = dict.fromkeys(thresholds, 0), 1
    for name in sorted(thresholds, key=thresholds.__getitem__):
        times[name] = t = first(name, x >= thresholds[name], t)
    times["T2"] = first("T2", y >= y_star(delta), times["T1"] + 1)
    times["T3"] = first("T3", x < thresholds["T1"], times["T2"]) - 1
    return times


def delta_of(game: Game) -> Fraction:
    if not isinstance(game, MatrixGame) or game.delta is None:
        raise InputError("stage times are defined only on the game A_δ")
    return game.delta
