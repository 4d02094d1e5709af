"""Results in a notebook, in LaTeX and in pandas."""

import sys

import pandas
import pytest

from precise_dynamics import (
    OGDA,
    OMWU,
    InputError,
    MatrixGame,
    NormalFormGame,
    a_delta,
    duplicate,
    jordan_game,
    random_game,
    simulate,
    stage_times,
    sweep,
)
from precise_dynamics.figures.runs import plot_sweep
from tests.engine.search.cases import run_on


def test_a_matrix_game_is_an_exact_matrix():
    assert a_delta("1/100").to_latex().splitlines() == [
        r"\begin{pmatrix}",
        r"\frac{51}{100} & \frac{1}{2} \\",
        "0 & 1",
        r"\end{pmatrix}",
    ]
    assert duplicate(a_delta("1/4"), 2, "-1/2").to_latex().startswith("2^{1/2} ")
    assert ">-1/3<" in MatrixGame.from_payoffs([[1, "-1/3"]])._repr_html_()


def test_users_labels_stay_text():
    label = r"<b>50% & $x_1$ \input"
    game = NormalFormGame.from_payoffs([[[1, 2]], [[3, "-1/2"]]], labels=[[label], None])
    assert "<b>" not in game._repr_html_()
    assert game.to_latex().splitlines()[3] == (
        r"$<$b$>$50\% \& \$x\_1\$ \textbackslash{}input & $1, 3$ & $2, -\frac{1}{2}$ \\"
    )


def test_three_players_get_a_row_for_each_profile_and_a_large_game_is_thinned():
    assert jordan_game()._repr_html_().count("<tr>") == 9
    assert random_game(200, 200)._repr_html_().count("<td") < 600


def test_only_right_digits_are_shown():
    tiny = run_on([[20000, 0], [0, 0]], OMWU(), 2, digits=4)
    assert r"x1 & $2.577 \times 10^{-869}$" in tiny.to_latex(digits=30)
    assert r"x1 & $2.6 \times 10^{-869}$" in tiny.last.to_latex(digits=2)
    assert "4 digits, proved" in tiny._repr_html_()
    stages = stage_times("0.01", OGDA(), digits=5)
    assert "gap & $0.00967$" in stages.to_latex()
    assert ">1,006<" in stages._repr_html_()
    assert "not proved" in run_on([[1]], OMWU(), 2, arithmetic="float64").last._repr_html_()


def test_a_run_converts_to_pandas(monkeypatch):
    run = simulate(jordan_game(), OMWU(), 30, digits=40, start_x=[0.3, 0.7], measures="best")
    floats, exact = run.to_pandas(), run.to_pandas(every=10)
    assert list(floats.columns) == ["t", "x1", "x2", "y1", "y2", "z1", "z2", "gap", "best"]
    assert (list(exact.t), exact.z1[1]) == ([1, 10, 20, 30], run.at(10).strategies[2][0])
    assert floats.set_index("t").best[20] == pytest.approx(float(exact.best[2]))
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(InputError, match="needs pandas"):
        run.to_pandas()


def test_a_sweep_is_plotted_from_its_pandas_table():
    rows = sweep("stages", delta=[0.1, 0.2, 0.9], jobs=1)
    table, listed = plot_sweep(pandas.DataFrame(rows), y="T2"), plot_sweep(rows, y="T2")
    assert (table.axes[0].lines[0].get_xydata() == listed.axes[0].lines[0].get_xydata()).all()
