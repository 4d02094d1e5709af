import gc
import importlib
import json
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The imported libraries are a great many objects, which every full collection would visit."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def result(self):
        """The JSON without the keys that every command adds."""
        assert set(self.json["made_by"]) == {"precise-dynamics", "FLINT"}
        return {k: v for k, v in self.json.items() if k not in ("parameters", "made_by")}


def _runner(module, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            importlib.import_module(module).main([str(a) for a in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def dynamics(capsys):
    """Run `precise-dynamics` in this process."""
    return _runner("precise_dynamics.cli", capsys)


@pytest.fixture
def proofs(capsys):
    """Run `proofs-check` in this process."""
    return _runner("proofs_check.cli", capsys)


@pytest.fixture(autouse=True, scope="session")
def _no_verdict_passes_for_none():
    """A refuted result is false, so in the source `result or other` would lose a refutation."""
    from proofs_check.verdicts import Judged

    truth = Judged.__bool__

    def checked(result):
        assert not sys._getframe(1).f_globals["__name__"].startswith("proofs_check.")
        return truth(result)

    Judged.__bool__ = checked
