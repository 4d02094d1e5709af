"""One Picard iteration for a curve P with P(τ + h) = step(P(τ)), where h is one round.

A slow direction of the state, with an eigenvalue near 1, is the running sum of its increments. A
fast one forgets its start and lies on the slow manifold, so it is the step's value a round earlier.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from flint import arb, arb_mat, arb_poly, arb_series, ctx, fmpq

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import magnitude, midpoints, series_terms
from precise_dynamics.engine.guesses.series import (
    TAU_AT_START,
    SeriesArithmetic,
    through,
    to_polynomial,
)
from precise_dynamics.engine.programs.compiler import Compiled
from precise_dynamics.engine.programs.program import Program, operands, ordered
from precise_dynamics.engine.programs.values import Value

# A direction is fast if it changes by this many times its size in half a leap.
_FAST = 6
# In a short leap the line is drawn as in one of this length, so that an eigenvalue of 0 is fast.
_SHORTEST = 8 * _FAST
# A number is a direction of its own if its diagonal entries are this near to 1, or to 0, in the
# rough projector and in the Jacobian. The iteration then converges without the matrices.
_NEAR_IN_PROJECTOR, _NEAR_IN_JACOBIAN = 0.4, 2**-4
# A number with this share in the slow directions adds up its errors.
_SLOW_SHARE = 2**-6
# The projector's iteration converges quadratically, unless an eigenvalue is on the line.
_PROJECTOR_STEPS = 24
# From this many terms on, a shift is quicker as a product than as a composition.
_LONG = 100


def parts_of(step: Program) -> list[tuple[Program, list[int]]]:
    """Split the step into programs that share no work, each with the places of its results.

    Each is then improved from the newest curves of the others, as in Gauss–Seidel. With two players
    that halves the sweeps.
    """
    varying = set(step.inputs)
    for value in step.nodes:
        if any(arg in varying for arg in operands(value)):
            varying.add(value)
    parts: list[tuple[set[Value], list[int]]] = []
    (outputs,) = step.groups
    for index, output in enumerate(outputs):
        work, members = set(ordered([output], operands)) & varying - set(step.inputs), [index]
        for other in [part for part in parts if part[0] & work]:
            work, members = work | other[0], other[1] + members
        parts = [*(part for part in parts if not part[0] & work), (work, members)]
    starts = [0, *accumulate(output.size or 1 for output in outputs)]
    return [
        (
            Program(step.inputs, [[outputs[index] for index in members]]),
            [place for index in members for place in range(starts[index], starts[index + 1])],
        )
        for _, members in parts
    ]


class PicardSweep:
    """Improves a curve. It tells slow directions from fast ones by the first round's Jacobian."""

    def __init__(
        self,
        series: SeriesArithmetic,
        parts: list[tuple[Compiled, list[int]]],
        start: list[arb],
        length: int,
    ) -> None:
        self.series, self.start, self.length = series, start, length
        self.parts: list[tuple[Compiled, list[int], list[Any]]] = [(*part, []) for part in parts]
        self.fast_change = arb(0)
        """How far the last sweep moved the fast directions, if it had to tell them apart."""
        span = range(len(start))
        self._step([arb_poly([value]) for value in start])
        with series_terms(2):
            moved = [self._step([arb_poly([start[i], int(i == j)]) for i in span]) for j in span]
        jacobian = arb_mat([[moved[j][i][1].mid() for j in span] for i in span])
        # A rough projector: rate/(rate + 1 − λ) is near 1 for a slow eigenvalue λ, and else near 0.
        rate, identity = arb(2 * _FAST) / max(length, _SHORTEST), arb_mat(len(span), len(span), 1)
        shares = (identity * (1 + rate) - jacobian).solve(identity * rate, algorithm="approx")
        self.is_slow = [float(jacobian[i, i]) > 0.5 for i in span]
        self.is_aligned = all(
            abs(shares[i, i] - int(slow)) < _NEAR_IN_PROJECTOR
            and abs(jacobian[i, i] - int(slow)) < _NEAR_IN_JACOBIAN
            for i, slow in enumerate(self.is_slow)
        )
        """Whether each number is a slow or a fast direction, so that no matrices are needed."""
        if not self.is_aligned:
            self.slow = _projector(shares)
            others = identity - self.slow
            self.fast = (identity - jacobian + self.slow).solve(others, algorithm="approx")
            self.is_slow = [abs(self.slow[i, i]) > _SLOW_SHARE for i in span]

    def __call__(self, curve: list[arb_poly]) -> list[arb_poly]:
        if not self.is_aligned:
            return self._by_matrices(curve)
        curve = list(curve)
        for part in self.parts:
            for i, image in self._images(part, curve):
                if self.is_slow[i]:
                    curve[i] = self._added_up(image - curve[i], self.start[i])
                else:
                    curve[i] = midpoints(shifted(image, -self.length))
        return curve

    def _by_matrices(self, curve: list[arb_poly]) -> list[arb_poly]:
        images, starts = self._step(curve), zip(self.start, curve, strict=True)
        defects = [new - shifted(old, self.length) for new, old in zip(images, curve, strict=True)]
        offsets = (
            self.slow * arb_mat([[first - old(TAU_AT_START)] for first, old in starts])
        ).entries()
        slow, fast = ([*map(arb_poly, through(part, defects))] for part in (self.slow, self.fast))
        self.fast_change = max(magnitude(midpoints(change)) for change in fast)
        return [
            midpoints(old + self._added_up(a, offset) + shifted(b, -self.length))
            for old, a, b, offset in zip(curve, slow, fast, offsets, strict=True)
        ]

    def _images(
        self, part: tuple[Compiled, list[int], list[Any]], curve: Sequence[arb_poly]
    ) -> list[tuple[int, arb_poly]]:
        run, places, tape = part
        images = self.series.taped(run, tape, list(map(arb_series, curve)))
        return list(zip(places, map(to_polynomial, images), strict=True))

    def _step(self, curve: Sequence[arb_poly]) -> list[arb_poly]:
        images = dict(pair for part in self.parts for pair in self._images(part, curve))
        return [images[i] for i in range(len(curve))]

    def _added_up(self, term: arb_poly, first: arb) -> arb_poly:
        total = antidifference(term.truncate(ctx.cap - 1), self.length)
        return total.right_shift(1).left_shift(1) + (first - total(TAU_AT_START) + total[0]).mid()


def _projector(shares: arb_mat) -> arb_mat:
    """Π ← 3Π² − 2Π³ takes each eigenvalue to the nearer of 0 and 1."""
    three = arb_mat(shares.nrows(), shares.nrows(), 3)
    for _ in range(_PROJECTOR_STEPS):
        square = shares * shares
        change = max(abs(entry.mid()) for entry in (square - shares).entries())
        shares = (square * (three - shares * 2)).mid()
        if change < arb((1, -ctx.prec // 2)):
            return shares
    raise Undecided("the state's slow directions cannot be told from its fast ones")


def shifted(polynomial: arb_poly, rounds: int) -> arb_poly:
    """Return about p(τ + 2/rounds)."""
    if polynomial.length() < _LONG:
        return polynomial(arb_poly([arb(2) / rounds, 1]))
    return _by_derivatives(polynomial, rounds, is_sum=False)


def antidifference(term: arb_poly, rounds: int) -> arb_poly:
    """Return S with S(τ + h) − S(τ) = term(τ) and h = 2/rounds, by the Euler–Maclaurin formula."""
    return midpoints(_by_derivatives(term.integral() * (arb(rounds) / 2), rounds, is_sum=True))


def _by_derivatives(polynomial: arb_poly, rounds: int, *, is_sum: bool) -> arb_poly:
    """Return Σ cⱼhʲp⁽ʲ⁾, where the cⱼ are the coefficients of eˣ, or for a sum of x/(eˣ − 1).

    On the numbers pₙ·n!, a derivative is a shift, so the whole is one product of polynomials.
    """
    count = polynomial.length()
    factorials, operator = _operator(1 << count.bit_length(), rounds, is_sum, ctx.prec)
    reversed_terms = [c * f for c, f in zip(polynomial.coeffs(), factorials, strict=False)][::-1]
    product = arb_poly(reversed_terms) * operator.truncate(count)
    return arb_poly([product[count - 1 - n] / factorials[n] for n in range(count)])


@lru_cache(maxsize=8)
def _operator(count: int, rounds: int, is_sum: bool, bits: int) -> tuple[list[arb], arb_poly]:
    factorials = list(accumulate(range(1, count), lambda a, b: a * b, initial=arb(1)))
    # The j-th derivative is at most countʲ times the polynomial, so later orders are negligible.
    gain = math.log2(abs(rounds)) - math.log2(2 * count)
    orders = range(min(count, int(bits / gain) + 2) if gain > 1 else count)
    h = arb(2) / rounds
    factors = [(_bernoulli(j) if is_sum else 1 / factorials[j]) * h**j for j in orders]
    return factorials, arb_poly(factors)


@lru_cache(maxsize=4096)
def _bernoulli(order: int) -> fmpq:
    return fmpq.bernoulli(order) / math.factorial(order)
