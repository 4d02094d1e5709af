"""`verify` proves what is true, refutes what is false, and trusts nothing in a file."""

import builtins
import copy
import json
import pickle
import random
import time
from functools import cache

import pytest

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    InputError,
    LimitError,
    RegretMatchingPlus,
    a_delta,
    jordan_game,
    load_run,
    rock_paper_scissors,
    save_certificate,
    save_run,
    simulate,
    stage_times,
    verify,
)
from precise_dynamics.base.documents import checksum
from precise_dynamics.engine.search.driver import Search
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs.certificates.parts import system_part
from precise_dynamics.tracing import log
from tests.engine.search.cases import CHAOTIC, PAIR, WIDE, run_on
from tests.stored.cases import GAME, MEASURES, OWN

RESULTS = {
    "1000 digits": lambda: simulate(a_delta("1/100"), OMWU(), 700),
    "one round": lambda: run_on([[0]], OMWU(), 1),
    "tiny weight": lambda: run_on([[20000, 0], [0, 0]], OMWU(), 2),
    "chaos": lambda: run_on(CHAOTIC, OMWU(3), 400),
    "measures": lambda: simulate(GAME, OGDA(), 12, digits=30, measures=[*MEASURES, "kl"]),
    "ties": lambda: simulate(rock_paper_scissors(), RegretMatchingPlus(), 90, digits=9),
    "formula": lambda: run_on(WIDE, OFTRL("x*log(x) + x^2", "1/sqrt(7)"), 12, alternate=True),
    "own rule": lambda: simulate(GAME, OWN, 70, digits=30, start_x=["1/3", "2/3"]),
    "own measure": lambda: run_on(PAIR, OMWU(), 50, measures={"m": lambda r: log(r.x).sum()}),
    "until": lambda: run_on(PAIR, OMWU(), 900, until="x1 > 0.9"),
    "until never": lambda: run_on(PAIR, OMWU(), 90, until=lambda r: r.gap > 2),
    "three players": lambda: simulate(jordan_game(), [OMWU(), OGDA(), OWN], 10, digits=9),
    "stages": lambda: stage_times("0.1", OMWU("1/2")),
    "own stages": lambda: stage_times("0.1", OMWU(lambda t: 1 / log(t + 999)), alternate=True),
    "leaping stages": lambda: stage_times("1e-12", OMWU()),
    "leaping run": lambda: simulate(a_delta("1e-9"), OMWU(), "4e10", digits=8, measures="best"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "certificate.json"


@cache
def result_of(name):
    return RESULTS[name]()


def written(name, path):
    save_certificate(result_of(name), path)
    return json.loads(path.read_text())


def verified(data, path):
    path.write_text(json.dumps(data))
    return verify(path)


def with_matching_system(data):
    """Do as a careful forger would, after a change to the parameters."""
    system = Dynamics(Setup.from_json(data["parameters"])).system
    return data | {"system": system_part(system, data["parameters"])}


@pytest.mark.parametrize("name", RESULTS)
def test_a_certificate_is_proved_with_no_search(name, path, monkeypatch):
    data = written(name, path)
    monkeypatch.delattr(Search, "restart")
    result = verify(path)
    assert (result.verdict, result.claim) == ("proved", data["claim"])
    assert ("sympy" in " ".join(result.trusts)) == (name in ("formula", "until"))
    assert path.stat().st_size < 100_000


def test_a_copied_or_loaded_run_is_proved_again_for_its_certificate(path, tmp_path):
    run = RESULTS["own rule"]()
    save_run(run, tmp_path / "run.json")
    for other in (load_run(tmp_path / "run.json"), pickle.loads(pickle.dumps(run))):
        assert (run.rechecked, other.rechecked, "not rechecked" in repr(other)) == (
            True,
            False,
            True,
        )
        save_certificate(other, path)
        assert verify(path)


def test_an_unproved_result_has_no_certificate(path):
    for result in (
        run_on(PAIR, OMWU(), 3, arithmetic="mpmath"),
        stage_times(0.1, OMWU(), arithmetic="float64"),
    ):
        with pytest.raises(InputError, match="proves nothing"):
            save_certificate(result, path)
    assert not path.exists()


def changed_claims(claim):
    """Yield the claim with each number of it changed, a decimal by 3 in its last place."""

    def changes(value):
        if isinstance(value, list):
            for place, entry in enumerate(value):
                yield from ([*value[:place], new, *value[place + 1 :]] for new in changes(entry))
            yield value[:-1]
        elif isinstance(value, bool):
            yield not value
        elif isinstance(value, int):
            yield from (value + 1, value - 1)
        elif value[0].isdigit():
            mantissa, e, exponent = value.partition("e")
            yield f"{mantissa[:-1]}{(int(mantissa[-1]) + 3) % 10}{e}{exponent}"
            yield "inf"
        else:
            yield "1"

    for key, value in claim.items():
        yield from (claim | {key: new} for new in changes(value))


@pytest.mark.parametrize("name", ["tiny weight", "measures", "until", "stages", "three players"])
def test_every_changed_claim_is_refuted(name, path):
    data = written(name, path)
    for claim in changed_claims(data["claim"]):
        result = verified(data | {"claim": claim}, path)
        assert (result.verdict, bool(result)) == ("refuted", False), claim


def test_a_claim_of_more_than_was_proved_is_refused(path):
    data = written("stages", path)
    for claim in (data["claim"] | {"converges": True}, {"T2": data["claim"]["T2"]}):
        with pytest.raises(InputError, match="exactly the keys"):
            verified(data | {"claim": claim}, path)


@pytest.mark.parametrize(
    "change",
    [
        {"steps": 69},
        {"digits": 31},
        {"alternate": True},
        {"start_x": ["1/2", "1/2"]},
        {"rule_y": {"algorithm": "rm"}},
        {"game": {"payoffs": [["3", "-1", "0"], ["-2", "4", "2"]], "row_labels": ["up", "down"]}},
    ],
    ids=str,
)
def test_changed_parameters_are_refused_and_a_forged_system_proves_nothing(change, path):
    data = written("own rule", path)
    data["parameters"] |= change
    with pytest.raises(InputError, match="not the one that its parameters name"):
        verified(data, path)
    data["system"]["parameters_sha256"] = checksum(data["parameters"])
    if change.keys().isdisjoint({"steps", "digits"}):
        with pytest.raises(InputError, match="not the one that its parameters name"):
            verified(data, path)
    assert verified(with_matching_system(data), path).verdict != "proved"


def test_a_changed_system_is_refused(path):
    data = written("stages", path)
    constant = next(op for op in data["system"]["round"]["operations"] if op[0] == "constant")
    constant[2] = "7"
    with pytest.raises(InputError, match="not the one that its parameters name"):
        verified(data, path)


@pytest.mark.parametrize("name", ["own rule", "stages", "until"])
def test_poor_hints_leave_a_true_claim_undecided(name, path):
    data = written(name, path)
    bits, steps = data["hints"].values()
    for hints in ((30, steps), (-1, steps), (bits, steps[:-1]), (bits, []), (bits, [["plain", 0]])):
        result = verified(data | {"hints": dict(zip(("bits", "steps"), hints, strict=True))}, path)
        assert result.verdict == "undecided"


def test_the_statement_shows_an_own_rule(path):
    written("own rule", path)
    lines = [line.strip() for line in verify(path).statement]
    assert "update: next s1 = (s1 * (99/100)) + (losses * (1/2))" in lines
    assert "play: strategy = choose('entropy', s1)" in lines


@pytest.mark.parametrize(
    "operation", ["where_midpoint", "with_derivative", "invert", "input", "eval"]
)
def test_a_rule_may_not_use_what_only_the_regularizers_can_vouch_for(operation, path):
    data = written("own rule", path)
    data["parameters"]["rule"]["programs"]["update"]["operations"].append([operation, [0, 0, 0]])
    with pytest.raises(InputError, match="may not use"):
        verified(data, path)


def squaring(data):
    operations = data["parameters"]["rule"]["programs"]["start"]["operations"]
    first = 1 + len(operations)
    operations.append(["constant", [], "3", None])
    operations.extend(["mul", [first + k, first + k]] for k in range(200))


def widening(data):
    operations = data["parameters"]["rule"]["programs"]["start"]["operations"]
    operations.extend([["constant", [], "3", 10**6]] * 1000)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data["hints"].update(bits=10**12),
        lambda data: data["hints"].update(steps=[["plain", 10**15]]),
        lambda data: data["hints"].update(bits=60_000, steps=[["tracked", 10**9, 9]]),
        lambda data: data["hints"].update(steps=[["leap", 1, 1, 10**9, 9, 4]]),
        lambda data: data["hints"].update(steps=[["leap", 1, 1, 4, 9, 10**15]]),
        lambda data: data["parameters"].update(digits=10**9),
        lambda data: data["parameters"]["rule"]["programs"]["play"].update(
            operations=[["neg", [0]]] * 200_001
        ),
        squaring,
        widening,
    ],
)
def test_absurd_demands_are_refused_before_any_work(spoil, path, monkeypatch):
    data = written("own rule", path)
    spoil(data)
    data["system"]["parameters_sha256"] = checksum(data["parameters"])
    monkeypatch.delattr("precise_dynamics.engine.checker.enclosure.Checker.start")
    with pytest.raises((InputError, LimitError), match=r"limit|at most|from 1 to"):
        verified(data, path)


def test_slow_work_stops_at_the_time_limit(path, monkeypatch):
    written("chaos", path)
    ticks = iter(range(0, 10**9, 10**4))
    monkeypatch.setattr(time, "thread_time", lambda: next(ticks))
    with pytest.raises(LimitError, match="would take"):
        verify(path)


@pytest.mark.parametrize("name", ["own rule", "own measure", "until never", "stages"])
def test_a_fuzzed_certificate_never_crashes_runs_code_or_proves_another_claim(
    name, path, monkeypatch
):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    def checked_compile(source, *arguments, **options):
        assert "os.system" not in str(source)
        return real_compile(source, *arguments, **options)

    original, draw, real_compile = written(name, path), random.Random(name), compile
    monkeypatch.setattr(builtins, "compile", checked_compile)
    values = [None, True, -1, 0, 1, 2, 1.5, 10**400, "", "1/0", "exp", "stack", "named", "é"]
    values += ["__import__('os').system('os.system')", [], [[]], {}, [0, 0], {"own": 1}]
    for _ in range(120):
        data = copy.deepcopy(original)
        part = draw.choice(["parameters", "parameters", "claim", "hints"])
        node, key = draw.choice([(data, part), *places(data[part])])
        node[key] = copy.deepcopy(draw.choice(values))
        data["system"]["parameters_sha256"] = checksum(data["parameters"])
        try:
            result = verified(data, path)
        except (InputError, LimitError):
            continue
        assert result.verdict != "proved" or result.claim == original["claim"]


@pytest.mark.parametrize("text", ["", "[" * 100_000, "[]", '{"format": 1}', '{"losses": [[1]]}'])
def test_another_file_is_no_certificate(text, path):
    path.write_text(text)
    with pytest.raises(InputError, match="not a certificate"):
        verify(path)


def test_a_change_of_layout_is_no_damage(path):
    text = json.dumps(written("own rule", path), indent=4, sort_keys=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert verify(path)


def test_a_saved_run_is_proved_again_and_a_forged_one_refuted(path):
    save_run(RESULTS["until"](), path, every=20)
    assert verify(path).verdict == "proved"
    original = json.loads(path.read_text())
    for forge in (
        lambda data: data["rounds"][1].update(gap="0.5"),
        lambda data: data.update(gap="0.5"),
        lambda data: data.update(met=False),
        lambda data: data["binary"]["last"].__setitem__(0, "0x1p-1"),
    ):
        data = copy.deepcopy(original)
        forge(data)
        del data["sha256"]
        assert verified(data | {"sha256": checksum(data)}, path).verdict == "refuted"


def test_a_saved_run_in_mpmath_is_held_to_its_digits(path):
    save_run(run_on(CHAOTIC, OMWU(3), 1500, arithmetic="mpmath"), path, every=1500)
    assert verify(path).verdict == "refuted"
    save_run(run_on(PAIR, OMWU(), 50, arithmetic="mpmath"), path)
    assert verify(path).verdict == "proved"
