"""Exact equilibria. The target for 30×30 is the time of 90 rounds of `textbook_mpmath`."""

import random

from precise_dynamics.games import MatrixGame, random_game
from tests.benchmarks.baselines import cpu_seconds, textbook_mpmath


def main():
    rng = random.Random(0)
    games = {f"random {n}×{n}": random_game(n, n, 1).losses for n in (10, 30, 100, 300)}
    games["floats 30×30"] = [[rng.random() for _ in range(30)] for _ in range(30)]
    games["ties 100×100"] = [[rng.randint(0, 1) for _ in range(100)] for _ in range(100)]
    games["scales 1e±30, 30×30"] = [
        [f"{rng.randint(-9, 9)}e{rng.randint(-30, 30)}" for _ in range(30)] for _ in range(30)
    ]
    target = cpu_seconds(lambda: textbook_mpmath(90))
    print(f"{'90 textbook rounds':22}{target * 1000:9.1f} ms")
    for name, rows in games.items():
        seconds = cpu_seconds(lambda rows=rows: MatrixGame.from_losses(rows).equilibrium())
        print(f"{name:22}{seconds * 1000:9.1f} ms{target / seconds:8.2f}× as fast")


if __name__ == "__main__":
    main()
