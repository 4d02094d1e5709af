"""Kernels K(u, v) that depend on the gap u − v, in any dimension."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction

import numpy as np

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import Exact, to_fraction
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.performative import loops
from precise_dynamics.performative.arrays import entries, positive_number

# With r = √(2ν)·distance, a Matérn kernel is P(r)·e^−r; its derivative in distance² is −Q(r)·e^−r.
_MATERN = {
    Fraction(3, 2): ((1, 1), (3 / 2,)),
    Fraction(5, 2): ((1 / 3, 1, 1), (5 / 6, 5 / 6)),
    Fraction(7, 2): ((1 / 15, 2 / 5, 1, 1), (7 / 30, 7 / 10, 7 / 10)),
}


class StationaryKernel(ABC):
    """The first axis of `gaps` is the coordinate, and the results have the other axes."""

    def __init__(self, scale: Exact, name: str) -> None:
        self._scales = np.array([positive_number(v, name) for v in entries(scale)], dtype=float)
        self._scale_name = name

    @abstractmethod
    def values(self, gaps: Floats) -> Floats:
        """Return K(u, v)."""

    @abstractmethod
    def slopes(self, gaps: Floats, block: slice) -> list[Floats]:
        """Return the derivatives of K(u, v) in a block of u's coordinates."""

    def scales(self, size: int) -> Floats:
        """Return a length or period for each of `size` coordinates."""
        if len(self._scales) not in (1, size):
            raise InputError(
                f"the kernel has {len(self._scales)} values of {self._scale_name}; "
                f"give one, or one for each of the joint action's {size} coordinates"
            )
        return self._scales.repeat(size // len(self._scales))

    def peak(self, size: int) -> float:
        """Return K(u, u) in `size` coordinates."""
        return float(self.values(np.zeros((size, 1)))[0])

    def _scale_text(self) -> str:
        return f"{self._scale_name} {', '.join(f'{scale:g}' for scale in self._scales)}"


class Periodic(StationaryKernel):
    """The kernel K(u, v) = Π (constant − 40·B₄({(uᵢ − vᵢ)/period})), over the coordinates.

    B₄ is the Bernoulli polynomial, and {·} the fractional part. Zhu et al.'s kernel is
    `Periodic(1, constant=0)`. With no constant it can learn only functions whose mean along every
    coordinate is zero.
    """

    def __init__(self, period: Exact, constant: Exact = 1) -> None:
        super().__init__(period, "period")
        self.constant = float(positive_number(constant, "the kernel's constant", or_zero=True))

    def values(self, gaps: Floats) -> Floats:
        return self._product(gaps, -1)

    def slopes(self, gaps: Floats, block: slice) -> list[Floats]:
        return [self._product(gaps, k) for k in range(block.start, block.stop)]

    def weight(self, frequency: int) -> float:
        """Return the coefficient of cos(2π·frequency·gap/period) in one factor."""
        return 1920 / (2 * math.pi * frequency) ** 4 if frequency else self.constant

    def _product(self, gaps: Floats, along: int) -> Floats:
        flat, periods = gaps.reshape(len(gaps), -1), self.scales(len(gaps))
        return loops.periodic_product(flat, periods, self.constant, along).reshape(gaps.shape[1:])

    def __str__(self) -> str:
        return f"periodic kernel ({self._scale_text()}, constant {self.constant:g})"


class _Radial(StationaryKernel):
    """A function of the squared distance, in units of the length."""

    def __init__(self, length: Exact) -> None:
        super().__init__(length, "length")

    @abstractmethod
    def _profile(self, squares: Floats, *, derivative: bool) -> Floats: ...

    def values(self, gaps: Floats) -> Floats:
        return self._profile(self._squares(gaps), derivative=False)

    def slopes(self, gaps: Floats, block: slice) -> list[Floats]:
        outer = self._profile(self._squares(gaps), derivative=True)
        pairs = zip(gaps[block], self.scales(len(gaps))[block], strict=True)
        return [outer * gap * (2 / length**2) for gap, length in pairs]

    def _squares(self, gaps: Floats) -> Floats:
        flat = gaps.reshape(len(gaps), -1)
        return loops.squared_norms(flat, self.scales(len(gaps))).reshape(gaps.shape[1:])


class Gaussian(_Radial):
    """The kernel K(u, v) = exp(−‖(u − v)/length‖²/2), as in `OPGD(Gaussian(0.3))`.

    `length` is one number, or one for each coordinate of the joint action.
    """

    def _profile(self, squares: Floats, *, derivative: bool) -> Floats:
        bell = np.exp(-0.5 * squares)
        return -0.5 * bell if derivative else bell

    def __str__(self) -> str:
        return f"Gaussian kernel ({self._scale_text()})"


class Matern(_Radial):
    """The Matérn kernel, for rougher responses than `Gaussian` suits, as in `OPGD(Matern(0.3))`.

    `length` is one number, or one for each coordinate. `smoothness` is 3/2, 5/2 or 7/2: with 1/2
    the estimate would have no derivative to follow.
    """

    def __init__(self, length: Exact, smoothness: Exact = "5/2") -> None:
        super().__init__(length)
        self.smoothness = to_fraction(smoothness, "smoothness")
        if self.smoothness not in _MATERN:
            raise InputError(f"smoothness must be 3/2, 5/2 or 7/2, not {self.smoothness}")

    def _profile(self, squares: Floats, *, derivative: bool) -> Floats:
        r = np.sqrt(float(2 * self.smoothness) * squares)
        leading, *rest = _MATERN[self.smoothness][derivative]
        polynomial: Floats | float = leading
        for coefficient in rest:
            polynomial = polynomial * r + coefficient
        return np.exp(-r) * (-polynomial if derivative else polynomial)

    def __str__(self) -> str:
        return f"Matérn {self.smoothness} kernel ({self._scale_text()})"
