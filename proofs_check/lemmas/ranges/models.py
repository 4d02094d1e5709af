"""A run whose inputs depend on parameters, as a System whose state holds those parameters."""

from collections.abc import Hashable, Sequence

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.checker.enclosure import Checker
from precise_dynamics.engine.programs.derivatives import Differential
from precise_dynamics.engine.programs.primitives import Equation
from precise_dynamics.engine.programs.program import ordered, parameters_in, substitute
from precise_dynamics.engine.programs.system import System, Tally
from precise_dynamics.engine.programs.values import LinearMap, variable
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.rounds import Slot
from precise_dynamics.tracing import Value, constant, minimum


class Model:
    """The parameters become variables that never change. The System's own start is a placeholder:
    `first` computes round 1 from the parameters."""

    def __init__(self, dynamics: Dynamics, parameters: Sequence[Value]) -> None:
        system, unknowns = dynamics.system, [variable() for _ in parameters]

        def opened(values: Sequence[Value]) -> list[Value]:
            return substitute(values, dict(zip(parameters, unknowns, strict=True)))

        slots = [Slot(unknown, unknown, unknown) for unknown in unknowns]
        slots += map(Slot, system.state, system.start, system.step)
        slots += [_as_slot(tally, system) for tally in system.tallies]
        state, start, step = zip(*slots, strict=True)
        zeros = tuple(constant(0, value.size) for value in state)
        self.system = System(state, zeros, tuple(opened(step)))
        self.first = Differential(unknowns, opened(start))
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
    is_ranged = bool(parameters_in(value for group in groups for value in group))
    names = dynamics.setup.game.shape, dynamics.measure_names
    return (names, _written([parameters, *groups])), is_ranged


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
    return None if value.op == "parameter" else data


def _as_slot(tally: Tally, system: System) -> Slot:
    """As part of the state, a tally keeps its slopes. A least then starts at its first term."""
    if tally.since != 1:
        raise InputError("a measure over a range must begin in round 1")
    if tally.kind == "sum":
        return Slot(tally.variable, constant(0, tally.term.size), tally.updated)
    (first,) = substitute([tally.term], dict(zip(system.state, system.start, strict=True)))
    return Slot(tally.variable, first, minimum(tally.variable, tally.term))
