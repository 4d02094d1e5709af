"""A run whose inputs depend on parameters, as a System whose state holds those parameters."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

from precise_dynamics.checker import Checker
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.programs.derivatives import Differential
from precise_dynamics.programs.primitives import Equation
from precise_dynamics.programs.program import ordered, substitute
from precise_dynamics.programs.system import CLOCK, System, Tally
from precise_dynamics.programs.values import LinearMap, Value, constant, variable


class Model:
    """The parameters become variables that never change. The System's own start is a placeholder:
    `first` computes round 1 from the parameters."""

    def __init__(self, dynamics: Dynamics, parameters: Sequence[Value]) -> None:
        system, unknowns = dynamics.system, [variable() for _ in parameters]

        def opened(values: Sequence[Value]) -> list[Value]:
            return substitute(values, dict(zip(parameters, unknowns, strict=True)))

        tallies = [replace(tally, term=opened([tally.term])[0]) for tally in system.tallies]
        # As part of the state, a sum keeps its slopes in the parameters.
        sums = [tally for tally in tallies if _needs_no_clock(tally)]
        others = [tally for tally in tallies if tally not in sums]
        state = (*unknowns, *system.state, *(tally.variable for tally in sums))
        step = (*unknowns, *opened(system.step), *(tally.updated for tally in sums))
        self.system = System(state, _zeros(state), step, tuple(others))
        at_zero = _zeros([tally.variable for tally in (*sums, *others)])
        self.first = Differential(unknowns, [*unknowns, *opened(system.start), *at_zero])
        self._shown = opened(dynamics.shown)
        self._checkers: dict[int, Checker] = {}

    @cached_property
    def round(self) -> Differential:
        """From a round's numbers and the clock to the next round's, and then to what it shows."""
        (following,) = self.system.round_program().groups
        return Differential(self.system.inputs, [*following, *self._shown])

    def checker(self, bits: int) -> Checker:
        if bits not in self._checkers:
            self._checkers[bits] = Checker(self.system, bits)
        return self._checkers[bits]


def fingerprint(dynamics: Dynamics, parameters: Sequence[Value]) -> tuple[Hashable, bool]:
    """Return a key that only the same traced run shares, and whether it uses a parameter."""
    system = dynamics.system
    terms = [tally.updated for tally in system.tallies]
    groups = [system.inputs, system.start, system.step, terms, dynamics.shown]
    values = ordered([value for group in groups for value in group], lambda value: value.args)
    names = dynamics.setup.game.shape, dynamics.measure_names
    return (names, _written([parameters, *groups])), any(v.op == "stand_in" for v in values)


def _written(groups: Sequence[Sequence[Value]]) -> Hashable:
    """Write out every operation in full, with each operand's place in the list for its name."""
    values = ordered([value for group in groups for value in group], lambda value: value.args)
    places = {value: place for place, value in enumerate(values)}
    return (
        tuple((v.op, v.size, _data(v), *map(places.get, v.args)) for v in values),
        tuple(tuple(map(places.get, group)) for group in groups),
    )


def _data(value: Value) -> Hashable:
    if isinstance(data := value.data, Equation):
        return _written([data.program.inputs, *data.program.groups]), data.low, data.high
    if isinstance(data, LinearMap):
        return data.rows
    return None if value.op == "stand_in" else data


def _needs_no_clock(tally: Tally) -> bool:
    return CLOCK not in set(ordered([tally.updated], lambda value: value.args))


def _zeros(values: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(constant(0, value.size) for value in values)
