import json
import math
from dataclasses import replace
from fractions import Fraction

import pytest

from precise_dynamics import Entropy, Euclidean, InputError
from proofs_check import Check, Verdict, check_assumptions, check_theorem
from proofs_check.forgetful import instance, theorem
from proofs_check.forgetful.instance import Instance

CONSTANTS = check_assumptions("euclidean").constants


@pytest.fixture(scope="module")
def case():
    return Instance(Euclidean(), CONSTANTS, Fraction(1, 10**6), Fraction(1, 2))


def test_entropy_with_the_papers_lipschitz_constant(proofs):
    arguments = ("entropy", "--lipschitz", "1/2", "--delta", "1e-6", "--eta", "0.1", "--json")
    outcome = proofs("theorem", *arguments)
    shown = outcome.json
    assert (outcome.status, shown["verdict"]) == (0, "proved")
    assert (shown["delta"], shown["eta"]) == ("1e-6", "1/10")
    rounds = [shown[name] for name in ("Ts", "T1", "T", "T2", "T3_proof", "T3")]
    assert rounds == [48, 346, 249791, 25962213, 25962834, 51924058]
    assert float(shown["gap"]) == pytest.approx(1.6e-5, rel=0.01)
    assert {check["verdict"] for check in shown["checks"]} == {"proved"}
    names = {check["name"] for check in shown["checks"]}
    assert {"Assumption 1", "δ < δ̂", "lemma-2", "ηδ ≤ δ/(4L)", "Gap ≥ c2 at T3_proof"} <= names


def test_defaults_and_progress():
    reports = []
    result = check_theorem("euclidean", progress=lambda *report: reports.append(report))
    assert result.verdict == "proved"
    assert (result.delta, result.eta) == (CONSTANTS.delta_hat.exact / 2, Fraction(1, 2))
    assert reports[-1] == (len(result.steps), len(result.steps))
    assert f"{result.T3_proof:,}" in repr(result)
    assert "≥ c1/(3ηLδ)" in result._repr_html_()


def test_a_formula_with_irrational_defaults():
    result = check_theorem("x^2", lipschitz="sqrt(2)/4")
    assert result.verdict == "proved"
    assert result.eta == Fraction("0.7071067")
    assert 0.49 < result.delta / result.assumptions.constants.delta_hat.bounds()[0] <= 0.5


@pytest.mark.parametrize(
    ("options", "needs"),
    [
        ({"delta": "0.01"}, "δ < δ̂"),
        ({"delta": CONSTANTS.delta_hat.exact}, "δ < δ̂"),
        ({"eta": "0.5000001"}, "η ≤ 1/(4L)"),
    ],
)
def test_outside_the_range_nothing_is_concluded(options, needs):
    result = check_theorem("euclidean", **options)
    assert (result.verdict, result.witness) == ("undecided", None)
    assert result.reason == f"outside the theorem's range, which needs {needs}"
    assert result.T1 < result.T2 < result.T3


def test_what_cannot_be_told_from_the_edge_is_not_called_outside():
    eta = Fraction(math.isqrt(10**2000 // 2), 10**1000)  # Just below 1/(4L).
    result = check_theorem("x^2", lipschitz="sqrt(2)/4", eta=eta, delta="1e-90")
    assert result.verdict == "undecided"
    assert result.reason == "too near the edge of the theorem's range, which needs η ≤ 1/(4L)"


@pytest.mark.parametrize(
    ("arguments", "cause", "has_rounds"),
    [
        (["-x^2"], "Assumption 1 is refuted", False),
        (["1/x"], "item 1 is refuted", False),
        (["euclidean", "--constants", "paper"], "item 2 is refuted", True),
        (["euclidean", "--c2", "0.1", "--delta", "0.01"], "item 2 is refuted", True),
        (["euclidean", "--delta", "1e-90"], "out of reach", False),
        (["euclidean", "--delta", "1e-79", "--time-limit", "1e-9"], "", False),
    ],
)
def test_it_prints_what_it_has(proofs, arguments, cause, has_rounds):
    outcome = proofs("theorem", *arguments, "--json")
    assert (outcome.status, outcome.json["verdict"]) == (3, "undecided")
    assert cause in outcome.json["reason"]
    assert (outcome.json["T2"] is not None) == has_rounds


def test_what_is_known_stands_when_the_trajectory_runs_out_of_time(monkeypatch):
    monkeypatch.setattr(theorem, "TRAJECTORY_SECONDS", 0.3)
    result = check_theorem("log", delta="1e-70")
    assert (result.verdict, result.applies, result.T2) == ("undecided", True, None)
    assert "time limit" in result.reason
    assert "c1/(3ηLδ)" in repr(result)


@pytest.mark.parametrize("name", ["delta", "eta", "digits", "time_limit"])
def test_bad_input(name):
    with pytest.raises(InputError, match=name.split("_")[0]):
        check_theorem("entropy", **{name: "-1"})


def refuted_steps(case):
    return {check.name for step in instance.proof_steps(case) if (check := step()).witness}


def test_every_step_can_fail(case):
    def altered(constants=None, stages=None, **rounds):
        copy = Instance(Euclidean(), CONSTANTS, case.delta, case.eta)
        changed = {k: CONSTANTS.constant(Fraction(v)) for k, v in (constants or {}).items()}
        copy.constants = replace(CONSTANTS, **changed)
        known = {"orbit": case.orbit, "T": case.T, "overshoot": case.overshoot}
        vars(copy).update(known | rounds, stages=replace(case.stages, **stages or {}))
        return refuted_steps(copy)

    assert not altered()
    assert altered({"c2": "1/1000"}) == {"y ≥ 1/2 + c2 at T3_proof", "Gap ≥ c2 at T3_proof"}
    failures = [
        altered({"L": "1/10000"}),
        altered({"c1": "3"}),
        altered(stages={"Ts": case.stages.T1 + 1, "T1": case.stages.T1 + 2}),
        altered(stages={"T1": 1}, T=1),
        altered(T=case.stages.T2),
        altered(overshoot=case.stages.T3 + 2 - case.stages.T2),
    ]
    every = {step().name for step in instance.proof_steps(case)}
    assert every == set().union(*failures, altered({"c2": "1/1000"}))


def test_a_bound_that_fails_only_inside_a_leap_is_caught():
    """x's argument is lowest in one round near T2; a sample would miss it."""
    case = Instance(Entropy(), CONSTANTS, Fraction(1, 10**5), Fraction(1))
    total, T2 = case.orbit.round.states[0][1], case.stages.T2
    pipes = [point.leap.flowpipe for point in case.orbit.search.checkpoints.points if point.leap]
    assert any(pipe.first < T2 - 2 < pipe.last for pipe in pipes)
    lowest = Fraction(case.orbit.enclose(total, T2).str(25, radius=False))
    margin = Fraction(1, 10**12)
    assert not instance.stays_at_least(case, "", total, lowest - margin, 1, case.stages.T3).witness
    check = instance.stays_at_least(case, "", total, lowest + margin, 1, case.stages.T3)
    assert check.witness.values["t"] == T2


def test_a_bound_too_close_to_tell_is_undecided(case):
    x, near = case.orbit.round.x[0], (Fraction(49, 100), Fraction(51, 100))
    assert instance._stays_above(case, "", x, near, 1, 5).verdict == "undecided"
    assert instance.stays_at_least(case, "", x, 0, 5, 4).verdict == "undecided"


def test_a_failed_step_in_range_refutes(monkeypatch):
    def broken(case):
        return [lambda: instance.count_at_least(case, "T1 ≥ T2", case.stages.T1, case.stages.T2)]

    monkeypatch.setattr(theorem, "proof_steps", broken)
    result = check_theorem("euclidean")
    assert (result.verdict, result.witness.values["eta"]) == ("refuted", Fraction(1, 2))
    assert json.loads(json.dumps(result.to_json()))["reason"].startswith("T1 ≥ T2")
    unproved = (Check("a side condition", Verdict.UNDECIDED, ""),)
    assert replace(result, steps=result.scope, algebra=unproved).verdict == "undecided"


@pytest.mark.parametrize("name", ["entropy", "euclidean", "log", "tsallis:1/2", "tsallis:1/10"])
def test_the_papers_figures_are_outside_its_range(name):
    constants = check_assumptions(name, constants="paper").constants
    assert float(constants.delta_hat) < 1e-5
