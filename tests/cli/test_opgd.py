import pytest

from precise_dynamics.cli.opgd import EXAMPLES, METHODS
from precise_dynamics.performative import example, simulate


def test_json_is_the_librarys_result(dynamics):
    outcome = dynamics("opgd", "linear", "--steps", "1e3", "--seed", 3, "--json")
    chosen = example("linear")
    result = simulate(chosen.game, chosen.opgd, 1000, seeds=20, seed=3)
    assert outcome.status == 0
    assert {1, 10, 100, 1000} <= set(outcome.json["t"])
    assert outcome.json["mean_error"] == result.mean_error.tolist()
    assert outcome.json["standard_error"] == result.standard_error.tolist()
    assert outcome.json["slope"] == result.slope


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_method_runs_on_every_example(dynamics, name, method):
    outcome = dynamics("opgd", name, "--method", method, "--steps", 12, "--seeds", 2)
    assert outcome.status == 0
    assert outcome.out.startswith(f"{method} on {name}, 2 seeds")
    assert "\n12 " in outcome.out


def test_the_result_names_its_approximation(dynamics):
    arguments = ("opgd", "kernel", "--steps", 5, "--seeds", 2)
    assert "Fourier features" in dynamics(*arguments).out
    assert "exact expansion" in dynamics(*arguments, "--exact", "--json").json["approximation"]


def test_one_seed_and_one_round_have_no_spread_or_slope(dynamics):
    arguments = ("opgd", "linear", "--steps", 1, "--seeds", 1)
    result = dynamics(*arguments, "--json").json
    assert (result["standard_error"], result["slope"]) == ([None], None)
    assert "nan" not in dynamics(*arguments).out


def test_plot(dynamics, tmp_path):
    outcome = dynamics("opgd", "linear", "--steps", 30, "--plot", tmp_path / "a.png", "--json")
    assert outcome.json["t"][-1] == 30
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cubic"], "kernel-offset"),
        (["linear", "--seeds", 0], "seeds must be a whole number"),
        (["linear", "--seed", -1], "seed must be a whole number"),
        (["linear", "--steps", "many"], "steps 'many'"),
        (["linear", "--exact"], "--exact applies only"),
        (["linear", "--plot", "errors.txt"], "must end in"),
    ],
)
def test_bad_input(dynamics, arguments, message):
    outcome = dynamics("opgd", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_an_exact_expansion_that_would_take_days_is_refused(dynamics):
    outcome = dynamics("opgd", "kernel", "--exact", "--steps", "1e7")
    assert outcome.status == 3
    assert "10,000,000 terms" in outcome.err


def test_an_option_given_twice_is_refused(dynamics):
    outcome = dynamics("opgd", "linear", "--steps", "5", "--steps=7")
    assert (outcome.status, outcome.err) == (2, "error: --steps is given 2 times; keep just one\n")
