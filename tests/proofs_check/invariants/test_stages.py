import json
from dataclasses import replace
from fractions import Fraction

import pytest

from precise_dynamics import OFTRL, OGDA, OOMD, InputError
from proofs_check.invariants import (
    AnyChoiceMap,
    Function,
    Law,
    Play,
    Stage,
    exp,
    floor,
    log,
    on_entry,
    parameters,
    prove_by_invariants,
    sqrt,
    varying_step,
)

a, eta, epsilon, L = parameters("a eta epsilon L")
F = AnyChoiceMap(L)
# The first row is better by a, whatever the column.
PLAY = Play([[0, 0], [a, a]], OFTRL("euclidean", eta.traced), choice_map=F)
_, TOTAL, LATEST, _ = PLAY.state_x
TARGET = F.inverse(1 - epsilon)
GIVEN = [a > 0, eta > 0, epsilon > 0, epsilon < 1]
LEARNING = Stage(
    "learning", [LATEST <= 0], until=eta * TOTAL <= TARGET, falls=eta * TOTAL - TARGET, by=eta * a
)
SETTLED = Stage("settled", [LATEST <= 0, eta * TOTAL <= TARGET])
CLOSE = PLAY.gap <= a * epsilon


def prove(stages=(LEARNING, SETTLED), play=PLAY, **changes):
    return prove_by_invariants(play, stages, **{"given": GIVEN, "conclusion": CLOSE} | changes)


def test_a_proof_says_what_it_trusts():
    proof = prove()
    assert (proof.verdict, proof.breaking_state) == ("proved", None)
    assert all(obligation.is_proved for obligation in proof.obligations)
    for trusted in ("z3", "induction", "Archimedean", "intermediate value", "never rises"):
        assert trusted in repr(proof)
    assert json.loads(json.dumps(proof.to_json()))["trusts"] == list(proof.trusts)


@pytest.mark.parametrize(
    ("stages", "failure"),
    [
        ([replace(LEARNING, invariant=[LATEST < 0]), SETTLED], "entering stage learning"),
        ([replace(LEARNING, invariant=[TOTAL >= 0]), SETTLED], "learning, in the next round"),
        ([replace(LEARNING, until=eta * TOTAL <= TARGET + 1), SETTLED], "entering stage settled"),
        ([replace(LEARNING, by=2 * eta * a), SETTLED], "falls by"),
        ([replace(LEARNING, by=0), SETTLED], "learning ends: 0 > 0"),
        ([replace(LEARNING, falls=eta * TOTAL), SETTLED], "≥ 0 does not"),
        ([replace(LEARNING, hints=[TOTAL <= 0]), SETTLED], "learning, hint"),
        ([LEARNING, replace(SETTLED, entry_hints=[LATEST < 0])], "entering stage settled"),
        ([LEARNING, replace(SETTLED, invariant=[LATEST <= 0])], "conclusion"),
    ],
)
def test_each_kind_of_obligation_can_fail(stages, failure):
    proof = prove(stages)
    assert proof.verdict == "undecided"
    assert failure in proof.reason
    assert not proof.obligations[-1].is_proved
    assert "trusts" not in repr(proof)


def test_a_failure_shows_the_state_that_breaks_it():
    proof = prove([replace(LEARNING, invariant=[TOTAL >= -1]), SETTLED])
    state = proof.breaking_state
    assert state["state_x[1]"] - state["a"] < -1 <= state["state_x[1]"]
    assert "state_x[1]" in repr(proof)


def test_hints_and_lemmas_add_no_facts():
    assert prove(lemmas=[a > 1]).verdict == prove(hints=[a > 1]).verdict == "undecided"
    outsider = Law(lambda u: F(u) > 2)
    for options in ({"lemmas": [outsider.at(0)]}, {"hints": [outsider.at(0)]}):
        with pytest.raises(InputError, match="not a hypothesis"):
            prove(**options)
    with pytest.raises(InputError, match="not a hypothesis"):
        prove([replace(LEARNING, entry_hints=[outsider.at(TOTAL)]), SETTLED])


def test_a_law_serves_only_where_a_hint_says():
    f = Function("f")
    grows = Law(lambda t: f(t) >= t)
    options = {"given": [*GIVEN, grows], "conclusion": f(PLAY.t) >= 1}
    always = [Stage("always", [PLAY.t >= 1])]
    assert prove(always, hints=[grows.at(PLAY.t)], **options).verdict == "proved"
    assert prove(always, hints=[grows.at(1)], **options).verdict == "undecided"


@pytest.mark.parametrize(
    "contradiction",
    [
        a < 0,
        L <= 0,
        F(1) > F(0),
        floor(a) > a,
        Law(lambda u: F(u) >= u),
        Law(lambda u: F(u) >= "1/10"),
        Law(lambda u: u * u >= u),
        Law(lambda u, v: a * u >= a * v),
        Law(lambda u: Function("f")(u) ** 2 == u * u - u),
    ],
    ids=repr,
)
def test_contradictory_hypotheses_are_an_error(contradiction):
    with pytest.raises(InputError, match="contradict"):
        prove(given=[*GIVEN, contradiction])


def test_a_law_that_is_contradictory_only_where_it_is_used():
    law = Law(lambda u: (u == 7).implies(a < 0))
    with pytest.raises(InputError, match="contradict"):
        prove(given=[*GIVEN, law], lemmas=[law.at(7)], conclusion=PLAY.gap < 0)


def test_laws_that_some_parameters_meet():
    laws = [Law(lambda u: a * abs(u) >= u), Law(lambda u: (u > 0).implies(a / u > 0))]
    options = {"lemmas": [laws[0].at(1)], "conclusion": a >= 1}
    assert prove(given=[*GIVEN, *laws], **options).verdict == "proved"


def test_an_invariant_may_be_a_generator():
    stage = Stage("always", (weight > 5 for weight in PLAY.x))
    assert "entering stage always" in prove([stage], conclusion=a > 0).reason


def test_next_advances_only_its_own_run():
    with pytest.raises(InputError, match="another Play"):
        PLAY.next(VARYING.t)


def test_with_alternation_the_losses_are_those_of_x():
    play = Play([[a, 0], [0, a]], OGDA(eta.traced), alternate=True)
    at_rest = Stage("at rest", [part == 0 for part in play.state_x + play.state_y])
    assert prove([at_rest], play, conclusion=play.gap == 0).verdict == "proved"


class Keeps:
    """Plays its start for ever, times a factor."""

    def __init__(self, factor):
        self.factor = factor

    def start(self, strategy):
        return (strategy,)

    def play(self, state):
        return state[0] * self.factor

    def update(self, state, strategy, losses):
        return state


@pytest.mark.parametrize(("factor", "verdict"), [(1, "proved"), (0, "undecided"), (2, "undecided")])
def test_an_own_rule_must_play_probabilities(factor, verdict):
    play = Play([[1, -1], [-1, 1]], Keeps(factor))
    assert prove([Stage("always", [])], play, conclusion=play.gap == 0).verdict == verdict


def test_values_on_entry():
    start = on_entry("later", PLAY.t)
    stages = [
        Stage("early", [PLAY.t < 6], until=PLAY.t >= 5, falls=5 - PLAY.t, by=1),
        Stage("later", [start >= 5, start < 6], PLAY.t >= 2 * start, 2 * start - PLAY.t, 1),
    ]
    assert prove(stages, conclusion=PLAY.t >= 10).verdict == "proved"
    assert prove(stages, conclusion=PLAY.t >= 11).verdict == "undecided"
    assert prove(stages, conclusion=PLAY.t == start).verdict == "undecided"


STEP = varying_step()
VARYING = Play([[0, 0], [a, a]], OOMD("entropy", STEP.traced), choice_map=F)


def test_two_varying_steps_are_independent():
    first, second = varying_step(), varying_step()
    assert prove([Stage("always", [])], conclusion=first == second).verdict == "undecided"


def test_a_varying_step_is_new_in_each_round():
    anchor, latest, _ = VARYING.state_x
    options = {"play": VARYING, "given": [a > 0, epsilon > 0, epsilon < 1, STEP <= 1]}
    learning = Stage(
        "learning",
        [latest <= 0, latest >= -a, anchor == -a * VARYING.step_sum],
        until=anchor <= TARGET,
        falls=anchor - TARGET,
        by=STEP * a,
    )
    close = VARYING.gap <= a * epsilon
    proof = prove([learning], conclusion=close, **options)
    assert (proof.verdict, "diverges" in repr(proof)) == ("proved", True)
    # Squares of steps may have a finite sum, and no step is bounded away from 0.
    for by in (STEP * STEP * a, a / 1000):
        assert prove([replace(learning, by=by)], conclusion=close, **options).verdict == "undecided"
    same = on_entry("same", STEP) == STEP
    assert prove([Stage("same", [same])], conclusion=same, **options).verdict == "undecided"


@pytest.mark.parametrize(
    ("stages", "options", "message"),
    [
        ([], {}, "at least one Stage"),
        ([LATEST <= 0], {}, "must be a Stage"),
        ([SETTLED, LEARNING], {}, "only the last"),
        ([replace(LEARNING, falls=None)], {}, "needs until, falls and by"),
        ([LEARNING, LEARNING], {}, "name of its own"),
        ([replace(LEARNING, by=-LATEST)], {}, "cannot mention state_x"),
        ([replace(LEARNING, invariant=[on_entry("settled", TOTAL) < 0]), SETTLED], {}, "begun"),
        ([Stage("s", [on_entry("s", on_entry("s", TOTAL)) <= 0])], {}, "begun"),
        ([Stage("s", [VARYING.t >= 1])], {}, "another Play"),
        ([Stage("s", [VARYING.next(STEP) > 0])], {}, "cannot mention next"),
        ([Stage("s", [True])], {}, "expected a comparison"),
        ([SETTLED], {"given": [TOTAL < 0]}, "hypothesis cannot mention"),
        ([SETTLED], {"given": [on_entry("settled", TOTAL) < 0]}, "hypothesis cannot mention"),
        ([SETTLED], {"conclusion": []}, "at least one condition"),
        ([SETTLED], {"time_limit": 0}, "time limit"),
        ([SETTLED], {"play": None}, "must be a Play"),
    ],
)
def test_bad_input(stages, options, message):
    with pytest.raises(InputError, match=message):
        prove(stages, **options)


def test_the_time_limit():
    proof = prove(time_limit="1e-9")
    assert (proof.verdict, proof.breaking_state) == ("undecided", None)
    assert "time limit" in proof.reason


def test_a_round_must_be_defined():
    for entry, step in ((a, 1 / eta.traced), (a, (1 / eta).traced), (1 / a, 1)):
        play = Play([[0, 0], [entry, a]], OGDA(step))
        always = [Stage("always", [play.t >= 1])]
        assert prove(always, play, conclusion=play.t > 0).verdict == "proved"
        assert "is defined" in prove(always, play, conclusion=play.t > 0, given=[]).reason
    play = Play([[0, 0], [a, a]], OGDA(), start_x=[a, 1 - a])
    always = [Stage("always", [play.t >= 1])]
    assert "is defined" in prove(always, play, conclusion=play.t > 0).reason
    within = [a >= 0, a <= Fraction(1, 2)]
    assert prove(always, play, conclusion=play.t > 0, given=within).verdict == "proved"


@pytest.mark.parametrize("entry", [sqrt(a), log(a)], ids=repr)
def test_an_entry_must_be_real(entry):
    play = Play([[entry, 0], [0, 1]], OGDA())
    always = [Stage("always", [play.t >= 1])]
    assert prove(always, play, conclusion=play.t > 0).verdict == "proved"
    assert "is defined" in prove(always, play, conclusion=play.t > 0, given=[a < 0]).reason


def test_what_the_solver_cannot_know_is_listed_as_trusted():
    def trusts(play, *given):
        return repr(prove([Stage("s", [play.t >= 1])], play, conclusion=play.t > 0, given=given))

    vacuous, rounded = "that some parameters meet", "0.3333333333333333 is meant exactly"
    plain = Play([[1, 0], [0, 1]], OGDA("1/3"))
    assert vacuous in trusts(plain, a >= 1, exp(a) <= "5/2")
    assert rounded in trusts(Play([[1, 0], [0, 1]], OGDA(1 / 3)))
    assert not any(text in trusts(plain, a >= 1) for text in (vacuous, rounded))


def test_saving_replaces_only_its_own_files(tmp_path):
    folder = tmp_path / "new" / "smt"
    long, short = prove(), prove([Stage("a\n(assert false)", [PLAY.t >= 1])])
    long.save_smt(folder)
    assert len(list(folder.iterdir())) == len(long.obligations) > len(short.obligations)
    (folder / "proof-999.smt2").write_text("mine")
    short.save_smt(folder)
    assert len(list(folder.iterdir())) == len(short.obligations) + 1
    assert (folder / "proof-999.smt2").read_text() == "mine"
    assert "\n(assert false)" not in (folder / "proof-001.smt2").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="cannot write to the folder"):
        long.save_smt(folder / "proof-999.smt2")
    with pytest.raises(InputError, match="the name"):
        long.save_smt(folder, "../proof")
