"""Wall time of `reproduce` for Figures 1 to 4 at 1000 digits, against the textbook mpmath loop."""

import os
import subprocess
import sys
import tempfile
import time

from tests.benchmarks.baselines import cpu_seconds, textbook_mpmath

ALLOWED_ROUNDS, TIMED_ROUNDS = 120_000, 6_000
PROGRAM = [sys.executable, "-c", "from precise_dynamics.cli import main; main()"]


def main():
    per_round = cpu_seconds(lambda: textbook_mpmath(TIMED_ROUNDS), 2) / TIMED_ROUNDS
    allowed = per_round * ALLOWED_ROUNDS
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [*PROGRAM, "reproduce", "1", "2", "3", "4", "--out", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        wall = time.perf_counter() - started
    used = os.times().children_user + os.times().children_system
    print(f"Figures 1 to 4: {wall:.1f} s of wall time, {used:.1f} s of CPU in all processes")
    print(f"{ALLOWED_ROUNDS:,} rounds of textbook_mpmath: {allowed:.1f} s of CPU")
    print(f"ratio {allowed / wall:.2f}× (target 1×)")


if __name__ == "__main__":
    main()
