import math
from functools import cache

import numpy as np
import pytest

from precise_dynamics.base.errors import InputError
from precise_dynamics.performative import example, simulate

# Mean errors at t = 100, 1000 and 10,000, and the slope, from an independent implementation.
REFERENCE = {
    ("linear", "opgd"): [(3.47e-2, 4e-4), (3.89e-3, 4e-5), (3.98e-4, 5e-6), (-0.987, 0.003)],
    ("kernel", "opgd"): [(0.1055, 0.003), (0.0466, 0.0014), (0.00879, 0.00037), (-0.744, 0.019)],
    ("kernel-offset", "opgd"): [
        (1.37e-3, 6e-5),
        (3.34e-4, 1.1e-5),
        (1.025e-4, 2.3e-6),
        (-0.521, 0.018),
    ],
    ("pricing", "opgd"): [(6.42e-3, 2.4e-4), (4.05e-4, 1.4e-5), (4.16e-5, 1.3e-6), (-1.005, 0.021)],
    ("pricing", "adaptive"): [(1.57e-2, 6e-4), (9.7e-4, 3e-5), (9.5e-5, 3e-6), (-1.02, 0.024)],
    ("pricing", "derivative-free"): [
        (0.271, 0.007),
        (0.133, 0.004),
        (0.047, 0.001),
        (-0.433, 0.015),
    ],
}
STABLE = np.array([19867623, 10341755, 6768231, 16029247, 15565401, 6144113]) / 24548080


@cache
def run(name, method):
    chosen = example(name)
    return simulate(chosen.game, chosen.methods[method], 10_000, seeds=128)


@pytest.mark.parametrize(("name", "method"), REFERENCE)
def test_errors_and_slope_match_the_reference_within_sampling_error(name, method):
    result = run(name, method)
    measured = [
        *map(result.error_at, (100, 1000, 10_000)),
        (result.slope, result.slope_standard_error),
    ]
    for (value, error), (expected, spread) in zip(measured, REFERENCE[name, method], strict=True):
        assert abs(value - expected) < 3.5 * math.hypot(error, spread)
        assert error < 0.1 * abs(expected)


def test_on_pricing_opgd_reaches_nash_and_the_repeated_gradient_the_stable_point():
    nash = np.array([1, 0, -2, 1, 0, -1]) / 8
    assert run("pricing", "opgd").last.mean(axis=0) == pytest.approx(nash, abs=1e-3)
    repeated = run("pricing", "repeated")
    assert repeated.against(STABLE).mean_error[-1] < 1e-4
    errors = [repeated.error_at(t)[0] for t in (100, 1000, 10_000)]
    assert errors == pytest.approx([1.167, 1.727, 1.744], rel=0.05)
    assert errors[-1] == pytest.approx(1.74382, abs=2e-3)


def test_an_unknown_example_lists_the_known():
    with pytest.raises(InputError, match="linear, kernel, kernel-offset, pricing"):
        example("kernal")
