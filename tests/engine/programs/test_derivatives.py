"""Slopes must enclose difference quotients, across kinks too."""

from fractions import Fraction

import pytest
from flint import arb

from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.programs.derivatives import tangent_programs
from precise_dynamics.engine.programs.operations import ELEMENTARY
from precise_dynamics.engine.programs.primitives import clip
from precise_dynamics.engine.programs.values import entrywise, variable
from precise_dynamics.regularizers import to_regularizer
from precise_dynamics.tracing import maximum, minimum, where

SMOOTH = {
    **{name: lambda u, name=name: entrywise(name, u * u) for name in ELEMENTARY},
    "quotient": lambda u: (2 - u) / (u * u + 1) - -u,
    "powers": lambda u: u ** Fraction(-5, 3) + u ** Fraction(2, 19) + u**u + 3**u,
    "where": lambda u: where(u - 1, u, u * u) + where(u, 3 * u, u),
}
# Each has a kink at 3/4.
KINKED = {
    "abs": lambda u: abs(u - 0.75),
    "maximum": lambda u: maximum(3 * u, 3 - u),
    "minimum": lambda u: minimum(3 * u, 3 - u),
    "clip below": lambda u: clip(u - 0.75),
    "clip above": lambda u: clip(u + 0.25),
    "euclidean": lambda u: to_regularizer("euclidean").choose(u + 0.25)[0],
    "euclidean, settled": lambda u: to_regularizer("euclidean").settle(u - 1.75),
    "x**(3/2)": lambda u: to_regularizer("x**(3/2)").settle(2 * u),
    "cubic": lambda u: to_regularizer("x**3 + x**2").choose(u + 4.25)[1],
}
CHOICES = {
    f"{name} at {sign}": lambda u, name=name, sign=sign: to_regularizer(name).choose(sign * u)[1]
    for name in ("entropy", "log", "tsallis:1/2", "tsallis:1/3", "x*log(x) + x**2", "x**4")
    for sign in (-1, 1)
}
FUNCTIONS = SMOOTH | KINKED | CHOICES


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_slope_on_a_ball_holds_the_quotients_on_both_sides(name):
    u, balls = variable(), RealBalls(300)
    value = FUNCTIONS[name](u)
    run, tangent = map(balls.compile, tangent_programs([u], [value]))
    with balls.active():
        centre, step = arb(0.75), arb(2.0**-40)
        ((slope,),) = tangent([*run([arb(centre, step)])[0], arb(1)])
        quotients = [(run([centre + h])[1][0] - run([centre])[1][0]) / h for h in (step, -step)]
    assert slope.is_finite()
    assert all(slope.overlaps(quotient) and quotient.rad() < 1e-30 for quotient in quotients)
    assert (abs(quotients[0] - quotients[1]) > 1e-3) == (name in KINKED)
    assert name in KINKED or slope.rad() < 1e-8
