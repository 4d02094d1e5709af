import json
import pickle
import random
from pathlib import Path

import mpmath
import numpy as np
import pytest

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    Adaptive,
    Decaying,
    InputError,
    LimitError,
    MatrixGame,
    RegretMatching,
    a_delta,
    duplicate,
    load_run,
    random_game,
    rock_paper_scissors,
    save_run,
    simulate,
    stage_times,
)
from precise_dynamics.base.documents import checksum
from precise_dynamics.engine.arithmetics.walker import Walker
from tests.runs.own_rules import Hedge

VERSION_1 = Path(__file__).parents[1] / "stored/version1/omwu.json"
MEASURES = ["best", "random", "average", "regret", "distance"]
RUNS = {
    "5000 digits": (a_delta("1/100"), OMWU(f"1/{'7' * 4400}"), 5, {"digits": 5000}),
    "one round": (MatrixGame.from_losses([[0]]), OMWU(), 1, {}),
    "measures": (random_game(3, 4), OGDA(Adaptive(1)), 90, {"digits": 30, "measures": MEASURES}),
    "mpmath": (a_delta(0.1), OMWU(Decaying(1)), 90, {"arithmetic": "mpmath", "alternate": True}),
    "float64": (a_delta(0.1), OMWU(), 90, {"arithmetic": "float64"}),
    "ties": (rock_paper_scissors(), RegretMatching(), 90, {"digits": 20}),
    "irrational": (duplicate(a_delta(0.1), 2, "-1/2"), OFTRL("tsallis:1/2"), 9, {"digits": 20}),
    "two rules": (a_delta(0.1), OMWU(), 9, {"rule_y": OGDA(), "start_y": [1, 0]}),
    "leaps": (a_delta("1e-12"), OMWU(), 10**9, {"digits": 10}),
}


def assert_same(copy, run):
    assert (copy.setup, copy.last, copy.as_text()) == (run.setup, run.last, run.as_text())
    assert copy.game.to_dict() == run.game.to_dict()
    for name in ("rounds", "gaps", "xs", "ys"):
        np.testing.assert_array_equal(getattr(copy, name), getattr(run, name))
    np.testing.assert_equal(copy.curves, run.curves)


def resealed(data):
    content = {key: value for key, value in data.items() if key != "sha256"}
    return json.dumps(content | {"sha256": checksum(content)})


@pytest.mark.parametrize("name", RUNS)
def test_a_run_loads_and_unpickles_identical_without_playing(tmp_path, monkeypatch, name):
    game, rule, steps, options = RUNS[name]
    run, path = simulate(game, rule, steps, **options), tmp_path / "run.json"
    with mpmath.workdps(5):
        save_run(run, path, every=steps)
        with monkeypatch.context() as patch:
            patch.delattr("precise_dynamics.engine.orbit.Orbit.evaluate")
            copies = load_run(path), pickle.loads(pickle.dumps(run))
    for copy in copies:
        assert_same(copy, run)
        assert copy.at(steps // 2 + 1).as_text() == run.at(steps // 2 + 1).as_text()


def test_a_loaded_run_replays_from_nearby(tmp_path, monkeypatch):
    run = simulate(random_game(3, 3), OMWU(), 5000, digits=10)
    save_run(run, tmp_path / "run.json", every=5000)
    expected, starts, accept = run.at(4900).as_text(), [], Walker._move_to
    monkeypatch.setattr(Walker, "_move_to", lambda w, *end: starts.append(w.t) or accept(w, *end))
    assert load_run(tmp_path / "run.json").at(4900).as_text() == expected
    assert min(starts) > 3000


def test_restored_balls_enclose_the_saved_ones():
    run = simulate(random_game(4, 4), OMWU(1), 300, digits=40)
    pairs = zip(
        pickle.loads(pickle.dumps(run)).orbit.front.here.numbers,
        run.orbit.front.here.numbers,
        strict=True,
    )
    assert all(new.mid() == old.mid() and new.rad() >= old.rad() for new, old in pairs)


def test_iterates_and_stage_times_pickle():
    for result in (simulate(a_delta(0.1), OMWU(), 3, digits=5000).last, stage_times(0.1, OMWU())):
        assert pickle.loads(pickle.dumps(result)) == result


def test_a_file_holds_an_own_rule_and_refuses_another(tmp_path):
    run, path = simulate(a_delta(0.1), Hedge(), 20, digits=20), tmp_path / "run.json"
    assert pickle.loads(pickle.dumps(run)).at(7) == run.at(7)
    save_run(run, path)
    assert load_run(path, rule=Hedge()).at(7) == run.at(7)
    assert load_run(path).at(7) == run.at(7)
    with pytest.raises(InputError, match="another rule"):
        load_run(path, rule=Hedge("0.1000000000000000000001"))


def test_version_1_still_opens_and_is_still_right():
    run, listed = load_run(VERSION_1), json.loads(VERSION_1.read_text())["rounds"]
    assert (run.steps, run.digits, run.certified) == (6, 12, True)
    assert run.setup.rules == (OMWU("1/2"), OGDA("1/2"))
    assert [iterate.as_text() for iterate in run.every(3)] == listed
    assert run.repeat().as_text() == run.as_text()
    np.testing.assert_allclose(run.gaps, run.repeat().gaps)


def test_states_of_another_release_are_not_used(tmp_path):
    data = json.loads(VERSION_1.read_text())
    data["binary"]["orbit"] |= {"program": "0" * 64, "states": [{"t": 2, "numbers": []}]}
    (tmp_path / "run.json").write_text(resealed(data))
    assert load_run(tmp_path / "run.json").at(3).as_text() == data["rounds"][1]


def test_a_change_of_layout_is_no_damage(tmp_path):
    text = json.dumps(json.loads(VERSION_1.read_text()), indent=4, sort_keys=True)
    (tmp_path / "run.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_same(load_run(tmp_path / "run.json"), load_run(VERSION_1))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: "", "not a saved run"),
        (lambda text: "[" * 100_000, "not a saved run"),
        (lambda text: '{"losses": [[1]]}', "not a saved run"),
        (lambda text: text.replace('"version":1', '"version":3'), "version 3.*upgrade"),
        (lambda text: text.replace('"eta":"1/2"', '"eta":"1/3"'), "edited or damaged"),
        (lambda text: text.replace('"t":3', '"t":4'), "edited or damaged"),
        (lambda text: resealed(json.loads(text) | {"finished": False}), "resume it"),
        (lambda text: resealed(json.loads(text) | {"binary": {}}), "'last' is missing"),
    ],
)
def test_damage_is_named(tmp_path, change, cause):
    (tmp_path / "run.json").write_text(change(VERSION_1.read_text()))
    with pytest.raises(InputError, match=f"run.json: .*{cause}"):
        load_run(tmp_path / "run.json")


def test_fuzzed_bytes_are_refused_or_change_nothing(tmp_path):
    draw, path, original = random.Random(1), tmp_path / "run.json", load_run(VERSION_1)
    for _ in range(400):
        content = bytearray(VERSION_1.read_bytes())
        place = draw.randrange(len(content))
        content[place : place + draw.randrange(3)] = draw.choices(b'019af",:[]{} \n\xff', k=1)
        path.write_bytes(content)
        try:
            copy = load_run(path)
        except InputError:
            continue
        assert_same(copy, original)


def test_fuzzed_values_under_a_right_checksum_never_crash_the_reader(tmp_path):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    values = [None, True, -1, 0, 1.5, 10**400, "", "x", "1/0", "0x1p", "é", [], [[]], {}, [1, 2]]
    draw, path, refused = random.Random(2), tmp_path / "run.json", 0
    save_run(load_run(VERSION_1).repeat(), path, every=6)
    text = path.read_text()
    for _ in range(200):
        data = json.loads(text)
        node, key = draw.choice([*places(data["parameters"]), *places(data["binary"])])
        node[key] = draw.choice(values)
        path.write_text(resealed(data))
        try:
            load_run(path)
        except (InputError, LimitError):
            refused += 1
    assert refused > 150
