from fractions import Fraction

import pytest
import sympy

import proofs_check.auditing
from proofs_check import Audit, Check, Claim, Verdict, Witness, audit, check_theorem
from proofs_check.auditing import theorems
from proofs_check.claims import algebraic

EXPECTED = {
    "proved": "lemma-1 proposition-1 proposition-2 lemma-2 lemma-3 lemma-4 lemma-7 theorem-3",
    "tested": "lemma-8 theorem-1 theorem-2 corollary-1",
    "refuted": "lemma-5 lemma-6 lemma-7-printed claim-2",
}


@pytest.fixture(scope="module")
def result():
    return audit()


def test_verdicts(result):
    forgetfulness, opgd = result.papers.values()
    expected = {name: verdict for verdict, names in EXPECTED.items() for name in names.split()}
    assert {claim.id: claim.verdict for claim in forgetfulness} == expected
    assert opgd
    assert all(claim.id.startswith("opgd-") for claim in opgd)
    assert result.is_decided
    assert all(
        claim.method and bool(claim.witness) == (claim.verdict == "refuted") for claim in result
    )


def test_the_theorem_is_checked_for_all_four_families(result):
    for name in ("entropy", "euclidean", "log", "tsallis:1/2"):
        assert f"proved for {name} (δ = " in result["theorem-1"].method
    assert "transcription" in result["theorem-1"].caveat


def test_claim_2_has_a_witness_and_a_repair(result):
    claim = result["claim-2"]
    assert claim.witness.values == {"delta": Fraction(1, 10**6), "eta": Fraction(1, 10), "t": 346}
    assert "from Th until T2" in claim.repair  # Later, x falls again.
    assert "only the bound" in claim.caveat


def test_the_command(result, proofs, monkeypatch, tmp_path):
    monkeypatch.setattr(proofs_check.auditing, "audit", lambda progress: result)
    outcome = proofs("audit", "--json", "--out", tmp_path / "audit.md")
    assert outcome.status == 0
    report, table = (tmp_path / "audit.md").read_text(encoding="utf-8"), proofs("audit").out
    for claim, shown in zip(result, outcome.json["claims"], strict=True):
        assert {"id", "verdict", "witness", "repair"} <= shown.keys()
        assert f"| `{claim.id}` | {shown['verdict']} |" in report
        assert f"\n{claim.id} " in table
    assert report.count("**Method:**") == table.count(" method: ") == len(result.claims)


def test_an_undecided_claim_exits_3_and_text_stays_text(proofs, monkeypatch):
    result = Audit({"A paper": [Claim("open", "|x| < 2*y*z", Verdict.UNDECIDED, "none")]})
    monkeypatch.setattr(proofs_check.auditing, "audit", lambda progress: result)
    assert proofs("audit").status == 3
    assert r"| \|x\| \< 2\*y\*z |" in result.to_markdown()


@pytest.mark.parametrize("name", ["missing/audit.md", "audit.py"])
def test_a_bad_path_is_refused_before_the_work(proofs, monkeypatch, tmp_path, name):
    monkeypatch.delattr(proofs_check.auditing, "audit")
    outcome = proofs("audit", "--out", tmp_path / name)
    assert (outcome.status, "cannot write" in outcome.err) == (2, True)


def test_verdicts_follow_the_evidence(monkeypatch):
    assert algebraic.theorem_3(excess=sympy.Rational(1, 100)).verdict == "undecided"
    assert algebraic.lemma_3(excess=sympy.Rational(1, 100)).verdict == "undecided"
    outside = check_theorem("euclidean", delta="0.01")
    assert theorems.theorem_1([outside]).verdict == "undecided"
    assert theorems.claim_2(outside).verdict == "undecided"
    assert theorems.theorem_2(after=10).verdict == "undecided"
    failure = Check("", Verdict.REFUTED, "", Witness("somewhere"))
    monkeypatch.setattr(theorems, "check_built_in", lambda _: failure)
    assert {claim.verdict for claim in theorems.duplication_claims()} == {"refuted"}
