"""An enclosure over a box holds the run at every point of the box, in both of its forms."""

from fractions import Fraction as F

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from precise_dynamics import MWU, OFTRL, OGDA, OMWU, OOMD, Extragradient, MatrixGame
from precise_dynamics.numbers.balls import to_ball, working_precision
from proofs_check import play
from proofs_check.ranges.attempts import Abandoned, Attempt
from proofs_check.ranges.boxes import Box
from proofs_check.ranges.numbers import RangedFraction
from proofs_check.ranges.runs import Runs

RULES = [
    OMWU,
    MWU,
    OGDA,
    Extragradient,
    lambda e: OFTRL("tsallis:1/3", e),
    lambda e: OOMD("log", e),
]
MEASURES = ["best", "random", "average", "regret"]
matrices = st.integers(2, 3).flatmap(
    lambda n: st.lists(st.lists(st.integers(-2, 2), min_size=n, max_size=n), min_size=2, max_size=3)
)
places = st.sampled_from([F(-1), F(1)]) | st.fractions(-1, 1, max_denominator=20)


def numbers_of(now):
    return [now.gap, *now.x, *now.y, *now.measures.values()]


@settings(max_examples=40)
@given(
    matrices,
    st.sampled_from(RULES),
    st.booleans(),
    st.integers(1, 7),
    st.integers(3, 30),
    st.lists(st.tuples(places, places, places), min_size=2, max_size=2),
)
def test_enclosures_contain_exact_runs(rows, rule, alternate, digits, steps, points):
    def inputs(a, eta, p):
        game = MatrixGame.from_losses([[rows[0][0] + a * eta, *rows[0][1:]], *rows[1:]])
        start = [p, *[(1 - p) / (len(rows) - 1)] * (len(rows) - 1)]
        options = {"start_x": start, "alternate": alternate and rule is not Extragradient}
        return game, rule(eta), steps, options | {"measures": MEASURES}

    centre, radius = (F(1, 3), F(1, 5), F(2, 5)), F(1, 10**digits)
    attempt = Attempt(Box(tuple((c - radius, c + radius) for c in centre), (0, 0, 0)))
    parameters = [RangedFraction.parameter(attempt, j) for j in range(3)]
    runs, times = Runs(attempt, [p.traced for p in parameters], {}), (steps - 1, steps, 1)
    try:
        run = runs.play(*inputs(*parameters))
        enclosed = [ball.number for t in times for ball in numbers_of(run.at(t))]
    except Abandoned:
        assume(False)
    for place in points:
        *given_, options = inputs(*(c + radius * u for c, u in zip(centre, place, strict=True)))
        exact = play(*given_, **options)
        truths = [ball.enclosure for t in times for ball in numbers_of(exact.at(t))]
        with working_precision(300):
            for number, truth in zip(enclosed, truths, strict=True):
                line = sum(s * to_ball(u) for s, u in zip(number.slopes, place, strict=True))
                assert truth.is_finite()
                assert truth.overlaps(number.ball)
                assert truth.overlaps(number.centre + line)


def test_what_the_slopes_leave_over_shrinks_with_the_square_of_the_box():
    def rest(radius):
        attempt = Attempt(Box(((F(1, 5) - radius, F(1, 5) + radius),), (0,)))
        eta, game = RangedFraction.parameter(attempt, 0), MatrixGame.from_losses([[2, 0], [0, 1]])
        run = Runs(attempt, [eta.traced], {}).play(game, OMWU(eta), 300, {})
        return float(run.last.x[0].number.centre.rad())

    assert 0 < rest(F(1, 10**9)) < rest(F(1, 10**7)) / 5000
