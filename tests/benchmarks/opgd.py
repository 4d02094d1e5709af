"""OPGD's speed against the direct kernel expansion, and how its time and memory grow."""

import tracemalloc

import numpy as np

from precise_dynamics.performative import example, simulate
from tests.benchmarks.baselines import cpu_seconds

SEEDS, STEPS, TARGET = 400, 10_000, 100


def direct_kernel_opgd(steps, seed=0):
    """One seed of the `kernel` example in NumPy, at a cost that is quadratic in the rounds."""

    def k(r):
        bump = np.abs(r) - r * r
        return 4 / 3 - 40 * bump * bump

    rng = np.random.default_rng(seed)
    x, own, other = rng.random(2), rng.random((2, steps)), rng.random((2, steps))
    seen = np.cos(2 * np.pi * own) * np.cos(2 * np.pi * other) + rng.normal(0, 0.2, (2, steps))
    weights, scale = np.zeros((2, steps)), 1.0
    for t in range(steps):
        s = t + 11
        gram = k(own[:, t, None] - own[:, :t]) * k(other[:, t, None] - other[:, :t])
        residual = seen[:, t] - scale * np.vecdot(gram, weights[:, :t])
        scale *= 1 - 1 / s
        weights[:, t] = 7 * s**-0.75 * residual / scale
        r = x[:, None] - own[:, : t + 1]
        size = np.abs(r)
        slopes = -80 * r * (1 - size) * (1 - 2 * size) * k(x[::-1, None] - other[:, : t + 1])
        known = -2 * np.pi * np.sin(2 * np.pi * x) * np.cos(2 * np.pi * x[::-1]) - 1 + 2 * x
        x = np.clip(x - 6 / s * (known - scale * np.vecdot(slopes, weights[:, : t + 1])), 0, 1)
    return x


def main():
    chosen = example("kernel")

    def run(steps, seeds=SEEDS):
        simulate(chosen.game, chosen.opgd, steps, seeds=seeds)

    def peak_megabytes(steps):
        tracemalloc.start()
        run(steps)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 1e6

    run(2)
    print(f"kernel, {SEEDS} seeds")
    for steps in (STEPS // 10, STEPS):
        seconds = cpu_seconds(lambda steps=steps: run(steps), 2)
        print(
            f"{steps:>7,} rounds: {seconds:5.2f} s, {seconds / steps * 1e6:.0f} µs a round, "
            f"peak {peak_megabytes(steps):.1f} MB"
        )
    direct = cpu_seconds(lambda: direct_kernel_opgd(STEPS), 2)
    print(f"one seed: {cpu_seconds(lambda: run(STEPS, 1), 1):.2f} s; direct: {direct:.2f} s")
    print(f"{SEEDS * direct / seconds:.0f}× the direct expansion's speed (target {TARGET}×)")


if __name__ == "__main__":
    main()
