"""A sweep on two cores (target: 1.7× one core), and exports beside a plain mpmath loop."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mpmath

from precise_dynamics import OMWU, a_delta, save_run, simulate
from tests.benchmarks.baselines import cpu_seconds

SWEEP = "sweep run --delta 0.1,0.05,0.02,0.01 --eta 0.1,0.2 --steps 30000 --json"


def sweep_seconds(jobs):
    """Wall time, with start-up, so the machine must be idle."""
    program = [sys.executable, "-c", "from precise_dynamics.cli import main; main()"]
    start = time.perf_counter()
    subprocess.run([*program, *SWEEP.split(), "--jobs", str(jobs)], check=True, capture_output=True)
    return time.perf_counter() - start


def mpmath_export(path, steps, digits):
    """OMWU on A_0.01 in its two-action form, with no proof, and the same columns."""
    with mpmath.workdps(digits + 10), open(path, "w") as file:
        eta, a, half = mpmath.mpf("0.1"), mpmath.mpf("0.51"), mpmath.mpf("0.5")
        sum_x = sum_y = lead_x = lead_y = mpmath.mpf(0)
        for t in range(1, steps + 1):
            odds_x, odds_y = mpmath.exp(eta * (sum_x + lead_x)), mpmath.exp(eta * (sum_y + lead_y))
            x1, y1 = 1 / (1 + odds_x), 1 / (1 + odds_y)
            x2, y2 = odds_x * x1, odds_y * y1
            losses, gains = (a * y1 + half * y2, y2), (a * x1, half * x1 + x2)
            lead_x, lead_y = losses[0] - losses[1], gains[1] - gains[0]
            sum_x, sum_y = sum_x + lead_x, sum_y + lead_y
            numbers = x1, x2, y1, y2, max(gains) - min(losses)
            file.write(f"{t},{','.join(mpmath.nstr(number, digits) for number in numbers)}\n")


def time_exports(folder, steps, digits):
    plain = cpu_seconds(lambda: mpmath_export(folder / "plain.csv", steps, digits))
    for name in ("run.csv", "run.json"):
        ours = cpu_seconds(
            lambda name=name: save_run(
                simulate(a_delta("0.01"), OMWU(), steps, digits=digits), folder / name
            )
        )
        work = f"{steps:,} rounds, {digits:,} digits, to {name}"
        print(f"{work:46}{ours:6.2f} s{plain / ours:6.2f}× as fast as the loop")


def main():
    with tempfile.TemporaryDirectory() as folder:
        for steps, digits in ((20_000, 30), (5000, 1000), (200, 10_000)):
            time_exports(Path(folder), steps, digits)
    one, two = sweep_seconds(1), sweep_seconds(2)
    print(f"sweep: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}×")


if __name__ == "__main__":
    main()
