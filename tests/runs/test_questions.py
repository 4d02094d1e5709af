"""Own measures, `until`, and the questions first, least, greatest and mean."""

from functools import cache

import mpmath
import pytest

from precise_dynamics import (
    OGDA,
    OMWU,
    InputError,
    RegretMatching,
    jordan_game,
    load_run,
    save_run,
    simulate,
)
from precise_dynamics.tracing import log
from tests.engine.search.cases import CHAOTIC, PAIR, WIDE, run_on

ARITHMETICS = {"arb": 1e-20, "mpmath": 1e-20, "float64": 1e-11}


@cache
def wide_run(*digits, **options):
    return run_on(WIDE, OMWU("1/2"), 150, *digits, **options)


@cache
def wide_rounds():
    return list(wide_run(50))


@pytest.mark.parametrize(("arithmetic", "error"), ARITHMETICS.items())
@pytest.mark.parametrize(("start", "stop"), [(1, 150), (40, 97), (150, 150), (2, 3)])
def test_answers_agree_with_looking_at_every_round(arithmetic, error, start, stop):
    run = wide_run(arithmetic=arithmetic)
    span = {"start": start, "stop": stop}
    with mpmath.workdps(60):
        rounds = wide_rounds()[start - 1 : stop]
        values = {r.t: r.x[0] * r.y[1] + r.gap / r.t for r in rounds}
        quantity = "x1*y2 + gap/t"
        assert abs(run.mean(quantity, **span) - sum(values.values()) / len(values)) < error
        for found, best in (
            (run.least(quantity, **span), min),
            (run.greatest(quantity, **span), max),
        ):
            assert abs(found.value - best(values.values())) < error
            assert found.t == best(values, key=values.get)
            assert found.certified == (arithmetic == "arb")
    for bound in (0.1, 0.3, 9):
        expected = next((t for t, value in values.items() if value > bound), None)
        assert run.first(f"{quantity} > {bound}", **span) == expected


def test_functions_and_formulas_ask_the_same():
    run = run_on(CHAOTIC, OMWU(1), 200, measures=["best", {"twice": "2*best"}])
    assert run.first(lambda r: r.x[0] <= 0.45) == run.first("0.45 ≥ x1") is not None
    assert run.mean(lambda r: r.strategies[1][0] * r.t) == run.mean("y1*t")
    assert run.last.measures["best"] == run.least(lambda r: r.gap).value
    assert run.first("twice < 0.6") == run.first("gap < 0.3") is not None
    assert run.least("twice").value == run.least("2*gap").value
    assert run.least(lambda r: -r.losses[0].min() - r.losses[1].min()).t == run.least("gap").t
    assert run.first(lambda r: r.states[0][1] > 10**6) is None


def test_a_tie_in_the_round_number_is_decided():
    run = run_on(PAIR, OMWU(), 200)
    assert (run.first("t >= 100"), run.first("t > 100"), run.first("t < 1")) == (100, 101, None)


def test_a_flat_quantity_has_its_extreme_in_the_first_round_asked_for():
    run = run_on([[0, 1], [2, 3]], RegretMatching(), 300)
    found = run.least("gap", start=50)
    assert (found.value, found.t) == (0, 50)


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_own_measures_are_in_every_round_and_file(tmp_path, arithmetic):
    measures = {"energy": lambda r: -log(r.x).sum() - log(r.y).sum(), "product": "x1*y1"}
    run = run_on(WIDE, OMWU(), 30, arithmetic=arithmetic, measures=measures)
    ninth = run.at(9)
    energy = -sum(map(mpmath.log, ninth.x + ninth.y))
    assert float(ninth.measures["energy"]) == pytest.approx(float(energy))
    assert run.curves["product"] == pytest.approx(run.xs[:, 0] * run.ys[:, 0])
    save_run(run, tmp_path / "run.json")
    assert load_run(tmp_path / "run.json").at(9) == ninth
    save_run(run, tmp_path / "run.csv")
    assert (tmp_path / "run.csv").read_text().startswith("t,x1,x2,y1,y2,y3,gap,energy,product")


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_a_run_stops_at_its_condition(tmp_path, arithmetic):
    whole = run_on(PAIR, OGDA(), 1100, arithmetic=arithmetic)
    run = run_on(PAIR, OGDA(), 1500, arithmetic=arithmetic, until="gap < 0.005")
    assert (run.met, run.steps) == (True, whole.first("gap < 0.005"))
    assert run.last.as_text() == whole.at(run.steps).as_text()
    assert run.rounds.tolist() == list(range(1, run.steps + 1))
    save_run(run, tmp_path / "run.json")
    assert load_run(tmp_path / "run.json").as_text() == run.as_text()
    never = run_on(PAIR, OGDA(), 50, arithmetic=arithmetic, until="gap > 2")
    assert (never.as_text()["met"], never.steps, whole.met) == (False, 50, None)


def test_a_third_player_is_z():
    run = simulate(jordan_game(), OMWU(), 40, digits=20, starts=[None, None, ["1/4", "3/4"]])
    assert run.least("z1", stop=1).value == 0.25


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda run: run.first("gap"), "one of <, <="),
        (lambda run: run.first("0 < gap < 1"), "one of <, <="),
        (lambda run: run.first("x3 > 0"), "x3"),
        (lambda run: run.first(lambda r: r.gap), "must be a comparison"),
        (lambda run: run.first(lambda r: r.gap > 0 and r.t > 3), "cannot compare"),
        (lambda run: run.first(lambda r: r.x > 0), "vector of 2"),
        (lambda run: run.mean(lambda r: r.gap > 0), "not a comparison"),
        (lambda run: run.mean("regret_z"), "no measure 'regret_z'.*regret_x, regret_y"),
        (lambda run: run.mean(lambda r: r.measures["bset"]), "no measure 'bset'"),
        (lambda run: run.mean(3), "must be a formula"),
        (lambda run: run.mean("__import__('os')"), "__import__"),
        (lambda run: run.least("gap", start=9, stop=8), "comes before"),
        (lambda run: run.least("gap", stop=11), "from 1 to 10"),
        (lambda run: run_on(PAIR, OMWU(), 3, measures={"gap": "x1"}), "name gap is taken"),
        (lambda run: run_on(PAIR, OMWU(), 3, measures={"=a": "x1"}), "cannot be called"),
    ],
)
def test_a_bad_question_is_named(ask, message):
    with pytest.raises(InputError, match=message):
        ask(run_on(PAIR, OMWU(), 10))
