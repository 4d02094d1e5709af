import pytest

from precise_dynamics.base.display import result_cell, short_cell


@pytest.mark.parametrize("command", ["stages", "sweep stages"])
def test_a_gap_below_the_digits_is_a_bound(dynamics, command):
    arguments = *command.split(), "--delta", "1e-30", "--algorithm", "ogda"
    assert "  < 1e-20  " in dynamics(*arguments).out
    assert '"gap": "0"' in dynamics(*arguments, "--json").out


@pytest.mark.parametrize("command", ["run", "sweep run"])
@pytest.mark.parametrize(("size", "shown"), [("1e-40", "< 1e-25"), ("8e200", "e+200")])
def test_a_gaps_size_shows(dynamics, tmp_path, command, size, shown):
    (tmp_path / "game.csv").write_text(f"{size},0\n0,0\n")
    options = "--losses", tmp_path / "game.csv", "--steps", 1, "--digits", 25
    out = dynamics(*command.split(), *options).out
    assert out.count(shown) == 1


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("2" + "0" * 200 + ".5", "2.0000000000…000005e+200"),
        ("-12345678." + "9" * 40, "-1.234567899…999999e+7"),
        ("0." + "0" * 50 + "25", "2.5e-51"),
        ("1." + "3" * 50 + "e-123456789012", "1.3333333333…333333e-123456789012"),
        ("123." + "4" * 50, "123.44444444444…44444444"),
        (3 * 10**80 + 1, "3.0000000000…000001e+80"),
        (10**20, "100,000,000,000,000,000,000"),
    ],
)
def test_short_cells_keep_the_size(value, cell):
    assert short_cell(value, 24) == cell


@pytest.mark.parametrize("command", ["run", "sweep run"])
@pytest.mark.parametrize("name", ["weight", "eta"])
def test_a_measures_name_says_nothing_of_its_sign(dynamics, command, name):
    options = "--delta", 0.1, "--steps", 1, "--digits", 5, "--measure", f"{name}=-x1/1e9"
    assert "  0 ± 1e-5" in dynamics(*command.split(), *options).out


def test_a_regret_is_bounded_on_both_sides_and_a_float_is_as_it_is():
    assert result_cell("regret_x", "0", 5) == "0 ± 1e-5"
    assert result_cell("gap", "0.0", 5) == "0.0"
