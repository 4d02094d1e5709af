"""Follow the regularized leader, and mirror descent, with and without optimism.

The state holds scores, never probabilities: a weight of e^−5000 must be able to come back.
"""

from typing import Any, ClassVar

from precise_dynamics.immutable import Immutable
from precise_dynamics.learners.rule import State
from precise_dynamics.learners.step_sizes import StepSize, to_step_size
from precise_dynamics.numbers.exact import Exact
from precise_dynamics.programs.values import Value, differences
from precise_dynamics.regularizers import Entropy, Euclidean, Regularizer, to_regularizer

DEFAULT_ETA = "1/10"


class RegularizedRule(Immutable):
    """`eta` is a number, `Adaptive(ε)`, `Decaying(η, power)` or a function of the round."""

    is_optimistic: ClassVar[bool]
    algorithm: ClassVar[str]
    regularizer: Regularizer
    step_size: StepSize

    def __init__(self, regularizer: Regularizer | Any, eta: Exact = DEFAULT_ETA) -> None:
        self._initialise(regularizer=to_regularizer(regularizer), step_size=to_step_size(eta))

    @property
    def name(self) -> str:
        """OMWU, or OFTRL(log)."""
        for short in (OMWU, MWU, OGDA, GDA):
            if short()._key()[:2] == self._key()[:2]:
                return short.__name__
        return f"{self.algorithm.upper()}({self.regularizer.name})"

    def _key(self) -> tuple[object, ...]:
        return self.algorithm, self.regularizer, self.step_size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RegularizedRule) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"{self.algorithm.upper()}({self.regularizer!r}, eta={self.step_size!r})"


class FTRL(RegularizedRule):
    """Plays argmin ⟨x, Lᵗ⁻¹⟩ + R(x)/η_t, where Lᵗ sums the first t loss vectors.

    From a start x¹ that is not uniform, R(x) becomes the Bregman divergence D(x, x¹).
    """

    algorithm, is_optimistic = "ftrl", False

    def start(self, strategy: Value) -> State:
        return self.regularizer.scores_of(strategy), 0, 0, 0

    def play(self, state: State) -> Value:
        opening, total, prediction, memory = state
        return self.regularizer.choose(opening + (total + prediction) * self.step_size.size(memory))

    def update(self, state: State, strategy: Value, losses: Value) -> State:
        opening, total, prediction, memory = state
        latest = differences(losses)
        prediction = latest if self.is_optimistic else prediction
        return opening, total + latest, prediction, self.step_size.remember(memory, losses)


class OFTRL(FTRL):
    """FTRL that counts the latest losses twice."""

    algorithm, is_optimistic = "oftrl", True


class OMD(RegularizedRule):
    """Plays x̂ᵗ = argmin η_t⟨x, ℓᵗ⁻¹⟩ + D(x, x̂ᵗ⁻¹)."""

    algorithm, is_optimistic = "omd", False

    def start(self, strategy: Value) -> State:
        return self.regularizer.scores_of(strategy), 0, 0

    def play(self, state: State) -> Value:
        anchor, prediction, _ = state
        return self.regularizer.choose(anchor + prediction)

    def update(self, state: State, strategy: Value, losses: Value) -> State:
        anchor, prediction, memory = state
        memory = self.step_size.remember(memory, losses)
        move = differences(losses) * self.step_size.size(memory)
        prediction = move if self.is_optimistic else prediction
        return self.regularizer.settle(anchor + move), prediction, memory


class OOMD(OMD):
    """OMD that plays one more step from x̂ᵗ along the latest losses."""

    algorithm, is_optimistic = "oomd", True


class OMWU(OFTRL):
    """Optimistic multiplicative weights: OFTRL with entropy."""

    def __init__(self, eta: Exact = DEFAULT_ETA) -> None:
        super().__init__(Entropy(), eta)


class MWU(FTRL):
    """Multiplicative weights: FTRL with entropy."""

    def __init__(self, eta: Exact = DEFAULT_ETA) -> None:
        super().__init__(Entropy(), eta)


class OGDA(OOMD):
    """Optimistic gradient descent-ascent: OOMD with the Euclidean regularizer."""

    def __init__(self, eta: Exact = DEFAULT_ETA) -> None:
        super().__init__(Euclidean(), eta)


class GDA(OMD):
    """Gradient descent-ascent: OMD with the Euclidean regularizer."""

    def __init__(self, eta: Exact = DEFAULT_ETA) -> None:
        super().__init__(Euclidean(), eta)
