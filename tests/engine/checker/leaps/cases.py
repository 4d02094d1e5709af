"""Slow games and rules, and a far finer run to hold leaps against."""

from fractions import Fraction

from hypothesis import strategies as st

from precise_dynamics import FTRL, OFTRL, OMD, OOMD, MatrixGame
from precise_dynamics.engine.checker.balls import RealBalls
from precise_dynamics.engine.programs import stepping
from precise_dynamics.tracing import exp

CLOSED_FORMS = ["entropy", "euclidean", "log", "tsallis:1/2"]
SOLVED = ["tsallis:1/3", "tsallis:9/10", "x^4", "x*log(x) + x^2"]
FINE = RealBalls(400)


class Hedge:
    """As a textbook has it: the state is the vector of summed losses."""

    def __init__(self, eta, shifts=False):
        self.eta, self.shifts = Fraction(eta), shifts

    def start(self, strategy):
        return (0 * strategy,)

    def play(self, state):
        (totals,) = state
        weights = exp(-self.eta * (totals - totals.min() if self.shifts else totals))
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        return (state[0] + losses,)


def games(rows=2, columns=2):
    row = st.tuples(*[st.fractions(-1, 1, max_denominator=7)] * columns)
    return st.tuples(*[row] * rows).map(MatrixGame.from_losses)


def slow_steps():
    return st.integers(10**4, 10**5).map(lambda n: Fraction(1, n))


def slow_rules(regularizers):
    kinds = st.sampled_from([OFTRL, FTRL, OOMD, OMD])
    parts = kinds, st.sampled_from(regularizers), slow_steps()
    return st.builds(lambda kind, *rest: kind(*rest), *parts)


def starts():
    weights = st.sampled_from(["1/2", "1/3", "9/10", "1e-3", "1e-7", "0.99999"]).map(Fraction)
    return weights.map(lambda weight: (weight, 1 - weight))


def fine_run(system, rounds):
    """Return the numbers of rounds 1 to `rounds`, stepped with far more bits than a leap has."""
    path = [stepping.first_numbers(FINE, system)]
    for t in range(1, rounds):
        path.append([ball.mid() for ball in stepping.play(FINE, system, t, path[-1], 1).numbers])
    return path
