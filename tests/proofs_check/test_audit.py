from dataclasses import replace
from fractions import Fraction

import pytest

import proofs_check
from precise_dynamics import InputError
from proofs_check import Audit, Claim, Verdict
from proofs_check.forgetful.claims.theorems import claim_2_bound
from tests.benchmarks.second_solver import cvc5_answer

EXPECTED = {
    "proved": "lemma-1 proposition-1 proposition-2 lemma-2 lemma-3 lemma-4 lemma-7 lemma-8 claim-2 "
    "theorem-1 theorem-1-varying-steps theorem-2 theorem-3 corollary-1 claim-2-bound",
    "refuted": "lemma-5 lemma-6 lemma-7-printed",
}


def test_verdicts(audited):
    forgetfulness, opgd = audited.papers.values()
    expected = {name: verdict for verdict, names in EXPECTED.items() for name in names.split()}
    assert {claim.id: claim.verdict for claim in forgetfulness} == expected
    assert opgd
    assert all(claim.id.startswith("opgd-") for claim in opgd)
    assert audited.is_decided
    assert all(claim.method for claim in audited)
    refuted = {claim.id for claim in audited if claim.verdict == "refuted"}
    assert {claim.id for claim in audited if claim.witness} == refuted | {"claim-2-bound"}


def test_each_row_says_what_it_trusts_and_whose_it_is(audited):
    assert all(claim.trusts for claim in audited)
    for name in ("theorem-1", "theorem-2", "corollary-1"):
        assert {"induction", "Archimedean"} <= set(" ".join(audited[name].trusts).split())
    assert {claim.id: claim.verdict for claim in audited if claim.ours} == dict.fromkeys(
        (
            "claim-2-bound",
            "theorem-1-varying-steps",
            "opgd-kernel-constant",
            "opgd-response",
            "opgd-kernel-rate",
        ),
        "proved",
    )


def test_the_bound_in_claim_2(audited):
    claim, T2_exists = audited["claim-2-bound"], audited["claim-2"]
    assert claim.witness.values == {"delta": Fraction(1, 10**6), "eta": Fraction(1, 10), "t": 346}
    assert "from Th until T2" in claim.repair  # Later, x falls again.
    assert "refutes no statement" in claim.caveat
    assert claim_2_bound(replace(T2_exists, verdict=Verdict.UNDECIDED)).repair is None
    assert claim_2_bound(T2_exists, delta=Fraction(1, 100)).verdict == "undecided"
    assert claim_2_bound(T2_exists, eta=Fraction(51, 100)).verdict == "undecided"


def test_cvc5_agrees_with_the_exported_obligations(audited, proofs, monkeypatch, tmp_path):
    monkeypatch.setattr(proofs_check, "audit", lambda progress: audited)
    assert proofs("audit", "--smt", tmp_path / "smt").status == 0
    files = sorted((tmp_path / "smt").glob("*.smt2"))
    assert len(files) == sum(len(claim.obligations) for claim in audited)
    scripts = {path.read_text(encoding="utf-8").split("(set-logic")[1] for path in files}
    answers = [cvc5_answer(f"(set-logic{script}", effort=5000) for script in sorted(scripts)]
    assert set(answers) <= {"unsat", "unknown"}
    assert answers.count("unsat") > len(answers) / 3
    assert cvc5_answer("(set-logic QF_NRA)(check-sat)") == "sat"


def test_the_command(audited, proofs, monkeypatch, tmp_path):
    monkeypatch.setattr(proofs_check, "audit", lambda progress: audited)
    outcome = proofs("audit", "--json", "--out", tmp_path / "audit.md")
    assert outcome.status == 0
    report, table = (tmp_path / "audit.md").read_text(encoding="utf-8"), proofs("audit").out
    for claim, shown in zip(audited, outcome.json["claims"], strict=True):
        assert {"id", "verdict", "witness", "repair", "ours"} <= shown.keys()
        assert shown["trusts"] == list(claim.trusts)
        assert f"| `{claim.id}` | {shown['verdict']} |" in report
        assert f"\n{claim.id} " in table
    assert report.count("**Method:**") == table.count(" method: ") == len(audited.claims)
    assert report.count("**Trusts:**") == table.count(" trusts: ") == len(audited.claims)
    assert report.count("| (ours) ") == table.count(" source: ours") == 5


def test_a_report_that_cannot_be_written_loses_no_other_output(
    audited, proofs, monkeypatch, tmp_path
):
    def refuse(self, path):
        raise InputError("cannot write it")

    monkeypatch.setattr(proofs_check, "audit", lambda progress: Audit({"": [audited["lemma-1"]]}))
    monkeypatch.setattr(Audit, "save", refuse)
    outcome = proofs("audit", "--out", tmp_path / "audit.md", "--smt", tmp_path / "smt")
    assert (outcome.status, "lemma-1" in outcome.out) == (2, True)
    assert any((tmp_path / "smt").iterdir())


def test_an_undecided_claim_exits_3_and_text_stays_text(proofs, monkeypatch):
    audited = Audit({"A paper": [Claim("open", "|x| < 2*y*z", Verdict.UNDECIDED, "none")]})
    monkeypatch.setattr(proofs_check, "audit", lambda progress: audited)
    assert proofs("audit").status == 3
    assert r"| \|x\| \< 2\*y\*z |" in audited.to_markdown()


@pytest.mark.parametrize("name", ["missing/audit.md", "audit.py"])
def test_a_bad_path_is_refused_before_the_work(proofs, monkeypatch, tmp_path, name):
    monkeypatch.setattr(proofs_check, "audit", None)
    outcome = proofs("audit", "--out", tmp_path / name)
    assert (outcome.status, "cannot write" in outcome.err) == (2, True)


def test_a_bad_folder_is_refused_before_the_work(proofs, monkeypatch, tmp_path):
    monkeypatch.setattr(proofs_check, "audit", None)
    (tmp_path / "taken").touch()
    outcome = proofs("audit", "--smt", tmp_path / "taken")
    assert (outcome.status, "cannot write" in outcome.err) == (2, True)
