"""Proved stage times by leaps, in rounds of the textbook loop, and the cost of trying in vain."""

from functools import partial

from precise_dynamics import MWU, OFTRL, OMWU, MatrixGame, a_delta, stage_times
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.game_orbit import GameOrbit
from tests.benchmarks.baselines import cpu_seconds, textbook_mpmath

STAGES = [
    ("entropy", "1e-12", 6_000),
    ("euclidean", "1e-12", 40_000),
    ("log", "1e-12", 40_000),
    ("tsallis:1/2", "1e-12", 40_000),
    ("entropy", "1e-30", 120_000),
]
MIXED = MatrixGame.from_losses([[1, 0], [0, 2]])
IN_VAIN = [
    ("OMWU, δ = 0.01", a_delta("0.01"), OMWU(), 5_000, 20),
    ("OMWU, δ = 0.01", a_delta("0.01"), OMWU(), 50_000, 20),
    ("OMWU, δ = 0.01", a_delta("0.01"), OMWU(), 20_000, 300),
    ("OMWU, δ = 0.0002", a_delta("0.0002"), OMWU(), 50_000, 20),
    ("MWU, mixed", MIXED, MWU(), 50_000, 20),
    ("Tsallis 1/3, δ = 0.01", a_delta("0.01"), OFTRL("tsallis:1/3"), 6_000, 20),
]


def play(setup, steps, digits, leaps):
    GameOrbit(setup, digits, steps, leaps=leaps).iterate(steps)


def main():
    print(f"{'stages at 20 digits':34}{'seconds':>8}{'rounds':>9}{'target':>9}")
    for regularizer, delta, target in STAGES:
        per_round = cpu_seconds(partial(textbook_mpmath, 500)) / 500
        seconds = cpu_seconds(partial(stage_times, delta, OFTRL(regularizer)), 1)
        name = f"{regularizer}, δ = {delta}"
        print(f"{name:34}{seconds:8.2f}{seconds / per_round:9,.0f}{target:9,}")

    print(f"\n{'where leaps do not pay':26}{'steps':>8}{'digits':>8}{'ratio':>9}{'target':>9}")
    for name, game, rule, steps, digits in IN_VAIN:
        run = partial(play, Setup.checked(game, rule), steps, digits)
        # Taking turns spreads the machine's noise over both.
        pairs = [[cpu_seconds(partial(run, on), 1) for on in (True, False)] for _ in range(5)]
        trying, plain = map(min, zip(*pairs, strict=True))
        print(f"{name:26}{steps:8,}{digits:8}{trying / plain:9.3f}{1.05:9}")


if __name__ == "__main__":
    main()
