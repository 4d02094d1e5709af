from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import strategies as st

from precise_dynamics import OFTRL, Entropy, Euclidean, LogBarrier, Tsallis, duplicate
from proofs_check import check_assumptions, check_lemmas, play
from proofs_check.forgetful import statements
from proofs_check.forgetful.properties import PROPERTIES, check_built_in
from proofs_check.lemmas.judging import Truth, judge

BY_NAME = {entry.name: entry for entry in PROPERTIES}


def verdicts(result):
    return {check.name: check.verdict for check in result.checks}


# The three that play games have tests of their own.
@pytest.mark.parametrize("name", sorted(BY_NAME.keys() - {"lemma-3", "theorem-3", "corollary-1"}))
def test_the_statement_holds(name):
    check = check_built_in(BY_NAME[name], examples=20)
    assert check.verdict == "tested", check.reason


def changing(name, **changes):
    """The property, with some arguments changed between the draw and the statement."""
    entry = BY_NAME[name]

    def cases(*given):
        drawn = entry.cases(*given)
        return drawn.map(lambda case: case | {k: f(case[k]) for k, f in changes.items()})

    return replace(entry, cases=cases)


def with_constants(regularizer, **changes):
    found = check_assumptions(regularizer).constants
    constants = replace(found, **{k: found.constant(Fraction(v)) for k, v in changes.items()})
    return lambda _: constants


def blocks_too_long(regularizer, game, n, eta, steps):
    last = play(duplicate(game, n, 0), OFTRL(regularizer, eta), steps).last
    return statements._has_equal_blocks(last.x, 2 * n)


BROKEN = {
    "lemma-1": (changing("lemma-1", rise=lambda rise: -rise), LogBarrier(), {}),
    "proposition-1": (BY_NAME["proposition-1"], Euclidean(), {"L": "0.49"}),
    "proposition-2": (BY_NAME["proposition-2"], Euclidean(), {}),
    "lemma-2": (changing("lemma-2", epsilon=lambda epsilon: 3 * epsilon), Euclidean(), {}),
    "lemma-3": (replace(BY_NAME["lemma-3"], statement=blocks_too_long), Entropy(), {}),
    "lemma-4": (BY_NAME["lemma-4"], Entropy(), {"L": "0.24"}),
    "assumption-1": (BY_NAME["assumption-1"], Tsallis("1/2"), {"L": "0.34"}),
    "assumption-2-item-1": (BY_NAME["assumption-2-item-1"], LogBarrier(), {"c3": "0.001"}),
    "assumption-2-item-2": (BY_NAME["assumption-2-item-2"], Entropy(), {"c2": "1e-5"}),
    "theorem-3": (changing("theorem-3", alpha=lambda alpha: alpha - 1), Euclidean(), {}),
    "corollary-1": (BY_NAME["corollary-1"], Euclidean(), {"c2": "1/100"}),
}


@pytest.mark.parametrize("name", BY_NAME)
@pytest.mark.usefixtures("without_shrinking")
def test_a_broken_statement_is_refuted(name, monkeypatch):
    entry, regularizer, constants = BROKEN[name]
    if name == "proposition-2":
        game = statements.a_delta  # The same formulas, claimed for another game.
        monkeypatch.setattr(statements, "a_delta", lambda delta: game(delta / 2))
    check = entry.check(st.just(regularizer), with_constants(regularizer, **constants), 200)
    assert (check.name, check.verdict) == (name, "refuted")
    assert not any(isinstance(value, float) for value in check.witness.values.values())


@pytest.mark.parametrize(("alpha", "truth"), [(1, Truth.HOLDS), (-4, Truth.FAILS)])
def test_corollary_1_plays_the_duplicated_game(alpha, truth):
    # With the wrong α the losses are 4⁵ times too large, so T3_proof comes too soon.
    constants = check_assumptions("euclidean").constants
    case = (Euclidean(), constants, Fraction(alpha), Fraction(1, 10**6), Fraction(1, 1000), 4)
    assert judge(lambda: statements.corollary_1(*case)).truth is truth


@pytest.mark.parametrize("name", ["lemma-3", "theorem-3"])
def test_a_single_example_is_a_game_in_which_somebody_moves(name):
    games = []
    entry = changing(name, game=lambda game: games.append(game) or game)
    assert check_built_in(entry, examples=1).verdict == "tested"
    (game,) = games
    assert game.duality_gap(("1/2", "1/2"), ("1/2", "1/2")) > 0


@pytest.mark.parametrize("E", [-1, 1])
def test_proposition_1_is_decided_where_clipping_begins(E):
    constants = check_assumptions("euclidean").constants
    case = (Euclidean(), constants, Fraction(10), Fraction(E), Fraction(2))
    assert judge(lambda: statements.proposition_1(*case)).truth is Truth.HOLDS_IF_EQUAL


def test_lemma_6_gets_a_short_exact_counterexample(proofs):
    outcome = proofs("lemmas", "euclidean", "--constants", "paper", "--examples", "8", "--json")
    refuted = [check for check in outcome.json["checks"] if check["verdict"] == "refuted"]
    assert (outcome.status, [check["name"] for check in refuted]) == (1, ["assumption-2-item-2"])
    delta, E = (Fraction(refuted[0]["witness"][name]) for name in ("delta", "E"))
    assert delta <= Fraction(1, 96000)
    assert 1 / (2 + 2 * delta) <= (1 - E) / 2
    assert (1 - (E - Fraction(1, 48000) + delta / 2)) / 2 < Fraction(1, 2) + Fraction(1, 192000)
    assert list(outcome.json["skipped"]) == ["corollary-1"]


@pytest.mark.usefixtures("without_shrinking")
def test_a_known_failure_that_the_examples_miss_is_still_reported():
    result = check_lemmas("euclidean", constants="paper", delta_prime="6.9445e-6", examples=1)
    assert verdicts(result)["assumption-2-item-2"] == "refuted"


@pytest.mark.parametrize(
    ("formula", "skipped", "others"),
    [
        ("x*log(x) + x^2", {"theorem-3", "corollary-1"}, {}),
        ("x^2/2 + (x - 1/2)^3", {"lemma-3", "theorem-3", "corollary-1"}, {}),
        (
            "1/x",
            {"theorem-3", "corollary-1"},
            {"assumption-2-item-1": "refuted", "assumption-2-item-2": "undecided"},
        ),
        (
            "-x^2",
            {"lemma-1", "proposition-1", "lemma-3", "lemma-4", "theorem-3", "corollary-1"},
            {"assumption-1": "refuted"} | {f"assumption-2-item-{i}": "undecided" for i in (1, 2)},
        ),
    ],
)
@pytest.mark.usefixtures("without_shrinking")
def test_users_regularizers(formula, skipped, others):
    result = check_lemmas(formula, examples=4)
    assert result.skipped.keys() == skipped
    assert verdicts(result) == dict.fromkeys(BY_NAME.keys() - skipped, "tested") | others
    assert "does not apply" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--examples", "0"], "examples"),
        (["--seed", "x"], "seed"),
        (["--c2", "1"], "name it"),
        (["--time-limit", "abc"], "time"),
    ],
)
def test_bad_input(proofs, arguments, cause):
    outcome = proofs("lemmas", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
