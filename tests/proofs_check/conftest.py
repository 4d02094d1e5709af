import hypothesis
import pytest

from proofs_check import audit
from proofs_check.invariants.smt import Solver
from proofs_check.lemmas import sampling

_ANSWERS = {}


def _remember_answers(patch):
    """z3's answer depends on the text and the effort alone, and many proofs begin alike."""
    ask = Solver.ask

    def remembering(solver, script, effort, attempt):
        if (key := (script.text, effort, attempt)) in _ANSWERS:
            return _ANSWERS[key]
        answer = ask(solver, script, effort, attempt)
        if not (answer.values or solver.is_out_of_time):  # Values belong to one script's terms.
            _ANSWERS[key] = answer
        return answer

    patch.setattr(Solver, "ask", remembering)


@pytest.fixture
def remembered_answers(monkeypatch):
    _remember_answers(monkeypatch)


@pytest.fixture(scope="session")
def audited():
    with pytest.MonkeyPatch.context() as patch:
        _remember_answers(patch)
        return audit()


@pytest.fixture
def without_shrinking(monkeypatch):
    """For a test that needs a counterexample, and not the simplest one."""
    usual, phases = sampling._settings, [hypothesis.Phase.generate]
    monkeypatch.setattr(
        sampling, "_settings", lambda examples: hypothesis.settings(usual(examples), phases=phases)
    )
