"""Proved leaps, in rounds of the textbook loop, and the cost of trying in vain.

Give words on the command line to run only the rows whose names hold one of them.
"""

import sys
from fractions import Fraction
from functools import partial

from precise_dynamics import (
    MWU,
    OFTRL,
    OMWU,
    MatrixGame,
    a_delta,
    duplicate,
    random_game,
    simulate,
    stage_times,
)
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.game_orbit import GameOrbit
from proofs_check import check_theorem
from tests.benchmarks.baselines import cpu_seconds, textbook_mpmath

DELTA, HALF = Fraction(1, 10**12), Fraction(1, 2)
TINY = a_delta(DELTA)
WIDE = MatrixGame.from_losses([[HALF + DELTA, HALF, HALF + DELTA / 4], [0, 1, "3/5"]])
SQUARE = MatrixGame.from_losses(
    [[HALF + DELTA, HALF, HALF + DELTA / 3], [0, 1, HALF], ["1/5", "9/10", "3/5"]]
)
MIXED = MatrixGame.from_losses([[1, 0], [0, 2]])
STAGES = [
    ("entropy", "1e-12", 900),
    ("euclidean", "1e-12", 140),
    ("log", "1e-12", 9_700),
    ("tsallis:1/2", "1e-12", 13_000),
    ("entropy", "1e-30", 5_500),
    ("tsallis:1/3", "1e-10", 10_000),
]
THEOREMS = [
    *("tsallis:1/10", "x*log(x) - log(x)", "-sqrt(1 - x^2)", "-sqrt(x*(1 - x))", "tsallis:1/3"),
    *("tsallis:3/4", "tsallis:9/10", "x*log(x) + x^2", "x^2 - log(x)", "tsallis:1/5", "x^(3/2)"),
    *("exp(x)", "x^2 - sqrt(x)"),
]


def run(game, steps, eta="1/10", digits=20, **options):
    return partial(simulate, game, OMWU(eta), steps, digits=digits, **options)


ROWS = [
    *(
        (f"stages, {name}, δ = {delta}", partial(stage_times, delta, OFTRL(name)), target)
        for name, delta, target in STAGES
    ),
    ("A_δ, 1000 digits", run(TINY, "1e14", digits=1000), 200_000),
    ("A_δ, measures", run(TINY, "1e14", measures=["best", "random", "average", "regret"]), 15_000),
    ("game, 2×3", run(WIDE, "7e13"), 30_000),
    ("game, 3×3", run(SQUARE, "8e13"), 30_000),
    ("game, duplicated", run(duplicate(TINY, 3, 0), "6e13"), 30_000),
    ("game, 10×10 at η = 1e-9", run(random_game(10, 10), "1e10", "1e-9"), 100_000),
    *((f"theorem, {name}", partial(check_theorem, name), 30_000) for name in THEOREMS),
]
IN_VAIN = [
    ("OMWU, δ = 0.01", a_delta("0.01"), OMWU(), 5_000, 20),
    ("OMWU, δ = 0.01", a_delta("0.01"), OMWU(), 50_000, 20),
    ("OMWU, δ = 0.01", a_delta("0.01"), OMWU(), 20_000, 300),
    ("OMWU, δ = 0.002", a_delta("0.002"), OMWU(), 50_000, 20),
    ("MWU, mixed", MIXED, MWU(), 50_000, 20),
    ("Tsallis 1/3, δ = 0.01", a_delta("0.01"), OFTRL("tsallis:1/3"), 6_000, 20),
    ("OMWU, 10×10", random_game(10, 10), OMWU(), 10_000, 20),
]


def timed(work):
    """Return the seconds, and the rounds of the textbook loop that take as long."""
    per_round = cpu_seconds(partial(textbook_mpmath, 500)) / 500
    seconds = cpu_seconds(work, 1)
    return seconds, seconds / per_round


def further_cycle():
    """In each cycle, y[1] falls through 1/2 once and rises through it once."""
    orbit = GameOrbit(Setup.checked(TINY, OMWU()), 20, 10**15)
    y, t, cycles = orbit.round.y[0], 22 * 10**13, 8

    def walk():
        now = t
        for _ in range(cycles):
            now = orbit.first_round(y > HALF, orbit.first_round(y < HALF, now, 10**15), 10**15)

    orbit.iterate(t)
    return [cost / cycles for cost in timed(walk)]


def play(setup, steps, digits, leaps):
    GameOrbit(setup, digits, steps, leaps=leaps).iterate(steps)


def main(words):
    def is_wanted(name):
        return not words or any(word in name for word in words)

    print(f"{'with proofs':40}{'seconds':>8}{'rounds':>9}{'target':>9}")
    rows = [(name, partial(timed, work), target) for name, work, target in ROWS]
    for name, measure, target in [*rows, ("each further cycle", further_cycle, 2_000)]:
        if is_wanted(name):
            seconds, rounds = measure()
            print(f"{name:40}{seconds:8.2f}{rounds:9,.0f}{target:9,}", flush=True)

    if is_wanted("in vain"):
        print(f"\n{'tried in vain':26}{'steps':>8}{'digits':>8}{'ratio':>9}{'target':>9}")
        for name, game, rule, steps, digits in IN_VAIN:
            work = partial(play, Setup.checked(game, rule), steps, digits)
            # Taking turns spreads the machine's noise over both.
            pairs = [[cpu_seconds(partial(work, on), 1) for on in (True, False)] for _ in range(5)]
            trying, plain = map(min, zip(*pairs, strict=True))
            print(f"{name:26}{steps:8,}{digits:8}{trying / plain:9.3f}{1.025:9}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
