"""CPU time of `assumptions` from cold caches, in rounds of the textbook mpmath loop."""

import subprocess
import sys

from tests.benchmarks.baselines import cpu_seconds, textbook_mpmath

TARGET_ROUNDS = 5_000
REGULARIZERS = [
    *("entropy", "euclidean", "log", "tsallis:1/2", "tsallis:1/10"),
    *("x*log(x) + x**2", "x**4", "-sqrt(x)", "cosh(x)", "x*asinh(x) - sqrt(x**2 + 1)"),
    *("1/x", "exp(1/x)", "-x**2", "x", "(x - 1/2)**4"),
]

# A process of its own for each, since sympy and the formulas' caches would help the next.
_TIMED = """
import sys, time
from proofs_check import check_assumptions
start = time.process_time()
verdict = check_assumptions(sys.argv[1]).verdict
print(verdict, time.process_time() - start)
"""


def main():
    round_seconds = cpu_seconds(lambda: textbook_mpmath(500)) / 500
    print(f"target: {TARGET_ROUNDS:,} rounds = {TARGET_ROUNDS * round_seconds:.2f} s")
    worst = 0
    for regularizer in REGULARIZERS:
        output = subprocess.check_output([sys.executable, "-c", _TIMED, regularizer], text=True)
        verdict, seconds = output.split()
        rounds = float(seconds) / round_seconds
        worst = max(worst, rounds)
        print(f"{regularizer:30}{verdict:10}{float(seconds):6.3f} s{rounds:7,.0f} rounds")
    return int(worst > TARGET_ROUNDS)


if __name__ == "__main__":
    sys.exit(main())
