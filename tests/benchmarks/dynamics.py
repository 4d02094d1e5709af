"""The headline runs against the baseline loops: `python -m tests.benchmarks.dynamics`."""

import subprocess
import sys
from functools import partial

from precise_dynamics import OFTRL, OMWU, a_delta, random_game, simulate
from tests.benchmarks.baselines import cpu_seconds, matrix_mpfr, textbook_mpmath, tuned_mpfr

MILLION_ROUNDS = """
import resource
from precise_dynamics import OMWU, a_delta, simulate
simulate(a_delta("0.01"), OMWU(), 10**6).gaps
usage = resource.getrusage(resource.RUSAGE_SELF)
print(f"{usage.ru_maxrss / 1024:.0f} MB, {usage.ru_utime:.0f} s (target: under 300 MB)")
"""


def compare(work, target, baseline, game, steps, **options):
    ours = cpu_seconds(lambda: simulate(game, OMWU(), steps, **options))
    # The baselines cost the same in every round, so a tenth of the rounds times them.
    theirs = cpu_seconds(lambda: baseline(steps // 10)) * 10
    print(
        f"{work:52} {ours / steps * 1e6:8.1f} µs a round {theirs / ours:5.2f}× (target {target}×)"
    )


def main():
    hard = a_delta("0.01")
    compare("A_0.01, 20,000 rounds, against tuned_mpfr", 2, tuned_mpfr, hard, 20_000)
    compare(
        "the same in mpmath, against textbook_mpmath",
        *(2, textbook_mpmath, hard, 20_000),
        arithmetic="mpmath",
    )
    for size, steps, target in ((10, 5000, 2), (100, 500, 4)):
        game = random_game(size, size, seed=1)
        work = f"random {size}×{size}, {steps:,} rounds, against matrix_mpfr"
        compare(work, target, partial(matrix_mpfr, game.losses), game, steps)
    for name in ("log", "entropy"):
        short, long = (
            cpu_seconds(partial(simulate, a_delta("0.1"), OFTRL(name, "1/2"), steps, digits=50), 2)
            for steps in (20_000, 200_000)
        )
        print(
            f"{name}, A_0.1, 50 digits: ten times the rounds take {long / short:.1f}× (target 12)"
        )
    print("a million rounds at 1000 digits: ", end="", flush=True)
    subprocess.run([sys.executable, "-c", MILLION_ROUNDS], check=True)


if __name__ == "__main__":
    main()
