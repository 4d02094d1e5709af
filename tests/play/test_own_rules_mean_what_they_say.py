"""Ways of writing a rule in which tracing could lose a part of its meaning."""

import io
import itertools
import logging
import math
import random
from collections import deque

import pytest

from precise_dynamics import (
    GDA,
    MWU,
    OMWU,
    Entropy,
    Euclidean,
    InputError,
    MatrixGame,
    a_delta,
    load_run,
    save_run,
    simulate,
)
from precise_dynamics.tracing import constant, differences, exp, log, minimum, stack
from proofs_check import play, prove_lemma

GAME, R = MatrixGame.from_losses([[0, "1/2"], [1, 0]]), Entropy()


def rule(start, play, update, **more):
    methods = {"start": start, "play": play, "update": update, **more}
    return type("Own", (), {name: staticmethod(method) for name, method in methods.items()})()


def normalised(weights):
    return weights / weights.sum()


def hedge(played=lambda x: x, **more):
    return rule(
        lambda x: (x,),
        lambda state: played(state[0]),
        lambda state, x, losses: (normalised(state[0] * exp(-losses / 10)),),
        **more,
    )


SAME_AS = {
    "scores pass through the state": (
        MWU,
        rule(
            lambda x: (R.scores_of(x), 0),
            lambda state: R.choose(state[0] + state[1] / 10),
            lambda state, x, losses: (R.scores_of(x), losses),
        ),
    ),
    "a step that is normalised by hand": (
        MWU,
        rule(
            lambda x: (x,),
            lambda state: state[0],
            lambda state, x, losses: (
                R.choose(
                    R.scores_of(x) + losses * stack([1 / (10 + 0 * abs(differences(losses)))] * 2)
                ),
            ),
        ),
    ),
    "differences beside a vector": (
        MWU,
        rule(
            lambda x: (R.scores_of(x) + 0 * x,),
            lambda state: R.choose(state[0]),
            lambda state, x, losses: (state[0] + differences(losses) / 10,),
        ),
    ),
    "differences less their least": (
        MWU,
        rule(
            lambda x: (R.scores_of(x),),
            lambda state: R.choose(state[0] - state[0].min()),
            lambda state, x, losses: (state[0] + differences(losses) / 10,),
        ),
    ),
    "a built-in rule beside a vector": (
        MWU,
        rule(
            lambda x: (MWU(0.1).start(x), R.scores_of(x)),
            lambda state: (MWU(0.1).play(state[0]) + R.choose(state[1])) / 2,
            lambda state, x, losses: (MWU(0.1).update(state[0], x, losses), state[1] + losses / 10),
        ),
    ),
    "settle": (
        GDA,
        rule(
            lambda x: (Euclidean().scores_of(x),),
            lambda state: Euclidean().choose(state[0]),
            lambda state, x, losses: (Euclidean().settle(state[0] + 0 * x) + losses / 10,),
        ),
    ),
    "entries": (
        MWU,
        rule(
            lambda x: (R.scores_of(x)[0] - R.scores_of(x)[1],),
            lambda state: R.choose(state[0]),
            lambda state, x, losses: (state[0] + (losses[0] - losses[1]) / 10,),
        ),
    ),
    "one number on purpose": (
        MWU,
        rule(
            lambda x: (R.scores_of(x),),
            lambda state: normalised(exp(state[0] * stack(["-1/2", "1/2"]))),
            lambda state, x, losses: (state[0] + (losses[0] - losses[1]) / 10,),
        ),
    ),
}


@pytest.mark.parametrize("start", [None, ["0.9", "0.1"]])
@pytest.mark.parametrize(("built_in", "own"), SAME_AS.values(), ids=SAME_AS)
def test_the_scores_of_two_actions_are_never_lost(built_in, own, start):
    runs = (simulate(GAME, each, 12, digits=15, start_x=start) for each in (own, built_in(0.1)))
    found, expected = (float(run.last.x[0]) for run in runs)
    assert found == pytest.approx(expected, abs=1e-14)


def test_a_round_cannot_be_looked_up():
    with pytest.raises(InputError, match="stands for all rounds"):
        simulate(GAME, OMWU(lambda t: {2: 1}.get(t, 0.1)), 5)
    with pytest.raises(InputError, match="stands for all rounds"):
        simulate(GAME, OMWU(), 5, digits=5).mean(lambda r: int(r.t in {1, 2}))


@pytest.mark.parametrize(
    ("source", "draw"), [(itertools.count(1), next), (random.Random(0), random.Random.random)]
)
def test_a_counter_or_a_coin_in_the_rule_is_refused_though_it_rarely_matters(source, draw):
    own = hedge(lambda x: x if draw(source) % 100 else x * x)
    own.source = source
    with pytest.raises(InputError, match=r"changes self\.source"):
        simulate(GAME, own, 5)


def test_alternation_needs_two_weights_that_add_up_to_one():
    assert simulate(GAME, hedge(), 5, digits=9, alternate=True).certified
    with pytest.raises(InputError, match="x must add up to exactly 1"):
        simulate(GAME, hedge(lambda x: x + "1e-20"), 5, digits=30, alternate=True)


@pytest.mark.parametrize("measure", ["average", "regret"])
def test_a_measure_of_look_ahead_points_needs_probabilities(measure):
    careful = hedge(look_ahead=lambda state, x, losses: normalised(x * exp(-losses)))
    assert simulate(GAME, careful, 5, digits=9, measures=measure).certified
    careless = hedge(look_ahead=lambda state, x, losses: x - losses)
    with pytest.raises(InputError, match="looks ahead to weights that are not probabilities"):
        simulate(GAME, careless, 5, digits=9, measures=measure)


def test_a_traced_step_size_must_be_positive_on_the_whole_range():
    def lemma(x):
        return play(a_delta(0.1), OMWU(constant((10 * x - 3) ** 2) - 0.01), 3).last.gap < 1

    with pytest.raises(InputError, match="not positive"):
        prove_lemma(lemma, x=(0, 1), time_limit=5)


def test_a_function_of_the_round_cannot_count():
    sizes = itertools.cycle(["1/10", "1/5"])
    with pytest.raises(InputError, match="cannot count"):
        simulate(GAME, GDA(lambda t: constant(next(sizes))), 5)
    with pytest.raises(InputError, match="cannot count"):
        simulate(GAME, GDA(), 5, digits=5).first(lambda r: r.gap > random.random())


@pytest.mark.parametrize(
    "scores",
    [
        lambda x, losses: -log(exp(-R.scores_of(x)) * exp(-losses)),
        lambda x, losses: minimum(R.scores_of(x), 1000) + losses,
        lambda x, losses: R.scores_of(x) + losses / (1 + abs(differences(losses))),
        lambda x, losses: (differences(losses) + "1/2") + losses,
        lambda x, losses: log(exp(differences(losses)).sum()),
    ],
)
def test_scores_that_could_be_meant_in_two_ways_are_refused(scores):
    own = rule(lambda x: (x,), lambda s: s[0], lambda s, x, losses: (R.choose(scores(x, losses)),))
    with pytest.raises(InputError, match="could mean two things"):
        simulate(GAME, own, 3)


def test_the_square_of_a_difference_leaves_it_one_number():
    def second_gap(square):
        def update(state, x, losses):
            return (R.choose(differences(losses) + square(differences(losses)) + "1/2"),)

        return simulate(GAME, rule(lambda x: (x,), lambda s: s[0], update), 2, digits=9).last.gap

    assert second_gap(lambda d: d @ d) == second_gap(lambda d: d * d)


def test_a_refusal_stands_though_the_function_catches_it():
    def entropy_term(r):
        try:
            return -r.x[0] * math.log(r.x[0])
        except ValueError:
            return 0

    run = simulate(GAME, GDA(), 5, digits=5)
    for quantity in (entropy_term, lambda r: int((r.x[0] > 0.5) == (r.y[0] > 0.5))):
        with pytest.raises(InputError, match="stands for all rounds"):
            run.greatest(quantity)


def test_a_rule_may_hold_a_logger_but_no_window():
    own = hedge(lambda x: own.window.append(0) or x)
    own.window = deque(maxlen=20)
    with pytest.raises(InputError, match=r"changes self\.window"):
        simulate(GAME, own, 5)
    own = hedge()
    own.log, own.stream = logging.getLogger(__name__), io.StringIO()
    assert simulate(GAME, own, 5, digits=5).certified


def test_a_measure_keeps_the_scores_too():
    def next_weight(r):
        return R.choose(R.scores_of(r.x) + r.losses[0] / 10)[0]

    run = simulate(GAME, MWU(0.1), 5, digits=15, measures={"ahead": next_weight})
    assert float(run.at(4).measures["ahead"]) == pytest.approx(float(run.last.x[0]), abs=1e-14)


def test_a_nested_state_is_shown_as_it_was_written(tmp_path):
    run = simulate(
        GAME, SAME_AS["a built-in rule beside a vector"][1], 5, digits=9, start_x=[0.4, 0.6]
    )
    save_run(run, tmp_path / "run.json")
    sign = stack([1, -1])
    for each in (run, load_run(tmp_path / "run.json")):
        inner = each.greatest(lambda r: (r.states[0][0][0] + r.states[0][0][1] / 10) @ sign)
        outer = each.greatest(lambda r: r.states[0][1] @ sign)
        assert float(inner.value) == pytest.approx(float(outer.value), abs=1e-8) != 0


def test_a_function_of_the_round_cannot_count_places():
    places = itertools.cycle([0, 1])
    with pytest.raises(InputError, match="cannot count"):
        simulate(GAME, GDA(), 5, digits=5).mean(lambda r: r.losses[0][next(places)])
