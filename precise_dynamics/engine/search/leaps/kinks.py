"""Tells on which side of each of a step's kinks a state lies."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from flint import arb

from precise_dynamics.engine.checker import Checker
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.system import System
from precise_dynamics.engine.programs.values import node


@lru_cache(maxsize=4)
def sides_program(system: System) -> Program:
    """Its first group has a sign for each kink, and each other one marks a vector's least entry."""
    tests, leaders = [], []
    for value in Program(system.state, [system.step]).nodes:
        if value.op in ("maximum", "minimum"):
            tests.append(value.args[0] - value.args[1])
        elif value.op == "clip":
            tests += [value.args[0], 1 - value.args[0]]
        elif value.op == "where":
            tests.append(value.args[0])
        elif value.op == "least":
            leaders.append([node("leaders", value.args, value.args[0].size)])
    return Program(system.state, [tests, *leaders])


def crossing_test(
    checker: Checker, program: Program, start: Sequence[arb]
) -> Callable[[Sequence[arb]], bool]:
    """Return a test of whether a state has surely crossed a kink since the start.

    The step may be smooth there all the same, as a softmax shifted by its least score is. But a
    model of the kink is not, so a leap has to stop.
    """
    if not program.nodes:
        return lambda _: False
    run = checker.balls.compile(program)
    tests, *leaders = run(start)

    def has_crossed(state: Sequence[arb]) -> bool:
        now, *leading = run(state)
        return any(a * b < 0 for a, b in zip(tests, now, strict=True)) or any(
            all((a * b).is_zero() for a, b in zip(before, after, strict=True))
            for before, after in zip(leaders, leading, strict=True)
        )

    return has_crossed
