"""The rules and measures on games of any shape, against the plain implementation."""

from fractions import Fraction

import numpy as np
import pytest
from mpmath import mp

from precise_dynamics import (
    OMWU,
    Adaptive,
    Decaying,
    Extragradient,
    FictitiousPlay,
    InputError,
    MatrixGame,
    MirrorProx,
    NormalFormGame,
    a_delta,
    duplicate,
    jordan_game,
    load_run,
    random_general_game,
    regret_matching_game,
    save_run,
    simulate,
    sweep,
)
from precise_dynamics.learners import ALGORITHMS, named_rule, rule_options
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup
from tests import reference
from tests.engine.search.cases import MEASURES, TALL

WIDE_PAIR, THREE = random_general_game((2, 4), 1), random_general_game((3, 2, 4), 2)
ZERO_SUM = MatrixGame.from_losses(TALL)
NEW_RULES = [
    "mirror-prox:entropy",
    "mirror-prox:log",
    "mirror-prox:euclidean",
    "exrm+",
    "sprm+",
    "fp",
]
OLD_RULES = ["oftrl:entropy", "oomd:euclidean", "prm+"]
STEPS = {
    "constant": ("3/2", reference.constant("3/2")),
    "adaptive": (Adaptive("1/10"), reference.adaptive("1/10")),
    "decaying": (Decaying("5/2", "2/3"), reference.decaying("5/2", "2/3")),
}


def both(name, steps="constant"):
    """Return the product's rule and the reference's."""
    (algorithm, *regularizer), (eta, plain_eta) = name.split(":"), STEPS[steps]
    arguments = [] if algorithm in ("fp", "prm+") else [*regularizer, eta]
    plain = reference.learner(algorithm, *regularizer or [None], plain_eta)
    return ALGORITHMS[algorithm](*arguments), plain


def arrays_of(game):
    if isinstance(game, MatrixGame):
        matrix = np.array([list(map(reference.real, row)) for row in game.losses])
        return [matrix, -matrix]
    return [np.reshape(list(map(reference.real, own)), game.shape) for own in game.profile_losses]


def numbers_of(iterate):
    return [
        *(p for own in iterate.strategies for p in own),
        iterate.gap,
        *iterate.measures.values(),
    ]


def compare(game, pairs, steps=8, arithmetics=("arb", "mpmath"), **options):
    rules, learners = zip(*pairs * (len(game.shape) // len(pairs)), strict=True)
    with mp.workdps(45):
        expected = reference.play_general(arrays_of(game), learners, steps, **options)
        for arithmetic in arithmetics:
            run = simulate(
                game, rules, steps, digits=25, arithmetic=arithmetic, measures=MEASURES, **options
            )
            assert run.certified == (arithmetic == "arb")
            assert len(run.last.measures) == 3 + len(game.shape)
            for t in (1, 2, steps):
                found, truth = run.at(t), expected[t - 1]
                wanted = [p for own in truth["strategies"] for p in own]
                wanted += [truth[name] for name in ("gap", *found.measures)]
                error = max(abs(a - b) for a, b in zip(numbers_of(found), wanted, strict=True))
                assert error < (1e-11 if arithmetic == "float64" else 1e-25), (arithmetic, t)


@pytest.mark.parametrize("game", [ZERO_SUM, WIDE_PAIR, THREE], ids=lambda game: str(game.shape))
@pytest.mark.parametrize("name", NEW_RULES + OLD_RULES)
def test_each_rule_and_measure(name, game):
    compare(game, [both(name)])


@pytest.mark.parametrize("steps", ["adaptive", "decaying"])
@pytest.mark.parametrize("name", ["mirror-prox:log", "exrm+", "sprm+"])
def test_steps_that_vary(name, steps):
    compare(WIDE_PAIR, [both(name, steps)], 5)


@pytest.mark.parametrize("game", [WIDE_PAIR, THREE], ids=lambda game: str(game.shape))
@pytest.mark.parametrize("name", ["sprm+", "fp", *OLD_RULES])
def test_alternation(name, game):
    compare(game, [both(name)], alternate=True)


@pytest.mark.parametrize(
    "shape", [(3,), (1, 2, 3), (2, 2, 2, 2, 2), (2, 3, 2, 4), (5, 4, 5), (3, 3, 3, 3)], ids=str
)
def test_other_numbers_of_players(shape):
    compare(random_general_game(shape), [both("mirror-prox:entropy")], 3, ["arb"])


@pytest.mark.parametrize(
    ("names", "alternate"),
    [(("exrm+", "fp", "mirror-prox:entropy"), False), (("sprm+", "oftrl:entropy", "fp"), True)],
)
def test_each_player_has_its_own_rule_and_start_in_all_arithmetics(names, alternate):
    starts = [["1/2", "1/2", 0], ["1/5", "4/5"], None]
    options = {"starts": starts, "alternate": alternate}
    compare(THREE, list(map(both, names)), 8, ("arb", "mpmath", "float64"), **options)


def test_extragradient_in_float64():
    compare(WIDE_PAIR, [both("mirror-prox:euclidean")], 20, ["float64"])


def exact_fictitious_play(first, second, steps):
    x, y = (np.full(n, Fraction(1, n)) for n in first.shape)
    total_x = total_y = ties = 0
    for _ in range(steps):
        yield [*x, *y], ties
        total_x, total_y = total_x + first @ y, total_y + x @ second
        ties += sum(list(total).count(min(total)) > 1 for total in (total_x, total_y))
        x, y = (np.eye(len(total), dtype=int)[total.argmin()] for total in (total_x, total_y))


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath", "float64"])
def test_fictitious_play_takes_the_first_action_at_an_exact_tie(arithmetic):
    """Here a plain float64 loop takes another action, as the start's thirds are rounded."""
    first = np.array([[1, 2, -1], [1, 2, 1], [1, -1, 2]])
    second = np.array([[-2, 1, -2], [-1, -2, 0], [-1, -1, 0]])
    expected, ties = zip(*exact_fictitious_play(first, second, 300), strict=True)
    game = NormalFormGame.from_losses([first, second])
    run = simulate(game, FictitiousPlay(), 300, digits=10, arithmetic=arithmetic)
    assert ties[-1] >= 10
    assert np.hstack(run.paths)[1:].tolist() == list(expected[1:])


def test_fictitious_play_decides_ties_against_another_rule_and_on_an_irrational_scale():
    compare(regret_matching_game(), [both("fp"), both("oomd:euclidean")], 30, ["arb"])
    game = MatrixGame.from_losses([[1, -1], [-1, 1]])
    plain, scaled = (
        simulate(each, FictitiousPlay(), 50, digits=10)
        for each in (game, duplicate(game, 2, "1/2"))
    )
    assert scaled.xs[1:, ::2].tolist() == plain.xs[1:].tolist()


@pytest.mark.parametrize("name", ["exrm+", "sprm+"])
def test_the_smooth_forms_of_regret_matching_converge_where_it_does_not(name):
    smooth, plain = (
        simulate(regret_matching_game(), named_rule(each), 1000, digits=10)
        for each in (name, "rm+")
    )
    assert smooth.last.gap < 1e-4 < 1e-2 < plain.last.gap


@pytest.mark.parametrize("name", ["omwu", "ogda", "rm+", "eg", "fp"])
def test_two_opposite_matrices_have_the_digits_of_their_matrix_game(name):
    matrix = np.array([list(map(Fraction, row)) for row in TALL])
    first, second = (
        simulate(game, named_rule(name), 60, digits=60, measures=MEASURES).as_text()
        for game in (ZERO_SUM, NormalFormGame.from_losses([matrix, -matrix]))
    )
    assert first == second


def test_a_rule_of_ones_own_may_look_ahead():
    class Mine(Extragradient):
        """A subclass is recorded, as any user's rule is."""

    mine, built_in = (simulate(THREE, kind(1), 9, digits=20) for kind in (Mine, Extragradient))
    assert mine.setup.to_json()["rule"]["programs"].keys() >= {"look_ahead"}
    assert mine.as_text() == built_in.as_text()


@pytest.mark.parametrize("name", ["mirror-prox", "eg", "exrm+", "sprm+", "fp"])
def test_a_saved_run_keeps_its_rule(name, tmp_path):
    rule = named_rule(name, **({} if name == "fp" else {"eta": "1/3", "decay": "1/2"}))
    assert named_rule(**rule_options(rule)) == rule
    run = simulate(THREE, rule, 20, digits=20)
    save_run(run, tmp_path / "run.json")
    loaded = load_run(tmp_path / "run.json")
    assert loaded.setup.rules == (rule,) * 3
    assert loaded.at(11) == run.at(11)


def test_a_sweep_gives_each_rule_only_the_options_that_it_has():
    options = {"regularizer": ["log", "entropy"], "eta": [0.1, 0.2], "steps": 3, "digits": 5}
    rows = sweep("run", game=THREE, algorithm=["mirror-prox", "exrm+", "fp"], jobs=1, **options)
    assert [row["algorithm"] for row in rows] == ["mirror-prox"] * 4 + ["exrm+"] * 2 + ["fp"]
    assert not any(row["error"] for row in rows)


def test_the_program_does_not_grow_with_the_number_of_actions():
    def length(shape):
        return len(
            Dynamics(Setup.checked(random_general_game(shape), OMWU())).system.round_program().nodes
        )

    assert length((20, 20, 20)) == length((10, 10, 10))


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        ([OMWU(), OMWU()], {}, "3 players, so give one rule for each, not 2"),
        (OMWU(), {"starts": [None] * 4}, "3 players, so give one start for each, not 4"),
        (OMWU(), {"starts": [None, None, [1, 0, 0]]}, "the start of z"),
        (OMWU(), {"measures": "kl"}, "needs a zero-sum game"),
        (MirrorProx("log"), {"alternate": True}, "cannot alternate"),
    ],
)
def test_a_mistake_is_named_before_any_round(rule, options, message):
    with pytest.raises(InputError, match=message):
        simulate(jordan_game(), rule, 10**15, **options)


def test_options_that_a_rule_lacks_are_refused():
    with pytest.raises(InputError, match=r"exrm\+ has no regularizer"):
        named_rule("exrm+", "log")
    with pytest.raises(InputError, match="use the algorithm mirror-prox"):
        named_rule("eg", "log")
    assert simulate(a_delta(0.1), MirrorProx("euclidean"), 1).label == "Extragradient"
