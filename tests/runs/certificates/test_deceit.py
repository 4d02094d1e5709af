"""A file made to mislead, or to exhaust the machine, gets no `proved` and does no harm."""

import copy
import json
from functools import cache

import pytest
from flint import arb, fmpq

from precise_dynamics import (
    OMWU,
    Entropy,
    InputError,
    LimitError,
    Tsallis,
    save_certificate,
    save_run,
    simulate,
    stage_times,
    verify,
)
from precise_dynamics.base.documents import checksum
from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker import rationals
from precise_dynamics.engine.programs import allowance
from precise_dynamics.runs.certificates import memory
from precise_dynamics.runs.certificates.claims import Enclosed, Refuted, hold
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.iterate import check_strategies
from precise_dynamics.runs.trajectory import Trajectory
from precise_dynamics.tracing import exp, stack
from tests.engine.search.cases import PAIR, run_on, setup_on
from tests.runs.certificates.test_verify import verified, with_matching_system
from tests.stored.cases import GAME, OWN


@cache
def own_run():
    return simulate(GAME, OWN, 8, digits=10, start_x=["1/3", "2/3"], measures={"m": lambda r: r.t})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.json"


def content(result, path, save=save_certificate, **options):
    save(result, path, **options)
    return json.loads(path.read_text())


def verdict(text, number, digits, significant=False):
    try:
        hold({"v": text}, {"v": Enclosed("v", number, digits, significant)})
    except (Refuted, Undecided) as error:
        return type(error).__name__
    return "right"


@pytest.mark.parametrize(
    ("text", "number", "significant", "expected"),
    [
        ("0.333", fmpq(1, 3), False, "right"),
        ("0.334", fmpq(1, 3), False, "right"),
        ("0.332", fmpq(1, 3), False, "Refuted"),
        ("0.33", fmpq(1, 3), False, "Refuted"),
        ("0.333999", fmpq(1, 3), False, "Refuted"),
        ("0.333333", fmpq(1, 3), False, "right"),
        ("3.14e-50", fmpq(1, 10**9), False, "Refuted"),
        ("0", fmpq(1, 10**9), False, "right"),
        ("0", fmpq(1, 10**9), True, "Refuted"),
        ("0", fmpq(0), True, "right"),
        ("0.0333", fmpq(1, 30), True, "right"),
        ("0.0332", fmpq(1, 30), True, "Refuted"),
        ("0.033", fmpq(1, 30), True, "Refuted"),
        ("003.34e-2", fmpq(1, 30), True, "right"),
        ("003.3e-2", fmpq(1, 30), True, "Refuted"),
        ("0.333", arb(0.333, 0.002), False, "Undecided"),
        ("0.336", arb(0.333, 0.0025), False, "Undecided"),
        ("0.333", arb.nan(), False, "Undecided"),
        ("inf", arb.nan(), False, "Undecided"),
        ("inf", arb(0, arb.pos_inf()), False, "Undecided"),
        ("inf", arb.pos_inf(), False, "right"),
        ("inf", fmpq(10**400), False, "Refuted"),
        ("1e400", arb.pos_inf(), False, "Refuted"),
        pytest.param("3" * 3000 + ".333", fmpq(10**3000, 3), False, "right", id="long"),
    ],
    ids=str,
)
def test_every_digit_promised_or_shown_is_held(text, number, significant, expected):
    assert verdict(text, number, 3, significant) == expected


@pytest.mark.parametrize(
    "text", [0.5, "0.5 +/- 9", "nan", "0" * 10**6 + "x", "1" * 6 * 10**6], ids=range(5)
)
def test_a_claim_must_be_a_plain_decimal(text):
    with pytest.raises(ValueError, match="the claim for v"):
        verdict(text, fmpq(1, 2), 3)


@pytest.mark.parametrize(("claimed", "true"), [(2, 1), ([], [1]), (["a"], ("b",))])
def test_an_exact_claim_must_be_equal(claimed, true):
    with pytest.raises(Refuted):
        hold({"v": claimed}, {"v": true})


@pytest.mark.parametrize(("claimed", "true"), [(True, 1), (1.0, 1), ("1", 1), ("a", ["a"])])
def test_an_exact_claim_of_another_kind_is_neither_proved_nor_refuted(claimed, true):
    with pytest.raises(ValueError, match="the claim for v"):
        hold({"v": claimed}, {"v": true})


def test_a_tiny_weight_is_held_to_significant_digits(path):
    data = content(run_on([[20000, 0], [0, 0]], OMWU(), 2), path)
    data["claim"]["x"][0] = "0"
    assert verified(data, path).verdict == "refuted"


def test_a_false_part_is_refuted_although_an_earlier_one_is_in_doubt():
    with pytest.raises(Refuted):
        hold({"a": "0", "b": 1}, {"a": Enclosed("a", arb(0, 1), 3), "b": 2})


def test_a_wide_enclosure_does_not_show_that_a_rule_is_at_fault():
    for wide in (arb(3, 5), arb.nan()):
        with pytest.raises(Undecided):
            check_strategies(GAME.spaces[:1], 1, [[wide, arb(0.5)]])
    with pytest.raises(InputError, match="not probabilities"):
        check_strategies(GAME.spaces[:1], 1, [[arb(3), arb(0.5)]])


def test_a_rule_that_plays_no_probabilities_proves_nothing(path):
    data = content(own_run(), path)
    assert "plays probabilities" in verify(path).trusts[-1]
    play = data["parameters"]["rule"]["programs"]["play"]
    play["operations"].append(["add", play["outputs"] * 2])
    play["outputs"] = [len(play["inputs"]) + len(play["operations"]) - 1]
    with pytest.raises(InputError, match="not probabilities"):
        verified(with_matching_system(data), path)


@pytest.mark.parametrize(
    "forge",
    [
        lambda data: data.update(T2=5),
        lambda data: data.update(met=True),
        lambda data: data["rounds"][0].update(best="0"),
    ],
)
def test_a_saved_run_may_claim_nothing_that_is_not_checked(forge, path):
    data = content(own_run(), path, save_run, every=4)
    forge(data)
    del data["sha256"]
    with pytest.raises(InputError, match="exactly the keys"):
        verified(data | {"sha256": checksum(data)}, path)


@pytest.mark.parametrize(
    "forge",
    [
        lambda parameters: parameters.update(eta="1000"),
        lambda parameters: parameters["game"].update(delta="1e-99"),
        lambda parameters: parameters["rule"].update(algorithm="omwu"),
        lambda parameters: parameters["own_measures"].insert(0, ["m", "gap"]),
    ],
)
def test_a_parameter_without_effect_is_refused(forge, path):
    data = content(own_run(), path)
    forge(data["parameters"])
    with pytest.raises(InputError, match="has no effect"):
        verified(with_matching_system(data), path)


def test_stage_times_take_no_condition(path):
    data = content(stage_times("0.2", OMWU(1)), path)
    data["parameters"]["until"] = "gap > 7"
    with pytest.raises(InputError, match="has no effect"):
        verified(with_matching_system(data), path)


def test_a_key_given_twice_is_refused(path):
    save_certificate(own_run(), path)
    path.write_text(path.read_text().replace('"claim":{', '"claim":{"gap":"0",'))
    with pytest.raises(InputError, match="'gap' is given twice"):
        verify(path)


def test_a_claim_that_is_no_object_is_refused_even_with_poor_hints(path):
    data = content(own_run(), path) | {"claim": [1], "hints": {"bits": 1, "steps": []}}
    with pytest.raises(InputError, match="damaged"):
        verified(data, path)


def test_padding_cannot_push_a_part_of_the_statement_out_of_sight(path):
    data = content(own_run(), path)
    operations = data["parameters"]["rule"]["programs"]["start"]["operations"]
    first = 1 + len(operations)
    operations += [["neg", [0]], *(["add", [first + k, first + k]] for k in range(300))]
    lines = verified(with_matching_system(data), path).statement
    assert lines[-1] == "8 rounds"
    assert sum("update: next s1" in line for line in lines) == 2
    assert sum("lines more" in line for line in lines) == 1


def test_a_measure_cannot_pass_for_something_else(path):
    twin = "g\N{CYRILLIC SMALL LETTER A}p"
    measures = {twin: lambda r: r.t, "s1_x": lambda r: r.t}
    run = run_on(PAIR, OMWU(), 3, measures=measures, until=lambda r: r.measures["s1_x"] > 0)
    save_certificate(run, path)
    assert {"the measure 'g\\u0430p' is", "    q = 's1_x'"} <= set(verify(path).statement)


def appended(data, method, operations):
    """Add operations whose negative operands count back from themselves. Return the last place."""
    program = data["parameters"]["rule"]["programs"][method]
    for name, operands, *details in operations:
        place = len(program["inputs"]) + len(program["operations"])
        program["operations"].append([name, [at + place * (at < 0) for at in operands], *details])
    return program, place


LONG = ["constant", [], "3", 10**6], ["exp", [-1]]


@pytest.mark.parametrize(
    "operations",
    [
        [*LONG, ["named", [-1], "scores_of", "log", None], ["named", [-1], "choose", "log", None]],
        [["named", [0], "choose", "tsallis:0." + "9" * 9000, None]],
        [["constant", [], "3/7", None], *[["mul", [-1, -1]]] * 19],
    ],
    ids=["long vector", "high power", "long fraction"],
)
def test_few_operations_cannot_stand_for_endless_tracing(operations, path, monkeypatch):
    data = content(own_run(), path)
    monkeypatch.setattr(allowance, "MAX_TRACED", 10_000)
    assert verify(path)
    appended(data, "start", operations)
    with pytest.raises(LimitError, match="10,000 operations"):
        verified(data, path)


@pytest.mark.parametrize("save", [save_certificate, save_run])
def test_a_long_vector_outside_the_step_counts_towards_memory(save, path):
    data = content(own_run(), path, save)
    program = data["parameters"]["own_measures"][0][1]
    first = len(program["inputs"]) + len(program["operations"])
    program["operations"] += [LONG[0], ["exp", [first]], ["sum", [first + 1]]]
    program["outputs"] = [first + 2]
    if data.pop("sha256", None):
        data["sha256"] = checksum(data)
    with pytest.raises(LimitError, match="GB of memory"):
        verified(data, path)


def squared(data, method, times):
    program = data["parameters"]["rule"]["programs"][method]
    (output,) = program["outputs"]
    opening = [["maximum", [0, 0]], ["element", [-1], 0]] if method == "start" else [["sin", [0]]]
    steps = [*opening, *[["mul", [-1, -1]]] * times]
    steps += [["add", [output, -1]]] if method == "start" else []
    program["outputs"] = [appended(data, method, steps)[1]]
    return with_matching_system(data)


def test_rationals_cannot_outgrow_memory_within_a_round(path, monkeypatch):
    monkeypatch.setattr(rationals, "MAX_BITS", 2**16)
    data = content(own_run(), path)
    start = data["parameters"]["rule"]["programs"]["start"]
    start.update(operations=[["constant", [], "0", None]], outputs=[1])
    data["parameters"]["rule_y"] = {"algorithm": "rm"}
    del data["parameters"]["own_measures"]
    with pytest.raises(LimitError, match="exact number has grown"):
        verified(squared(data, "start", 18), path)


def test_exponents_cannot_outgrow_memory(path, monkeypatch):
    data = squared(content(own_run(), path), "update", 300)
    monkeypatch.setattr(memory, "MAX_MEMORY_BITS", 2**25)
    monkeypatch.setattr(memory, "_BITS_TO_COMPILE", 2**15 + 10_000)
    data["parameters"]["steps"] = 1025
    data = with_matching_system(data)
    for steps in ([["plain", 1024]], [["plain", 4]] * 256):
        data["hints"]["steps"] = steps
        with pytest.raises(LimitError, match="of memory"):
            verified(copy.deepcopy(data), path)


def test_a_number_too_long_to_write_is_refused(path):
    data = content(own_run(), path, save_run)
    data["binary"]["last"][0] = f"0x1p{10**8}"
    del data["sha256"]
    with pytest.raises(LimitError, match="before the point"):
        verified(data | {"sha256": checksum(data)}, path)


def test_a_tied_block_finds_no_false_root_among_scores_that_balls_cannot_order(path):
    """At 100 bits the three scores have one midpoint, though their differences are exact. Measured
    from the first, the second is −5, and Tsallis's equation then has a root that gives 0.8966."""

    class Offset:
        def start(self, strategy):
            return (exp(200),)

        def play(self, state):
            return Tsallis("1/2").choose(stack([5, 0, 9]) + state[0])

        def update(self, state, strategy, losses):
            return state

    save_certificate(run_on([[1, 0, 0], [0, 1, 0], [0, 0, 1]], Offset(), 2, 5), path)
    data = json.loads(path.read_text()) | {"hints": {"bits": 100, "steps": [["tied", 1]]}}
    assert data["claim"]["x"][0] == "0.02760"
    assert verified(data, path)
    false = ["0.89659", "0.064291", "0.039117"]
    data["claim"].update(x=false, y=false, strategies=[false, false], gap="0.85747")
    assert verified(data, path).verdict == "refuted"


def test_a_condition_is_sought_from_round_1_wherever_the_search_stands():
    orbit = GameOrbit(setup_on(PAIR, OMWU(), until="t >= 2"), 5, 9, record=True)
    orbit.iterate(5)
    run = Trajectory(orbit)
    assert (run.steps, run.rechecked) == (2, True)


def test_a_subclass_of_a_regularizer_is_not_recorded_as_its_parent():
    class Steeper(Entropy):
        def gradient(self, x):
            return 2 * super().gradient(x)

    class Rule(type(OWN)):
        def start(self, strategy):
            return (Steeper().scores_of(strategy),)

    rule = copy.copy(OWN)
    rule.__class__ = Rule
    with pytest.raises(InputError, match="subclass"):
        simulate(GAME, rule, 3, start_x=["1/3", "2/3"])


def test_a_vector_cannot_be_empty():
    with pytest.raises(InputError, match="at least one"):
        stack([])
