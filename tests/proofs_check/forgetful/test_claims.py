import json
from fractions import Fraction
from itertools import takewhile

import pytest
import sympy

from proofs_check import Verdict, side_conditions
from proofs_check.forgetful.claims import side_conditions as joins
from proofs_check.forgetful.claims import stated_constants
from proofs_check.forgetful.claims.side_conditions import is_nonnegative, up_to


@pytest.fixture(scope="module")
def claims(audited):
    static = takewhile(lambda claim: claim.id != "claim-2", audited)
    return {claim.id: claim for claim in static}


def test_verdicts(claims):
    assert {name: claim.verdict for name, claim in claims.items()} == {
        "lemma-1": "proved",
        "proposition-1": "proved",
        "proposition-2": "proved",
        "lemma-2": "proved",
        "lemma-4": "proved",
        "lemma-5": "refuted",
        "lemma-6": "refuted",
        "lemma-7": "proved",
        "lemma-7-printed": "refuted",
        "lemma-8": "proved",
    }
    assert "no other δ′" in claims["lemma-7-printed"].method
    with_caveat = {name for name in claims if claims[name].caveat}
    assert with_caveat == {
        "lemma-7",
        "lemma-7-printed",
        "lemma-8",
    }


def test_refuted_claims_have_a_witness_and_a_proved_repair(claims):
    for claim in claims.values():
        shown = json.loads(json.dumps(claim.to_json()))
        assert bool(shown["witness"]) == bool(shown["repair"]) == (claim.verdict == "refuted")
    assert claims["lemma-5"].witness.values["delta"] == Fraction(3, 2500000)
    assert "c1²/(1200L)" in claims["lemma-5"].repair
    assert "1.039933e-6" in claims["lemma-5"].repair
    assert "c1²/(720L)" in claims["lemma-6"].repair


def test_lemma_7_is_not_proved_with_a_larger_c2():
    assert stated_constants._stated("", "", "log", c2="F(-B) - 1/2").verdict == "refuted"


def test_side_conditions_are_proved():
    checks = side_conditions()
    assert len(checks) > 15
    assert Verdict.of_all(check.verdict for check in checks) == "proved"


def test_broken_side_conditions_are_not_proved():
    c1, delta, eta_L, T = joins.c1, joins.delta, joins.eta_L, joins.T
    broken = {
        "the floor loses nothing": T - c1 / (2 * eta_L * delta),
        "a smaller δ": c1**2 / 301 - delta,
        "a larger fall of y": eta_L * (1 / (2 * eta_L) - 1) / 5 - sympy.Rational(1, 19),
        "x ≥ 4/(4+δ) follows from x ≥ 1/(1+δ)": 1 / (1 + delta) - 4 / (4 + delta),
    }
    assert [check.verdict for check in side_conditions(broken)] == ["undecided"] * 4


def test_certificates_respect_ranges():
    s = sympy.Symbol("s", nonnegative=True)
    assert is_nonnegative(1 - up_to(sympy.S.One))
    assert not is_nonnegative(sympy.S.Half - up_to(sympy.S.One))
    assert not is_nonnegative(1 / s)
    assert not is_nonnegative(1 / (s - 1))
    assert not is_nonnegative(sympy.Symbol("anything"))


def test_one_verdict_never_passes_for_another():
    assert Verdict.of_all([Verdict.PROVED, Verdict.TESTED]) == "tested"
    assert Verdict.of_all([Verdict.UNDECIDED, Verdict.TESTED]) == "undecided"
    assert Verdict.of_all([Verdict.UNDECIDED, Verdict.REFUTED]) == "refuted"
    assert Verdict.of_all([]) == "undecided"
