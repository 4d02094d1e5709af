import math

import mpmath
import numpy as np
import pytest

from precise_dynamics.engine.arithmetics.float64.kernel import SPARE_ROWS, Kernel
from precise_dynamics.engine.guesses.floats import Float64
from precise_dynamics.engine.programs.operations import ELEMENTARY
from precise_dynamics.engine.programs.program import Program, width
from precise_dynamics.engine.programs.values import entrywise, variable
from precise_dynamics.tracing import exp


def row(function, entries):
    vector = variable(len(entries))
    outputs = function(vector)
    rows = np.empty((1 + SPARE_ROWS, width(outputs)))
    kernel = Kernel(Program([vector], [[vector], outputs, []]), Float64())
    return rows[0] if kernel.play(entries, 1, rows, strict=False).is_finite else None


def test_exp_is_within_an_ulp():
    rng = np.random.default_rng(0)
    ends = [0, -1e300, -746, -745.1, -744, -708.4, 709.78, 1e-300]
    points = [*ends, *rng.uniform(-750, 709, 3000), *rng.uniform(-2, 2, 3000)]
    with mpmath.workprec(100):
        for point, found in zip(points, row(lambda v: [exp(v)], points), strict=True):
            assert abs(mpmath.exp(max(point, -800)) - found) / math.ulp(found) < 1


@pytest.mark.parametrize("point", [709.79, 1e300, math.nan])
def test_exp_does_not_hide_a_fault(point):
    assert row(lambda v: [exp(v)], [0, 0, point]) is None


def test_elementary_functions_on_vectors_and_numbers():
    def functions(v):
        return [entrywise(name, operand) for name in ELEMENTARY for operand in (v, v[1])]

    points = [0.1, 0.5, 0.9]
    expected = [getattr(math, name)(p) for name in ELEMENTARY for p in (*points, points[1])]
    np.testing.assert_allclose(row(functions, points), expected, rtol=1e-15)


@pytest.mark.parametrize(("strict", "rounds"), [(False, 3), (True, 4)])
def test_a_watch_at_a_tie(strict, rounds):
    t = variable()
    kernel = Kernel(Program([t], [[t + 1], [t], [t - 3]]), Float64())
    assert kernel.play([0.0], 10, None, strict=strict) == (rounds, [rounds], True)
