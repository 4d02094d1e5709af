"""CPU time of `audit` from cold caches, imports included, in rounds of the textbook mpmath loop."""

import sys
import time

from tests.benchmarks.baselines import cpu_seconds, textbook_mpmath

TARGET_ROUNDS = 30_000


def main():
    start = time.process_time()
    from proofs_check import audit

    result = audit()
    seconds = time.process_time() - start
    round_seconds = cpu_seconds(lambda: textbook_mpmath(500)) / 500
    rounds = seconds / round_seconds
    print(f"target: {TARGET_ROUNDS:,} rounds = {TARGET_ROUNDS * round_seconds:.1f} s")
    print(f"audit:  {rounds:,.0f} rounds = {seconds:.1f} s, for {len(result.claims)} claims")
    return int(rounds > TARGET_ROUNDS or not result.is_decided)


if __name__ == "__main__":
    sys.exit(main())
