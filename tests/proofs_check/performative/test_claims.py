import json
from dataclasses import replace

import pytest
import sympy

from precise_dynamics.performative import OPGD, Linear, Schedule, example
from proofs_check.performative import findings, spectrum

VERDICTS = {
    "proved": "assumption-7 linear-game kernel-constant kernel-game assumption-9 response "
    "kernel-rate",
    "tested": "theorem-1",
    "refuted": "ridge linear-schedule kernel-sign assumption-10 kernel-schedule",
}


@pytest.fixture(scope="module")
def found(audited):
    return {claim.id: claim for claim in audited if claim.id.startswith("opgd-")}


def test_verdicts(found):
    expected = {
        f"opgd-{name}": verdict for verdict, names in VERDICTS.items() for name in names.split()
    }
    assert {name: claim.verdict for name, claim in found.items()} == expected
    for claim in found.values():
        assert (json.loads(json.dumps(claim.to_json()))["witness"] is None) == (
            claim.verdict != "refuted"
        )


def test_witnesses_and_repairs(found):
    assert found["opgd-linear-schedule"].repair == "ν = 24/s and t0 = 185"
    assert "180.753" in found["opgd-kernel-schedule"].witness.text
    assert found["opgd-assumption-10"].repair == "α > 3/4"
    assert "in round 2,597" in found["opgd-kernel-rate"].method


def test_eigenvalues():
    expected = 960 / (2 * sympy.pi * spectrum.FREQUENCY) ** 4
    assert spectrum.eigenvalue(-spectrum.PRINTED_FACTOR) == expected


def test_verdicts_follow_their_inputs():
    linear = example("linear")
    admissible = OPGD(Linear(), Schedule.theorem1(tau=2, l1="1/12", l2="2/3", R=1))
    assert (
        findings.linear_schedule(replace(linear, methods={"opgd": admissible})).verdict == "proved"
    )
    assert findings.ridge_term(sympy.S.Half).verdict == "proved"
    assert findings.game_claim("linear", linear.game, (1, 1)).verdict == "refuted"


def test_each_proved_row_can_fail():
    linear, kernel = example("linear"), example("kernel")
    assert findings.assumption_7(R="0.59").verdict == "refuted"
    assert findings.game_claim("kernel", kernel.game, (sympy.S.Half, 1)).verdict == "refuted"
    assert findings.smoothness_claim(9, 0, sympy.Rational(1, 5)).verdict == "refuted"
    assert findings.kernel_constant(1 - spectrum.PRINTED_FACTOR).verdict == "undecided"
    assert findings.response_function(linear.game).verdict == "undecided"
    assert findings.kernel_rate(kernel, first=3000, steps=4000).verdict == "undecided"
