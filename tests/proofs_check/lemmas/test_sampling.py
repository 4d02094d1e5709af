import json
import os
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from precise_dynamics import OGDA, OMWU, InputError, a_delta, simulate
from precise_dynamics.base.errors import Undecided
from precise_dynamics.tracing import exp
from proofs_check import Ball, check_lemma, play, strategies, weight
from proofs_check.lemmas.judging import Truth, judge
from proofs_check.strategies import games, rationals, step_sizes


def two():
    return Ball(2).sqrt() ** 2


TINY = Fraction(1, 10**100)


@pytest.mark.parametrize(
    ("statement", "outcome"),
    [
        (lambda: two() < 3, "HOLDS"),
        (lambda: two() > 3, "FAILS"),
        (lambda: Ball(1) < 1, "FAILS"),
        (lambda: two() == 2 and two() <= 2 <= two(), "HOLDS_IF_EQUAL"),
        (lambda: two() == 2 and two() == 3, "FAILS"),
        (lambda: max(two(), Ball(2)) > 3, "FAILS"),
        # True, but not at the first digits tried.
        (lambda: two() < 2 + TINY, "HOLDS"),
        (lambda: not two() >= 2 + TINY, "HOLDS"),
        # False, but the first balls are too wide to show it.
        (lambda: (two() ** 300 + 1) - two() ** 300 <= 0, "FAILS"),
        (lambda: two() + TINY <= 2, "FAILS"),
        (lambda: two() == 2 + TINY**6, "FAILS"),
        (lambda: two() + Ball(-2000).exp() == 2, "FAILS"),
        (lambda: weight("entropy", 1000) >= Ball(-1000).exp(), "FAILS"),
        # False, by less than any digits show. Such numbers are not taken to be equal.
        (lambda: two() + Ball(-(10**4)).exp() == 2, "UNKNOWN"),
        (lambda: weight("entropy", 10**4) >= Ball(-(10**4)).exp(), "UNKNOWN"),
        (lambda: (two() ** 9000 + 1) - two() ** 9000 <= 0, "UNKNOWN"),
        # Fractions are exact, and so is the 1 in a number near 1.
        (lambda: (Ball(10) ** 1000 + 1) - Ball(10) ** 1000 <= 0, "FAILS"),
        (lambda: Ball(1) / 3 * 3 < 1, "FAILS"),
        (lambda: weight("entropy", -(10**9)) < weight("entropy", -(10**9) - 1) < 1, "HOLDS"),
        (lambda: weight("entropy", -(10**9)).log() < 0, "HOLDS"),
        (lambda: two() < 2, "UNKNOWN"),
        (lambda: two() * 10**100 == 2 * 10**100, "HOLDS_IF_EQUAL"),
        (lambda: Ball(1) / 10 == 0.1, "HOLDS_IF_EQUAL"),
        (lambda: two() != 2, "UNKNOWN"),
        (lambda: not (two() == 2 and two() == 2), "UNKNOWN"),
        (lambda: sum(ball == 2 for ball in [two()] * 10) > 10, "UNKNOWN"),
        (lambda: 1 / (two() - 2) > 0, "UNKNOWN"),
        (lambda: (two() - 2) ** 2 < 1, "HOLDS"),
        (lambda: abs(1 - 2 ** Ball(3).log().exp()) > Fraction(69, 10), "HOLDS"),
    ],
)
def test_only_rigorous_failures_count(statement, outcome):
    assert judge(statement).truth is Truth[outcome]


def test_outside_a_lemma_an_overlap_raises():
    with pytest.raises(Undecided):
        _ = two() <= 2


def test_balls_hold_the_simulators_digits():
    game = a_delta("0.01")
    for rule in (OMWU(), OGDA()):
        rounds = list(play(game, rule, 5, measures="best"))
        last = simulate(game, rule, 5, digits=60, measures="best").last
        assert [now.t for now in rounds] == [1, 2, 3, 4, 5]
        now = rounds[-1]
        found = (*now.x, *now.y, now.gap, now.measures["best"])
        for ball, value in zip(
            found, (*last.x, *last.y, last.gap, last.measures["best"]), strict=True
        ):
            assert abs(ball - value) < Fraction(1, 10**30)
    assert abs(weight("entropy", 1) * (1 + Ball(1).exp()) - 1) < Fraction(1, 10**30)


class Hedge:
    def start(self, strategy):
        return (strategy * 0,)

    def play(self, state):
        weights = exp(-state[0])
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        return (state[0] + losses,)


def test_a_users_lemma_about_a_users_rule():
    def gap_is_small(game, most):
        return play(game, Hedge(), 3).last.gap <= most

    check = check_lemma(gap_is_small, game=games(), most=st.just(1), examples=10)
    assert (check.name, check.verdict) == ("gap_is_small", "tested")
    check = check_lemma(gap_is_small, game=games(2, 2), most=st.just(Fraction(1, 100)))
    game = check.witness.values["game"]
    assert simulate(game, Hedge(), 3, digits=20).last.gap > 0.01
    assert sorted(sum(game.losses, ())) == [0, 0, 0, 1]
    assert json.loads(json.dumps(check.to_json()))["witness"]["game"] == game.to_dict()


def test_the_seed_picks_the_examples():
    def drawn(seed):
        seen = []
        check_lemma(lambda eta: not seen.append(eta), eta=step_sizes(), examples=10, seed=seed)
        return seen

    assert drawn(1) == drawn(1) != drawn(2)


def test_what_was_not_shown_is_undecided():
    assert check_lemma(lambda x: two() != 2, x=rationals(), examples=3).verdict == "undecided"
    assert check_lemma(lambda x: assume(x > 1), x=st.just(0)).verdict == "undecided"


@pytest.mark.parametrize(
    ("lemma", "arguments", "cause"),
    [
        (lambda x: None, {"x": rationals()}, "True or False"),
        (lambda x: True, {"y": rationals()}, "do not fit"),
        (lambda x: True, {"x": 3}, "must be a strategy"),
        (lambda: Ball(1) / 3 <= 1 / 3, {}, "looks rounded"),
        (lambda x: Ball(x).sqrt() == x ** Fraction(1, 2), {"x": rationals()}, "looks rounded"),
    ],
)
def test_misuse_is_named(lemma, arguments, cause):
    with pytest.raises(InputError, match=cause):
        check_lemma(lemma, **arguments)


def test_a_fraction_is_not_rounded_when_raised_to_a_ball():
    base = Fraction(1, 2) + Fraction(1, 10**20)
    with suppress(InputError):  # Whether it arrives whole depends on the version of Python.
        assert check_lemma(lambda: base ** Ball(1) == base).verdict == "tested"
    assert check_lemma(lambda: Ball(base) ** Ball(1) == base).verdict == "tested"


def test_no_files_are_left(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from proofs_check.lemmas.sampling import check_lemma\n"
        "from hypothesis.strategies import integers\n"
        "print(check_lemma(lambda n: n < 1000, n=integers()).reason)"
    )
    clean = {k: v for k, v in os.environ.items() if not k.startswith("HYPOTHESIS")}
    out = subprocess.check_output([sys.executable, "mine.py"], cwd=tmp_path, env=clean, text=True)
    assert out == "it fails at n = 1000\n"
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


@settings(max_examples=40)
@given(strategies.deltas(), step_sizes("1/4"), strategies.mixed_strategies(3), games(2, 3, -1, 2))
def test_strategies_keep_to_their_ranges(delta, eta, x, game):
    assert 0 < delta < Fraction(1, 2)
    assert 0 < eta <= Fraction(1, 4)
    assert game.duality_gap((1, 0), x) >= 0
    assert all(-1 <= loss <= 2 for row in game.losses for loss in row)


def test_habits_from_simulate_and_prove_lemma_get_a_remedy():
    with pytest.raises(InputError, match="play takes no digits"):
        play(a_delta("1/10"), OMWU(), 3, digits=20)
    with pytest.raises(InputError, match=r"rationals\(low, high\)"):
        check_lemma(lambda delta: delta < 2, delta=(0, 1))
