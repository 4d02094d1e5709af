"""Step sizes. Each remembers one number, which starts at 0."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from precise_dynamics.errors import InputError
from precise_dynamics.numbers.exact import Exact, fraction_text, to_positive
from precise_dynamics.programs.values import Operand, Value, lift, sqrt
from precise_dynamics.text import abbreviate

_MAX_POWER = 100


@dataclass(frozen=True)
class Constant:
    eta: Fraction

    def size(self, memory: Value) -> Value:
        return lift(self.eta)

    def remember(self, memory: Value, losses: Value) -> Value:
        return memory

    def __repr__(self) -> str:
        return repr(fraction_text(self.eta))


@dataclass(frozen=True, init=False)
class Adaptive:
    """η_t = 1/√(ε + Σ_{k<t} ‖ℓᵏ‖²), with the Euclidean norm of the player's own losses."""

    epsilon: Fraction

    def __init__(self, epsilon: Exact) -> None:
        object.__setattr__(self, "epsilon", to_positive(epsilon, "the adaptive epsilon"))

    def size(self, memory: Value) -> Value:
        return 1 / sqrt(memory + self.epsilon)

    def remember(self, memory: Value, losses: Value) -> Value:
        if len(losses) == 2:
            return memory + (losses[0] ** 2 + losses[1] ** 2)
        return memory + losses @ losses

    def __repr__(self) -> str:
        return f"Adaptive({fraction_text(self.epsilon)!r})"


class _Counting:
    def remember(self, memory: Value, losses: Value) -> Value:
        return memory + 1


@dataclass(frozen=True, init=False)
class Decaying(_Counting):
    """η_t = η/t^power."""

    eta: Fraction
    power: Fraction

    def __init__(self, eta: Exact, power: Exact = "1/2") -> None:
        object.__setattr__(self, "eta", to_positive(eta, "eta"))
        object.__setattr__(self, "power", to_positive(power, "the decay's power"))
        if self.power > _MAX_POWER:
            shown = abbreviate(fraction_text(self.power))
            raise InputError(f"the decay's power must be at most {_MAX_POWER}, not {shown}")

    def size(self, memory: Value) -> Value:
        return self.eta / (memory + 1) ** self.power

    def __repr__(self) -> str:
        return f"Decaying({fraction_text(self.eta)!r}, {fraction_text(self.power)!r})"


@dataclass(frozen=True)
class Schedule(_Counting):
    """η_t = function(t), where t is a traced number, as in `lambda t: 1 / log(t + 1)`."""

    function: Callable[[Value], Operand]

    def size(self, memory: Value) -> Value:
        return lift(self.function(memory + 1))


StepSize = Constant | Adaptive | Decaying | Schedule


def to_step_size(eta: Exact) -> StepSize:
    """Accept a number, a step size, or a function of the round."""
    if isinstance(eta, StepSize):
        return eta
    return Schedule(eta) if callable(eta) else Constant(to_positive(eta, "eta"))
