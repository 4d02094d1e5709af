"""The invariant of every proof, that the true numbers of a round lie in an `Enclosure`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from flint import arb, fmpq

from precise_dynamics.base.errors import Undecided
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.checker.balls import RealBalls, require_finite
from precise_dynamics.engine.checker.ellipsoid import ErrorEllipsoid
from precise_dynamics.engine.checker.forms import Relations, coefficients, relations_of
from precise_dynamics.engine.checker.hints import (
    MAX_BLOCK,
    Exact,
    Hint,
    Leap,
    Lohner,
    Plain,
    Tied,
    Tracked,
)
from precise_dynamics.engine.checker.leaps.flight import Flight
from precise_dynamics.engine.checker.leaps.tube import Leaper
from precise_dynamics.engine.checker.parallelepiped import Parallelepiped
from precise_dynamics.engine.checker.proved import Proved, Trail
from precise_dynamics.engine.checker.rationals import Rationals
from precise_dynamics.engine.checker.tangents import Tangents, linear_jacobian
from precise_dynamics.engine.checker.ties import MAX_RELATED, Ties, balls_of, related
from precise_dynamics.engine.programs import stepping
from precise_dynamics.engine.programs.arithmetic import Arithmetic, Number
from precise_dynamics.engine.programs.system import System
from precise_dynamics.engine.programs.values import Value, Watch

MAX_TRACKED = 1200
"""The most numbers in a state whose Jacobian is computed."""
MAX_SHEARED = 64
MAX_HEIGHT = 64
"""Rationals are declined once they have this many times the bits of the balls."""


class Checker:
    """One System at one precision, with the compiled programs that its enclosures share."""

    def __init__(self, system: System, bits: int) -> None:
        if bits < 2:
            raise Undecided("a precision must have at least 2 bits")
        self.system, self.bits = system, bits
        self.balls, self.rationals = RealBalls(bits), Rationals()
        self._rough_balls = self.balls

    def start(self) -> "Enclosure":
        """Enclose round 1, exactly if it is rational."""
        is_rational = self.system.first_numbers.is_rational
        numbers = stepping.first_numbers(self.rationals if is_rational else self.balls, self.system)
        return Enclosure(self, 1, numbers, Trail(self.bits))

    def assume(self, t: int, numbers: Sequence[Number]) -> "Enclosure":
        """Take a stored enclosure for granted. Whatever follows from it has no trail."""
        return Enclosure(self, t, numbers, None)

    def rough_balls(self, bits: int) -> RealBalls:
        bits = max(2, min(bits, self.bits))
        if bits not in (self.bits, self._rough_balls.bits):
            self._rough_balls = RealBalls(bits)
        return self.balls if bits == self.bits else self._rough_balls

    @cached_property
    def tangents(self) -> Tangents:
        return Tangents(self.system)

    @cached_property
    def leaper(self) -> Leaper:
        return Leaper(self.system, self.balls)

    @cached_property
    def ties(self) -> Ties:
        return Ties(self.balls, self.system.dimension)


@dataclass(frozen=True, eq=False)
class Stretch:
    """No round from `first` up to the one before `end` meets the watch. `end` may."""

    first: int
    end: "Enclosure"
    watch: Watch | None
    is_met: bool
    samples: list[float]
    """For plots, and not proved."""


@dataclass(frozen=True, eq=False)
class Enclosure:
    """The true numbers of round t lie in `numbers`, which are all balls or all rationals.

    If there is an `error`, the true state lies in that too, and so does its centre in `numbers`.
    If there are `relations`, the true state obeys them.
    """

    checker: Checker
    t: int
    numbers: Sequence[Number]
    trail: Trail | None
    error: ErrorEllipsoid | Parallelepiped | None = None
    relations: Relations | None = None
    flight: Flight | None = None
    """The leap that this round lies in, or ends."""

    @property
    def is_exact(self) -> bool:
        return all(isinstance(number, fmpq) for number in self.numbers)

    @cached_property
    def balls(self) -> list[arb]:
        with self.checker.balls.active():
            return list(map(arb, self.numbers)) if self.is_exact else list(self.numbers)

    def evaluate(self, values: Sequence[Value]) -> Proved:
        """Enclose the entries of these values in round t."""
        arithmetic, numbers = self._best_for(values)
        found = stepping.evaluate(arithmetic, self.checker.system, self.t, numbers, values)
        return Proved(balls_of(found) if self.relations else found, self.t, self.trail)

    def meets(self, watch: Watch) -> bool:
        (quantity,) = self.evaluate([watch.quantity])
        arithmetic = self.checker.rationals if isinstance(quantity, fmpq) else self.checker.balls
        with arithmetic.active():
            return stepping.is_met(arithmetic, watch, quantity)

    def evaluate_onwards(
        self, values: Sequence[Value], rounds: int
    ) -> tuple[list[Proved], "Enclosure"]:
        """Enclose the values in so many rounds from this one, in plain balls. Say where it ends."""
        checker, trail = self.checker, self.trail and self.trail.then(Plain(rounds))
        played = stepping.play(
            checker.balls, checker.system, self.t, self.balls, rounds, extras=values
        )
        rows = [Proved(row, t, trail) for t, row in enumerate(played.rows_of_extras(), self.t)]
        return rows, Enclosure(checker, self.t + rounds, played.numbers, trail)

    def advance(
        self, hint: Hint, watch: Watch | None = None, sampled: Sequence[Value] = ()
    ) -> Stretch:
        """Follow a hint, but halt at a round that meets the watch. Raise Undecided to decline."""
        if isinstance(hint, Leap):
            return self._leap(hint, watch)
        if not 0 < hint.rounds <= MAX_BLOCK:
            raise Undecided(f"a block must have 1 to {MAX_BLOCK} rounds")
        error: ErrorEllipsoid | Parallelepiped | None = None
        relations = None
        with self.checker.balls.active():
            match hint:
                case Exact():
                    played = self._exactly(hint, watch, sampled)
                case Plain():
                    played = self._plainly(hint, watch, sampled)
                case Tracked():
                    played, error = self._tracked(hint, watch, sampled)
                case Tied():
                    played, error, relations = self._tied(hint, watch, sampled)
                case Lohner():
                    played, error = self._sheared(hint, watch, sampled)
        end = self
        if played.rounds:
            trail = self.trail and self.trail.then(replace(hint, rounds=played.rounds))
            end = Enclosure(
                self.checker, self.t + played.rounds, played.numbers, trail, error, relations
            )
        return Stretch(self.t, end, watch, played.is_met, played.samples)

    def along(self, flight: Flight, t: int) -> "Enclosure":
        """Enclose any round of a leap, also an earlier one."""
        checker, trail, origin = self.checker, flight.trail, flight.tube.origin
        if flight.system is not checker.system:
            raise Undecided("the leap belongs to another system")
        if trail and t > origin:
            trail = trail.then(replace(flight.hint, rounds=t - origin))
        with checker.balls.active():
            numbers, error = flight.numbers(t), flight.landing if t == flight.tube.end else None
            state = error.balls() if error else []
        return Enclosure(checker, t, [*state, *numbers[len(state) :]], trail, error, None, flight)

    def launch(self, hint: Leap) -> Flight:
        """Prove a leap that starts in this round."""
        with self.checker.balls.active():
            start = self.error if isinstance(self.error, Parallelepiped) else None
            return Flight(self.checker.leaper, hint, self.t, self.balls, start, self.trail)

    def _leap(self, hint: Leap, watch: Watch | None) -> Stretch:
        flight = self.flight if self.flight and self.t < self.flight.tube.end else self.launch(hint)
        if not 0 < hint.rounds <= flight.tube.end - self.t:
            raise Undecided("the leap is shorter than that")
        end = self.t + hint.rounds
        with self.checker.balls.active():
            found = None if watch is None else flight.first(watch, self.t, end - 1)
        return Stretch(self.t, self.along(flight, found or end), watch, found is not None, [])

    def _exactly(
        self, hint: Exact, watch: Watch | None, sampled: Sequence[Value]
    ) -> stepping.Played:
        """Rationals may double in length in each round, so each round's are measured."""
        system, rationals = self.checker.system, self.checker.rationals
        if not (self.is_exact and system.round_program().is_rational):
            raise Undecided("the round is not rational")
        in_balls = None
        if not system.program(stepping.watched(watch)).is_rational:
            in_balls, watch = watch, None
        total = stepping.Played(self.numbers)
        while total.rounds < hint.rounds and not total.is_met:
            height = max(map(fmpq.height_bits, total.numbers), default=0)
            if total.rounds and height >= hint.bits:
                break
            if height > MAX_HEIGHT * self.checker.bits:
                raise Undecided("the rationals have grown too long")
            t = self.t + total.rounds
            if in_balls is not None and Enclosure(self.checker, t, total.numbers, None).meets(
                in_balls
            ):
                return replace(total, is_met=True)
            one = stepping.play(rationals, system, t, total.numbers, 1, watch, sampled)
            total.numbers, total.is_met = one.numbers, one.is_met
            total.rounds += one.rounds
            total.samples += one.samples
        return total

    def _plainly(
        self, hint: Plain, watch: Watch | None, sampled: Sequence[Value]
    ) -> stepping.Played:
        """Lemma (balls): each operation encloses its result at all points of its operands."""
        balls, system = self.checker.balls, self.checker.system
        played = stepping.play(balls, system, self.t, self.balls, hint.rounds, watch, sampled)
        require_finite(played.numbers)
        return played

    def _tracked(
        self, hint: Tracked, watch: Watch | None, sampled: Sequence[Value]
    ) -> tuple[stepping.Played, ErrorEllipsoid | None]:
        """Lemma (mean value): F(c + e) ∈ F(c) + Φe, if Φ holds F's slopes from c to c + e.

        F is the block of rounds and c the centre. Playing the whole box encloses the slopes, and
        also the watch and the tallies. Playing the centre encloses F(c).
        """
        checker, system, size = self.checker, self.checker.system, self.checker.system.dimension
        if not 0 < size <= MAX_TRACKED:
            raise Undecided(f"only a state of 1 to {MAX_TRACKED:,} numbers can be tracked")
        error = self._ellipsoid()
        rough = checker.rough_balls(hint.slope_bits if watch is None else checker.bits)
        slopes, tallies = checker.tangents.slopes, self.balls[size:]
        box = stepping.play(rough, system, self.t, self.balls, hint.rounds, watch, extras=slopes)
        if box.rounds == 0:
            return box, error
        require_finite(box.numbers)
        centre = stepping.play(
            checker.balls, system, self.t, [*error.centre, *tallies], box.rounds, sampled=sampled
        )
        jacobian = checker.tangents.of_block(box.extras, box.rounds, error.box)
        error = error.advance(jacobian, centre.numbers[:size])
        numbers = [*error.balls(), *box.numbers[size:]]
        return stepping.Played(numbers, box.rounds, box.is_met, centre.samples), error

    def _tied(
        self, hint: Tied, watch: Watch | None, sampled: Sequence[Value]
    ) -> tuple[stepping.Played, ErrorEllipsoid | None, Relations]:
        """Lemma (ties): a kink whose operand is 0 from c to c + e may take either side's slope.

        The centre c is moved to obey the relations, as the true state does, and so all between.
        """
        checker, system, size = self.checker, self.checker.system, self.checker.system.dimension
        if not 0 < size <= MAX_RELATED:
            raise Undecided(f"only a state of 1 to {MAX_RELATED} numbers can have relations")
        balls, relations = checker.balls, self.relations or relations_of(self.numbers[:size])
        play, slopes = partial(stepping.play, checker.ties, system, self.t), checker.tangents.slopes
        box = play(related(self.balls, relations), hint.rounds, watch, sampled, slopes)
        following = tuple(number.form for number in box.numbers[:size])
        box.numbers = balls_of(box.numbers)
        require_finite(box.numbers)
        if box.rounds == 0 or all(form.constant is not None for form in following):
            return box, None, following
        error = self._ellipsoid()
        centre = related([*error.centre, *self.balls[size:]], relations)
        moving = linear_jacobian([row[1:] for row in coefficients(relations)], error.box)
        error = error.advance(moving, balls_of(centre[:size]))
        try:  # Balls are quicker, and only a jump at a tie needs the forms.
            image = stepping.play(balls, system, self.t, balls_of(centre), box.rounds).numbers
        except Undecided:
            image = balls_of(play(centre, box.rounds).numbers)
        jacobian = checker.tangents.of_block(box.extras, box.rounds, error.box)
        error = error.advance(jacobian, image[:size])
        box.numbers = [*error.balls(), *box.numbers[size:]]
        return box, error, following

    def _sheared(
        self, hint: Lohner, watch: Watch | None, sampled: Sequence[Value]
    ) -> tuple[stepping.Played, Parallelepiped]:
        """The same lemma, with Φ applied to each side of a parallelepiped, in balls."""
        balls, system, size = self.checker.balls, self.checker.system, self.checker.system.dimension
        if not 0 < size <= MAX_SHEARED:
            raise Undecided(f"only a state of 1 to {MAX_SHEARED} numbers can be sheared")
        error, transport = self.error, self.checker.leaper.transport
        if not isinstance(error, Parallelepiped):
            error = Parallelepiped.around(self.balls[:size], [[arb(0)] * size])
        slopes = transport.slopes.groups[0]
        box = stepping.play(balls, system, self.t, self.balls, hint.rounds, watch, sampled, slopes)
        if box.rounds:
            require_finite(box.numbers)
            centre = stepping.play(
                balls, system, self.t, [*error.centre, *self.balls[size:]], box.rounds
            )
            sides, tangent = error.sides, balls.compile(transport.tangent)
            for row in box.rows_of_extras():
                sides = [tangent(row + side)[0] for side in sides]
            error = Parallelepiped.around(centre.numbers[:size], sides)
            box.numbers = [*error.balls(), *box.numbers[size:]]
        return box, error

    def _ellipsoid(self) -> ErrorEllipsoid:
        if isinstance(self.error, ErrorEllipsoid):
            return self.error
        return ErrorEllipsoid.around(self.balls[: self.checker.system.dimension], self.checker.bits)

    def _best_for(self, values: Sequence[Value]) -> tuple[Arithmetic, Sequence[Number]]:
        checker = self.checker
        if self.relations:
            with checker.balls.active():
                return checker.ties, related(self.balls, self.relations)
        if self.is_exact and checker.system.program(values).is_rational:
            return checker.rationals, self.numbers
        return checker.balls, self.balls
