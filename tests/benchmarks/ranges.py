"""CPU time of `prove_lemma`, in rounds of the textbook mpmath loop."""

import sys
from fractions import Fraction

from precise_dynamics import MWU, OMWU, MatrixGame, a_delta
from proofs_check import play, prove_lemma
from tests.benchmarks.baselines import cpu_seconds, textbook_mpmath

TARGET_ROUNDS = 200_000
GAME = MatrixGame.from_losses([[0, 1, -1], [-1, 0, 2], [1, -1, 0]])
PLACE = Fraction("0.7312345")


def stays_far(delta):
    return play(a_delta(delta), OMWU(0.1), 4500).last.gap >= 0.3


def best_on_three_actions(eta):
    return play(GAME, MWU(eta), 100, measures="best").last.measures["best"] < Fraction(1, 3)


def all_but_a_millionth(x):
    return x * x - 2 * PLACE * x + PLACE**2 > Fraction(1, 2 * 10**6) ** 2


CASES = [
    (stays_far, {"delta": ("0.009", "0.011")}, "proved"),
    (best_on_three_actions, {"eta": ("0.05", "0.1")}, "proved"),
    (all_but_a_millionth, {"x": (0, 1)}, "refuted"),
]


def main():
    round_seconds, status = cpu_seconds(lambda: textbook_mpmath(500)) / 500, 0
    print(f"target for each: {TARGET_ROUNDS:,} rounds = {TARGET_ROUNDS * round_seconds:.1f} s")
    for lemma, ranges, verdict in CASES:
        checks = []
        seconds = cpu_seconds(lambda: checks.append(prove_lemma(lemma, **ranges)), 1)  # noqa: B023
        rounds = seconds / round_seconds
        print(f"{lemma.__name__}: {rounds:,.0f} rounds = {seconds:.2f} s; {checks[0].reason}")
        status |= rounds > TARGET_ROUNDS or checks[0].verdict != verdict
    return status


if __name__ == "__main__":
    sys.exit(main())
