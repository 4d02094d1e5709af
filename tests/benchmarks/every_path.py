"""Every rule, regularizer, arithmetic, shape and precision, beside the plain loop.

`python -m tests.benchmarks.every_path [ARITHMETIC…]` prints how many times as fast each is.
"""

import itertools
import sys
from functools import partial

from precise_dynamics import random_game, simulate
from precise_dynamics.learners import named_rule
from tests.benchmarks.baselines import cpu_seconds
from tests.benchmarks.plain_loops import plain_loop

REGULARIZERS = ("entropy", "euclidean", "log", "tsallis:1/2", "tsallis:1/3")
RULES = [
    *itertools.product(("oftrl", "oomd", "ftrl", "omd"), REGULARIZERS),
    *itertools.product(("rm", "rm+", "prm+"), [None]),
]
SHAPES = ((2, 2), (3, 5), (50, 50))
SECONDS = 0.15


def ratio(algorithm, regularizer, shape, arithmetic, digits):
    """Time as many rounds as the plain loop plays in SECONDS, and at least 6. Set-up counts."""
    game, rule = random_game(*shape, seed=11), named_rule(algorithm, regularizer)
    plain = partial(plain_loop, game.losses, algorithm, regularizer, digits=digits)
    ours = partial(simulate, game, rule, digits=digits or 15, arithmetic=arithmetic)
    ours(2)
    steps = 6
    while (theirs := cpu_seconds(partial(plain, steps), 1)) < SECONDS / 2:
        steps = int(steps * min(30, SECONDS / max(theirs, 1e-5)))
    return theirs / cpu_seconds(partial(ours, steps), 1)


def main(arithmetics):
    for arithmetic in arithmetics:
        precisions = [None] if arithmetic == "float64" else [30, 1000, 10_000]
        cases = list(itertools.product(SHAPES, precisions))
        print(f"{arithmetic:18}", *(f"{f'{m}×{n}/{d or 15}':>12}" for (m, n), d in cases))
        for algorithm, regularizer in RULES:
            ratios = [ratio(algorithm, regularizer, shape, arithmetic, d) for shape, d in cases]
            label = f"{algorithm} {regularizer or ''}"
            print(f"{label:18}", *(f"{r:12.1f}" for r in ratios), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["arb", "mpmath", "float64"])
