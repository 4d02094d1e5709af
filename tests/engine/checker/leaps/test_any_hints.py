"""Any sequence of leaps is declined, or encloses an independent run at a far higher precision."""

from contextlib import suppress
from fractions import Fraction

from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp

from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker.enclosure import Checker
from precise_dynamics.engine.checker.hints import Leap, Lohner, Plain
from precise_dynamics.learners import named_rule
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup
from tests import reference
from tests.engine.checker.leaps.cases import FINE, games

LAST = 100
sizes = st.integers(1, 45)
leaps = st.builds(
    lambda rounds, stretch, degree, accuracy, least: Leap(
        rounds, rounds * stretch, degree, accuracy, min(least, degree)
    ),
    sizes,
    st.sampled_from([1, 1, 2, 50]),
    st.integers(0, 20),
    st.integers(1, 40),
    st.integers(0, 8),
)


def test_any_leaps_are_declined_or_hold_the_truth():
    accepted = []

    @settings(max_examples=30)
    @given(
        games(2, 2) | games(2, 3),
        st.sampled_from(["oftrl", "oomd", "ftrl"]),
        st.sampled_from(["entropy", "euclidean"]),
        st.sampled_from(["1/10", "1/100", "1/1000"]),
        st.sampled_from([24, 40, 100]),
        st.lists(leaps | leaps | sizes.map(Lohner) | sizes.map(Plain), min_size=3, max_size=6),
    )
    def check(game, algorithm, regularizer, eta, bits, hints):
        rule = named_rule(algorithm, regularizer, eta)
        dynamics = Dynamics(Setup.checked(game, rule, measures=["best", "random"]))
        here, visited = Checker(dynamics.system, bits).start(), []
        for hint in hints:
            with suppress(Undecided):
                if here.t + hint.rounds <= LAST:
                    here = here.advance(hint).end
                    visited.append((here.t, here.evaluate(dynamics.shown)))
                    accepted.append(hint)
        with mp.workdps(50), FINE.active():
            learner = reference.learner(algorithm, regularizer, reference.constant(Fraction(eta)))
            rounds = reference.play(game.losses, learner, here.t)
            for t, balls in visited:
                true = rounds[t - 1]
                truths = [true["gap"], *true["x"], *true["y"], true["best"], true["random"]]
                for ball, truth in zip(balls, truths, strict=True):
                    assert arb(ball).overlaps(arb(mp.mpf(truth)) + arb(0, 1e-45))

    check()
    assert sum(isinstance(hint, Leap) for hint in accepted) > 10
