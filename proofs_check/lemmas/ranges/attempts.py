"""One attempt to prove a lemma on one box, and all that its numbers report to it meanwhile."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NoReturn, TypeVar

from flint import arb

from precise_dynamics.base.budget import check_deadline
from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.numbers.balls import digits_to_bits, to_ball
from precise_dynamics.engine.checker.affine import AffineForm, image
from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.programs.derivatives import Differential
from precise_dynamics.engine.programs.values import variable
from precise_dynamics.tracing import Value
from proofs_check.lemmas.ranges.boxes import ParameterBox
from proofs_check.lemmas.trials import DIGITS, GUARD_BITS, Tie, Trial

Result = TypeVar("Result")


class Abandoned(BaseException):
    """Unwinds the lemma. To catch it is no use, as the attempt remembers that it has failed."""


class BoxAttempt:
    """The box's parameters are centre + radius·u, for u in the cube [−1, 1]ᵏ."""

    def __init__(self, box: ParameterBox) -> None:
        self.box = box
        # The digits double each time that the box gets too narrow for them.
        self.digits = DIGITS[0] << (box.detail_bits // GUARD_BITS).bit_length()
        self.balls = _balls(digits_to_bits(self.digits) + GUARD_BITS)
        self.trial = Trial(self.digits)
        """The present call of the lemma."""
        self.obstacle: str | None = None
        """What the lemma does that fails the attempt, whatever it goes on to return."""
        self.is_hopeless = False
        """Whether smaller boxes would meet the same obstacle."""
        self.influences = [0.0] * len(box.sides)
        """How much each parameter has to do with the ties. It proves nothing."""

    def parameter(self, index: int) -> AffineForm:
        with self.balls.active():
            low, high = map(to_ball, self.box.sides[index])
            return AffineForm.between(low, high, index, len(self.box.sides))

    def constant(self, ball: Callable[[], arb]) -> AffineForm:
        with self.balls.active():
            return AffineForm.within(ball(), len(self.box.sides))

    def apply(self, traced: Callable[..., Value], numbers: Sequence[AffineForm]) -> AffineForm:
        return image(self.balls, _traced(traced, len(numbers)), numbers)[0]

    def guarded(self, compute: Callable[[], Result]) -> Result:
        """An error here may be the box's fault alone, so the lemma must not get to handle it."""
        if self.obstacle:
            raise Abandoned
        try:
            check_deadline()
            return compute()
        except Undecided:
            self.abandon("meets a number that is undefined, or whose enclosure grows too wide")
        except Exception as error:
            self.abandon(f"raises {error!r}")
        except BaseException:
            self.obstacle = self.obstacle or "is interrupted"
            raise

    def answer(
        self, relation: Callable[[int, int], bool], signs: set[int], number: AffineForm
    ) -> bool:
        """Compare a number, which has one of these signs, with 0. If the box holds both answers,
        the trial picks one, and another trial gets the other."""
        self.guarded(lambda: None)
        if len(answers := {relation(sign, 0) for sign in signs}) == 1:
            return self.trial.note(answers.pop(), number.ball)
        if (radius := number.ball.rad()) > 0:
            for index, slope in enumerate(number.slopes):
                self.influences[index] += float(slope.abs_upper() / radius)
        middle = number.centre.mid()
        likely = relation((middle > 0) - (middle < 0), 0)
        return self.trial.note(likely, number.ball, Tie())

    def abandon(self, obstacle: str) -> NoReturn:
        self.obstacle = self.obstacle or obstacle
        raise Abandoned

    def give_up(self, obstacle: str) -> Literal[False]:
        """Fail for a reason that smaller boxes would share."""
        self.obstacle, self.is_hopeless = obstacle, True
        return False

    def refuse(self, use: str) -> NoReturn:
        """Give up on something that only makes sense for one number, and not for a range."""
        self.is_hopeless |= not (self.obstacle or self.trial.ties)
        self.abandon(use)


def is_arithmetic(function: Callable[..., Value], arity: int) -> bool:
    """Say whether a function of traced values only adds, subtracts, multiplies or divides."""
    operations = {value.op for value in _traced(function, arity).values.nodes}
    return operations <= {"input", "add", "sub", "mul", "truediv", "neg"}


_balls = lru_cache(maxsize=8)(RealBalls)


@lru_cache(maxsize=256)
def _traced(function: Callable[..., Value], arity: int) -> Differential:
    inputs = [variable() for _ in range(arity)]
    return Differential(inputs, [function(*inputs)])
