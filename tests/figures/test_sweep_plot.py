import pytest
from matplotlib.figure import Figure

from precise_dynamics import InputError, sweep
from precise_dynamics.figures.sweep_plot import plot_sweep


def test_a_sweep_is_drawn_into_given_axes():
    rows = sweep("stages", delta=["1/10", 0.2, 0.3, 0.9], algorithm=["omwu", "ogda"], jobs=1)
    figure = Figure()
    grid = figure.subplots(2, 2)
    grid[0, 0].plot([0.1], [1], label="mine")
    assert plot_sweep(rows, ax=grid) is figure
    assert [text.get_text() for text in grid[0, 0].get_legend().get_texts()] == [
        "mine",
        "omwu",
        "ogda",
    ]
    assert list(grid[1, 1].lines[0].get_ydata()) == [float(row["gap"]) for row in rows[:6:2]]
    assert "2 of 8 points failed" in grid[0, 0].get_title("right")

    axes = Figure().subplots()
    with pytest.raises(InputError, match="y='gap'"):
        plot_sweep(rows, ax=axes)
    plot_sweep(rows[0::2], y="T3", ax=axes)
    plot_sweep(rows[1::2], y="T3", ax=axes)
    assert len({line.get_color() for line in axes.lines}) == 2
