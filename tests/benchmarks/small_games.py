"""Every built-in rule on seeded games with entries in −3…3, of every shape up to 4×4.

`python -m tests.benchmarks.small_games [GAMES [ROUNDS [RULE…]]]` lists each run that is refused or
needs more precision, and says whether its true error grows. It fails if a run is refused although
that does not.
"""

import sys
import time

import mpmath

from precise_dynamics import LimitError, MatrixGame, simulate
from precise_dynamics.learners import ALGORITHMS, named_rule
from precise_dynamics.runs.game_orbit import GameOrbit
from tests.engine.search.cases import small_games

DIGITS, PROBED_ROUNDS = 15, 5000
# These take a regularizer, and with entropy they play as OMWU and MWU do.
RULES = [name for name in ALGORITHMS if name not in ("oftrl", "oomd", "ftrl", "omd")]


def true_digits_lost(game, rule, rounds):
    """Compare unproved runs at two precisions."""
    digits = 100
    coarse, fine = (
        simulate(game, rule, rounds, digits=d, arithmetic="mpmath").last for d in (digits, 300)
    )
    error = max(abs(a - b) for a, b in zip(coarse.x + coarse.y, fine.x + fine.y, strict=True))
    return max(0, int(mpmath.log10(error)) + digits) if error else 0


def check(name, games, rounds):
    """Return how many runs were refused without cause."""
    rule, slowest, total, faults = named_rule(name), 0, 0, 0
    for losses in small_games(games):
        game, began = MatrixGame.from_losses(losses), time.process_time()
        try:
            run = simulate(game, rule, rounds, digits=DIGITS)
            extra = run.orbit.guard - GameOrbit(run.setup, DIGITS, rounds).guard
            outcome = f"{extra} more bits" if extra else None
        except LimitError as error:
            outcome = f"REFUSED: {error}"
        seconds = time.process_time() - began
        slowest, total = max(slowest, seconds), total + seconds
        if outcome:
            probed = min(rounds, PROBED_ROUNDS)
            lost = true_digits_lost(game, rule, probed)
            faults += outcome.startswith("REFUSED") and not lost
            print(f"  {name} {losses}: {outcome}, {seconds:.1f} s; ", end="")
            print(f"unproved runs lose {lost} digits in {probed} rounds", flush=True)
    print(f"{name}: {total / games:.2f} s a game, at most {slowest:.1f} s", flush=True)
    return faults


def main(games="320", rounds="100000", *names):
    return sum(check(name, int(games), int(rounds)) for name in names or RULES)


if __name__ == "__main__":
    sys.exit(bool(main(*sys.argv[1:])))
