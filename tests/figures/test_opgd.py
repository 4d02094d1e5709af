import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

from precise_dynamics.base.errors import InputError
from precise_dynamics.figures.opgd import RECIPE, plot_errors
from precise_dynamics.performative import example, simulate
from precise_dynamics.runs.plots.style import save_figure


def run(method, steps=50, seeds=10):
    chosen = example("pricing")
    return simulate(chosen.game, chosen.methods[method], steps, seeds=seeds)


def test_curves_bands_and_guide_show_the_results():
    result = run("opgd")
    (axes,) = plot_errors(result, run("repeated"), rate=-1).axes
    curve, _, guide = axes.lines
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert np.array_equal(curve.get_ydata(), result.mean_error)
    corners = axes.collections[0].get_paths()[0].vertices
    mean, error = result.error_at(50)
    assert set(corners[corners[:, 0] == 50, 1]) == {mean - 2 * error, mean + 2 * error}
    assert np.polyfit(*np.log(guide.get_data()), 1)[0] == pytest.approx(-1)


@pytest.mark.filterwarnings("error")
def test_one_point_and_awkward_text(tmp_path):
    result = run("opgd", steps=1, seeds=1)
    figure = plot_errors(result, labels=["_$x^$"], title="$5 or $_", rate=-0.5)
    save_figure(figure, tmp_path / "one.svg")
    assert len(figure.axes[0].get_legend().get_texts()) == 2
    with pytest.raises(InputError, match="one label for each"):
        plot_errors(result, labels=[])


def test_the_papers_figure_and_its_rows():
    assert {task.function.__defaults__ for task in RECIPE.tasks} == {(10_000,)}
    data = [pickle.loads(pickle.dumps(t.function(*t.arguments, 20))) for t in RECIPE.tasks]
    titles = [axes.get_title() for axes in RECIPE.draw(data).axes]
    assert titles == ["(a) Linear response, 20 seeds", "(b) Kernel response, 400 seeds"]
    *_, last = RECIPE.table(data)
    assert (last["example"], last["t"]) == ("kernel", 20)
    assert (last["mean_error"], last["standard_error"]) == data[1][1].error_at(20)


def test_errors_are_drawn_into_given_axes_beside_what_is_there():
    figure = Figure()
    axes = figure.subfigures(1, 2)[0].subplots()
    axes.plot([1, 2], [1, 1], label="mine")
    axes.set_title("kept")
    first, second = run("repeated"), run("opgd", steps=500, seeds=2)
    assert plot_errors(first, ax=axes) is plot_errors(second, ax=axes) is figure
    names = [text.get_text().split(",")[0] for text in axes.get_legend().get_texts()]
    assert names == ["mine", "repeated", "± 2 standard errors", "opgd"]
    assert second.mean_error.min() / 2 < axes.get_ylim()[0] < second.mean_error.min()
    assert axes.get_title() == "kept"
    with pytest.raises(InputError, match="ax must be"):
        plot_errors(first, ax=figure)
