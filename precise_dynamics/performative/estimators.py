"""The classes of function in which OPGD can look for the response."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import to_count
from precise_dynamics.base.text import abbreviate
from precise_dynamics.performative.estimates import (
    MAX_CENTRES,
    NEGLIGIBLE,
    AffineEstimate,
    Enough,
    Estimate,
    ExactEstimate,
    FourierEstimate,
    LinearEstimate,
    NystromEstimate,
)
from precise_dynamics.performative.kernels import Periodic, StationaryKernel
from precise_dynamics.performative.sets import JointSet

TOLERANCE = 3e-4
"""The share of K(u, u), on average over u, that an approximation of no given size may leave out."""

MAX_FOURIER_FEATURES = 16_384
MAX_FOURIER_DIMENSION = 14
# So few features cost next to nothing, so up to here they are added beyond the tolerance.
_CHEAP_FEATURES = 128


class Estimator(ABC):
    @abstractmethod
    def prepare(self, actions: JointSet) -> Estimate:
        """Do the work that all players and runs share."""


@dataclass(frozen=True)
class Linear(Estimator):
    """The estimator f(x) = A·x of Zhu et al.'s Theorem 1, as in `OPGD(Linear())`.

    It cannot learn a constant term: `Affine` can.
    """

    def prepare(self, actions: JointSet) -> Estimate:
        return LinearEstimate(actions)


@dataclass(frozen=True)
class Affine(Estimator):
    """The estimator f(x) = A·x + b of a response, as in `OPGD(Affine())`.

    It works in standardised coordinates, so the step ν = 2/(t + t0) suits it in any units.
    """

    def prepare(self, actions: JointSet) -> Estimate:
        return AffineEstimate(actions)


@dataclass(frozen=True)
class _KernelEstimator(Estimator):
    kernel: StationaryKernel

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, StationaryKernel):
            raise InputError(
                f"{abbreviate(repr(self.kernel))} is no kernel or estimator; "
                "use Linear(), Affine(), Gaussian(length), Matern(length) or Periodic(period)"
            )


@dataclass(frozen=True)
class Expansion(_KernelEstimator):
    """The exact kernel estimate, as in `OPGD(Expansion(Gaussian(0.3)))`.

    Round t costs time and memory in proportion to t.
    """

    def prepare(self, actions: JointSet) -> Estimate:
        return ExactEstimate(self.kernel, actions.size)


@dataclass(frozen=True)
class Fourier(_KernelEstimator):
    """A periodic kernel cut to its largest Fourier terms: at least `features` of them, if given.

    For example: `OPGD(Fourier(Periodic(1), features=100))`.
    """

    features: int | None = None

    def prepare(self, actions: JointSet) -> FourierEstimate:
        if not isinstance(self.kernel, Periodic):
            raise InputError(f"Fourier features need a periodic kernel, not a {self.kernel}")
        if actions.size > MAX_FOURIER_DIMENSION:
            raise InputError(
                f"Fourier features take up to {MAX_FOURIER_DIMENSION} coordinates, "
                f"not {actions.size}; use Nystrom or Expansion"
            )
        enough = _enough(self.features, "features", MAX_FOURIER_FEATURES)
        return FourierEstimate(self.kernel, actions, enough)


@dataclass(frozen=True)
class Nystrom(_KernelEstimator):
    """Any kernel, projected on its values at some centres: at most `centres`, if given.

    For example: `OPGD(Nystrom(Gaussian(0.3), centres=100))`.
    """

    centres: int | None = None

    def prepare(self, actions: JointSet) -> NystromEstimate:
        return NystromEstimate(self.kernel, actions, _enough(self.centres, "centres", MAX_CENTRES))


@dataclass(frozen=True)
class Automatic(_KernelEstimator):
    """What a bare kernel means: features if they reach `TOLERANCE`, else the exact expansion."""

    def prepare(self, actions: JointSet) -> Estimate:
        waves = isinstance(self.kernel, Periodic) and actions.size <= MAX_FOURIER_DIMENSION
        features = (Fourier(self.kernel) if waves else Nystrom(self.kernel)).prepare(actions)
        is_close = features.omitted <= TOLERANCE
        return features if is_close else ExactEstimate(self.kernel, actions.size)


def _enough(given: int | None, name: str, most: int) -> Enough:
    if given is not None:
        wanted = to_count(given, name, most)
        return lambda count, omitted: count >= wanted
    return lambda count, omitted: (
        count >= most or omitted <= (TOLERANCE if count >= _CHEAP_FEATURES else NEGLIGIBLE)
    )
