"""An analytic stand-in for the round's map, which equals it while no weight changes its role."""

from collections.abc import Sequence
from functools import cached_property

from flint import arb

from precise_dynamics.engine.dynamics import Dynamics
from precise_dynamics.programs.derivatives import jacobian
from precise_dynamics.programs.program import Program, substitute
from precise_dynamics.programs.values import Value, constant, variable

Roles = tuple[int | None, ...]
"""For each weight, the end (0 or 1) at which it is pinned, or None if it moves freely."""


def weights_of(step: Program) -> list[Value]:
    """List the values in [0, 1] that can reach an end, or come exponentially near it."""
    return [v for v in step.nodes if v.op == "clip" or (v.op == "with_derivative" and v.data)]


def roles_at(weights: Sequence[arb], tolerance: arb) -> Roles:
    return tuple(
        next((end for end in (0, 1) if abs(weight - end) <= tolerance), None) for weight in weights
    )


class Regime:
    """The true map is g(state, θ), where θ holds the pinned weights and free clips are idle.

    `step` is g with θ at its ends. `slopes` is the Jacobian of g in the state and then in θ.
    `checks` returns the true θ, and the operands of the free clips.
    """

    def __init__(self, dynamics: Dynamics, weights: Sequence[Value], roles: Roles) -> None:
        pinned = {w: end for w, end in zip(weights, roles, strict=True) if end is not None}
        idle = [w for w in weights if w.op == "clip" and w not in pinned]
        state, following = dynamics.driving, dynamics.next_driving
        self.ends = list(pinned.values())
        at_ends = {weight: constant(end) for weight, end in pinned.items()}
        self.step = Program(state, [substitute(following, at_ends, idle)])
        self.checks = Program(state, [pinned, [clip.args[0] for clip in idle]])
        self._following, self._idle = following, idle

    @cached_property
    def slopes(self) -> Program:
        theta = {weight: variable() for weight in self.checks.groups[0]}
        inputs = (*self.step.inputs, *theta.values())
        return Program(inputs, [jacobian(inputs, substitute(self._following, theta, self._idle))])

    @cached_property
    def sensitivity(self) -> Program:
        """The size of these slopes in the state bounds how fast each true θ can move."""
        sources = [w.args[0] if w.op == "clip" else w for w in self.checks.groups[0]]
        return Program(self.step.inputs, [jacobian(self.step.inputs, sources)])
