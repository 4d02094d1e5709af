"""Games and comparisons that the engine's tests share."""

import itertools
import random
from fractions import Fraction

from mpmath import mp

from precise_dynamics import MatrixGame, simulate
from precise_dynamics.play.setup import Setup

PAIR = [["51/100", "1/2"], [0, 1]]
WIDE = [[3, -1, "1/3"], [-2, 4, 1]]
TALL = [[1, -2, 0], [-1, "1/2", 2], [0, 1, -1], [2, 2, "5/2"]]
KINKED = [[2, -1, -2], [-1, 1, -2], ["1/2", 0, 5]]
CHAOTIC = [[1, 0], [0, 2]]
MEASURES = ("best", "random", "average", "regret")


def run_on(losses, rule, steps, digits=20, **options):
    return simulate(MatrixGame.from_losses(losses), rule, steps, digits=digits, **options)


def setup_on(losses, rule, **options):
    return Setup.checked(MatrixGame.from_losses(losses), rule, **options)


def numbers_of(iterate):
    return {"x": iterate.x, "y": iterate.y, "gap": iterate.gap, **iterate.measures}


def significant(iterate):
    """For each player: whether the digits are significant ones, and not places after the point."""
    return [strategy[0]._accuracy.significant for strategy in iterate.strategies]


def assert_digits(iterate, expected):
    """Hold an iterate, and its text, to one unit in the last of the digits that it claims."""
    texts, relative = iterate.as_text(), dict(zip("xy", significant(iterate), strict=True))
    with mp.workdps(iterate.digits + 30):
        for name, found in numbers_of(iterate).items():
            columns = found, texts[name], expected[name]
            for value, text, truth in zip(*columns, strict=True) if name in relative else [columns]:
                leading = mp.floor(mp.log10(truth)) + 1 if relative.get(name) else 0
                unit = mp.mpf(10) ** (leading - iterate.digits)
                assert abs(value - truth) <= unit / 10, f"{name} in round {iterate.t}"
                assert abs(mp.mpf(text) - truth) <= unit, f"{name} as text in round {iterate.t}"


def to_fraction(point):
    mantissa, exponent = point.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def small_games(count):
    """Yield seeded losses in −3…3, going round the shapes up to 4×4."""
    draw, shapes = random.Random(1), itertools.product(range(1, 5), repeat=2)
    for rows, columns in itertools.islice(itertools.cycle(shapes), count):
        yield [[draw.randint(-3, 3) for _ in range(columns)] for _ in range(rows)]
