"""Folding and shortcuts must not change what an expression means."""

import operator
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from precise_dynamics.base.numbers.balls import to_ball, to_fmpq
from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.checker.rationals import Rationals
from precise_dynamics.engine.programs.program import Program
from precise_dynamics.engine.programs.values import variable
from precise_dynamics.tracing import constant, differences, stack

OPERATIONS = [
    operator.add,
    operator.sub,
    operator.mul,
    lambda a, b: a / (b * b + 1),
    lambda a, b: -a / 3 + b**2,
    lambda a, b: (a * a + 1) ** -3 * b**0,
]
numbers = st.sampled_from([Fraction(n) for n in (0, 1, -1, 2, "1/3", "-2/7")])
trees = st.recursive(
    numbers | st.sampled_from([0, 1]),
    lambda tree: st.tuples(st.sampled_from(OPERATIONS), tree, tree),
    max_leaves=5,
)


def evaluate(tree, inputs, number):
    if isinstance(tree, tuple):
        return tree[0](*(evaluate(part, inputs, number) for part in tree[1:]))
    return number(tree) if isinstance(tree, Fraction) else inputs[tree]


@settings(max_examples=150)
@given(trees, trees, numbers)
def test_a_traced_expression_has_the_value_of_the_plain_one(first, second, factor):
    inputs, point = (variable(), variable()), (Fraction(5, 11), Fraction(-13, 3))
    pair = stack(evaluate(tree, inputs, constant) for tree in (first, second))
    program = Program(inputs, [[pair, differences(pair * factor), pair.max(), pair @ pair]])
    a, b = (evaluate(tree, point, Fraction) for tree in (first, second))
    expected = [a, b, (a - b) * factor, max(a, b), a * a + b * b]
    assert Rationals().compile(program)(list(map(to_fmpq, point)))[0] == list(
        map(to_fmpq, expected)
    )
    # At this length the compiler multiplies by fractions in another way.
    balls = RealBalls(2000)
    with balls.active():
        found = balls.compile(program)(list(map(to_ball, point)))[0]
        for ball, truth in zip(found, expected, strict=True):
            assert ball.overlaps(to_ball(truth))
            assert ball.rad() < 1e-300


def test_a_slice_is_the_vector_of_those_entries():
    vector = variable(4)
    program = Program([vector], [[vector[1:3], vector[::-2], vector[:-1].sum()]])
    point = [to_fmpq(Fraction(n)) for n in (1, 2, 4, 8)]
    assert Rationals().compile(program)(point)[0] == [2, 4, 8, 2, 7]
