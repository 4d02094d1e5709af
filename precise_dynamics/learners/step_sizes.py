"""Step sizes. Each keeps one number in the rule's state, its `memory`, which starts at 0."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import Immutable
from precise_dynamics.base.numbers.exact import Exact, fraction_text, to_positive
from precise_dynamics.base.numbers.parametric import Parametric
from precise_dynamics.base.text import abbreviate
from precise_dynamics.engine.programs.domains import call_for_all_rounds
from precise_dynamics.engine.programs.program import parameters_in
from precise_dynamics.engine.programs.values import Operand, Value, entrywise, lift, sqrt

DEFAULT_ETA = "1/10"
_MAX_POWER = 100
_FORMULA_MARK = re.compile(r"[(^*π]|\b(pi|e|E)\b")


@dataclass(frozen=True)
class Eta:
    """A positive constant: a rational, or a formula such as 1/sqrt(1000)."""

    formula: str | None
    """None if it is rational."""
    roughly: Fraction
    """The number itself if it is rational, and else near it. It only guides effort."""

    @classmethod
    def of(cls, number: Exact) -> "Eta":
        is_formula = getattr(number, "is_Rational", True) is False and not number.is_Float
        if is_formula or (isinstance(number, str) and _FORMULA_MARK.search(number)):
            from precise_dynamics.regularizers.traced_formula import positive_constant

            text, number = positive_constant(number, "eta")
            if text is not None:
                return cls(text, number)
        return cls(None, to_positive(number, "eta"))

    @property
    def text(self) -> str:
        return self.formula or fraction_text(self.roughly)

    @property
    def value(self) -> Value:
        if self.formula is None:
            return lift(self.roughly)
        from precise_dynamics.regularizers.traced_formula import trace_text

        return trace_text(self.text, {}, "eta")[0]


@dataclass(frozen=True)
class Constant:
    eta: Eta

    def size(self, memory: Value) -> Value:
        return self.eta.value

    def remember(self, memory: Value, losses: Value) -> Value:
        return memory

    def __repr__(self) -> str:
        return repr(self.eta.text)


@dataclass(frozen=True, init=False)
class Adaptive:
    """The step size η_t = 1/√(ε + Σ_{k<t} ‖ℓᵏ‖²), to pass as a rule's `eta`.

    These are the adaptive steps of Cai et al. (arXiv 2406.10631). The norm is the Euclidean one, of
    the player's own losses.

    >>> from precise_dynamics import OMWU
    >>> OMWU(eta=Adaptive(0.1)).step_size
    Adaptive('1/10')
    """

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
    """The step size η_t = η/t^power, to pass as a rule's `eta`.

    >>> from precise_dynamics import OMWU
    >>> OMWU(eta=Decaying(0.1, "1/4")).step_size
    Decaying('1/10', '1/4')
    """

    eta: Eta
    power: Fraction

    def __init__(self, eta: Exact, power: Exact = "1/2") -> None:
        object.__setattr__(self, "eta", Eta.of(eta))
        object.__setattr__(self, "power", to_positive(power, "the decay's power"))
        if self.power > _MAX_POWER:
            shown = abbreviate(fraction_text(self.power))
            raise InputError(f"the decay's power must be at most {_MAX_POWER}, not {shown}")

    def size(self, memory: Value) -> Value:
        return self.eta.value / (memory + 1) ** self.power

    def __repr__(self) -> str:
        return f"Decaying({self.eta.text!r}, {fraction_text(self.power)!r})"


@dataclass(frozen=True)
class StepFunction(_Counting):
    """η_t = function(t), where t is a traced number, as in `lambda t: 1 / log(t + 1)`."""

    function: Callable[[Value], Operand]

    def size(self, memory: Value) -> Value:
        t = memory + 1
        return entrywise("step_size", call_for_all_rounds(self.function, t, [t]), t)


StepSize = Constant | Adaptive | Decaying | StepFunction


def to_step_size(eta: Exact) -> StepSize:
    """Accept a number, a constant formula, a step size, or a function of the round."""
    if isinstance(eta, StepSize):
        return eta
    if isinstance(eta, Value):
        is_symbolic = any(each.data.is_symbolic for each in parameters_in([eta]))
        return Constant(Eta.of(Parametric.of(eta))) if is_symbolic else _always(eta)
    return StepFunction(eta) if callable(eta) else Constant(Eta.of(eta))


def _always(size: Value) -> StepFunction:
    return StepFunction(lambda t: size)


class SteppedRule(Immutable):
    """`eta` is a number, `Adaptive(ε)`, `Decaying(η, power)` or a function of the round."""

    algorithm: ClassVar[str]
    """Its name on the command line and in saved runs."""
    step_size: StepSize

    def __init__(self, eta: Exact = DEFAULT_ETA) -> None:
        self._initialise(step_size=to_step_size(eta))

    def _key(self) -> tuple[object, ...]:
        return self.algorithm, self.step_size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SteppedRule) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"{type(self).__name__}(eta={self.step_size!r})"


def nominal_eta(rule: object) -> Fraction | None:
    """Return about the first step size of a rule that states one, for judging effort."""
    step = getattr(rule, "step_size", None)
    return step.eta.roughly if isinstance(step, Constant | Decaying) else None
