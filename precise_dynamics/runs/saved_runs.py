"""The saved-run format, which docs/long-runs.md describes."""

from collections.abc import Iterable
from typing import Any

from precise_dynamics.engine import snapshot
from precise_dynamics.engine.orbit import Limits, Orbit
from precise_dynamics.engine.setup import Setup
from precise_dynamics.engine.snapshot import Json
from precise_dynamics.engine.trajectory import Trajectory, new_orbit
from precise_dynamics.errors import InputError
from precise_dynamics.files import PathLike
from precise_dynamics.games import MatrixGame
from precise_dynamics.learners import Rule, named_rule, rule_name, rule_options
from precise_dynamics.numbers.exact import fraction_text
from precise_dynamics.runs.documents import read_document, write_document
from precise_dynamics.text import abbreviate


def parameters_of(orbit: Orbit) -> Json:
    """Return everything that determines a run, with its numbers as exact text."""
    extent = {"steps": orbit.horizon, "digits": orbit.digits, "arithmetic": orbit.arithmetic}
    return describe_setup(orbit.dynamics.setup) | extent


def describe_setup(setup: Setup) -> Json:
    rule, rule_y = map(describe_rule, setup.rules)
    start_x, start_y = (list(map(fraction_text, start)) for start in setup.starts)
    return {
        "game": setup.game.to_dict(),
        "rule": rule,
        "rule_y": rule_y,
        "start_x": start_x,
        "start_y": start_y,
        "alternate": setup.alternate,
        "measures": list(setup.measures),
    }


def describe_rule(rule: Rule) -> dict[str, str]:
    """Return the options that rebuild a built-in rule, or only the name of a user's own."""
    options = rule_options(rule)
    regularizer = getattr(rule, "regularizer", None)
    is_own = regularizer and not type(regularizer).__module__.startswith("precise_dynamics.")
    return {"own": rule_name(rule)} if options is None or is_own else options


def write_run(run: Trajectory, path: PathLike, every: int | None, rounds: Iterable[Json]) -> None:
    binary = {
        "last": snapshot.dump_iterate(run.last),
        "orbit": snapshot.dump_orbit(run.orbit),
        "plot": snapshot.dump_record(run.record),
    }
    head = {"finished": True, **run.as_text(), "parameters": parameters_of(run.orbit)}
    write_document(path, {**head, "every": every, "binary": binary}, rounds)


def load_run(
    path: PathLike,
    *,
    rule: Rule | None = None,
    rule_y: Rule | None = None,
    limits: Limits | None = None,
) -> Trajectory:
    """Read a saved run without playing it again. A file holds no code: give your own rule again.

    `certified` repeats what the file says. `repeat()` proves the digits afresh.
    """
    with read_document(path) as data:
        if not data["finished"]:
            raise InputError("this is the checkpoint of an unfinished run; resume it")
        saved, binary = data["parameters"], data["binary"]
        rules = [_rule(saved["rule"], rule, "rule")]
        inherited = rule if rule_y is None and saved["rule_y"] == saved["rule"] else rule_y
        rules.append(_rule(saved["rule_y"], inherited, "rule_y"))
        options = {key: saved[key] for key in ("start_x", "start_y", "alternate", "measures")}
        game = MatrixGame.from_dict(saved["game"])
        setup = Setup.checked(game, rules[0], rule_y=rules[1], **options)
        orbit = new_orbit(setup, saved["steps"], saved["digits"], saved["arithmetic"], limits)
        # States that another release laid out differently are dropped: `at` then starts anew.
        fitted = snapshot.restore_orbit(orbit, binary["orbit"])
        if not fitted and (rule, rule_y) != (None, None):
            raise InputError(
                "it was saved with another rule than the one given, or another release"
            )
        last = snapshot.load_iterate(orbit, orbit.horizon, binary["last"])
        record = snapshot.load_record(orbit, binary["plot"])
        return Trajectory(orbit, orbit.horizon, (last, record))


def _rule(saved: Any, given: Rule | None, name: str) -> Rule:
    if given is not None:
        return given
    if "own" in saved:
        raise InputError(
            f"this run has a rule of your own, {abbreviate(repr(saved['own']))}; "
            f"give it again, as in load_run(path, {name}=…)"
        )
    return named_rule(**saved)
