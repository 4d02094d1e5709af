import csv
import math
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from precise_dynamics import OMWU, a_delta, simulate
from precise_dynamics.figures import open_questions, scaling
from precise_dynamics.figures.recipe import Task
from precise_dynamics.figures.reproduction import all_recipes, reproduce
from precise_dynamics.runs.plots import style


def sent(item):
    """As to or from a worker."""
    return pickle.loads(pickle.dumps(item))


def short(task):
    """A run of the paper's that is asked for too few rounds ends just after T3."""
    return task._replace(arguments=(*task.arguments[:-1], 1000))


def read(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def _few_pixels(monkeypatch):
    """Every figure is drawn once, small and without its layout. The quickest is really saved."""

    def save(figure, path, really=style.save_figure):
        if path.stem == "log-x2":
            return really(figure, path)
        figure.set_layout_engine("none")
        return really(figure, path, dpi=20) if path.suffix == ".png" else path.touch()

    monkeypatch.setattr(style, "save_figure", save)


@pytest.mark.usefixtures("_few_pixels")
def test_figure_1_has_the_known_stage_times_and_gaps(dynamics, tmp_path, monkeypatch):
    def compute(task, really=Task.compute):
        return really(task if task.arguments[0].name == "OMWU" else short(task))

    monkeypatch.setattr(Task, "compute", compute)
    out = tmp_path / "new" / "folder"
    outcome = dynamics("reproduce", 1, "--digits", 30, "--jobs", 1, "--out", out, "--json")
    assert outcome.status == 0
    assert outcome.json["files"] == [str(out / f"figure1.{end}") for end in ("png", "pdf", "csv")]
    rows = read(out / "figure1.csv")
    marks = {(row["rule"], row["mark"]): row for row in rows if row["mark"]}
    for rule, *times, gap in [
        ("OMWU", 134, 2633, 5112, "0.4246095989714486"),
        ("OFTRL(log)", 2527, 18241, 33690, "0.4183731065974956"),
        ("OFTRL(euclidean)", 32, 976, 1918, "0.4763209074022574"),
        ("OGDA", 32, 976, 1006, "0.009665029398432392"),
    ]:
        assert [int(marks[rule, name]["t"]) for name in ("T1", "T2", "T3")] == times
        assert marks[rule, "T3"]["proved_gap"].startswith(gap)
    assert marks["OMWU", "last"]["proved_gap"].startswith("0.43082746316923118225791510788")
    least = min(float(row["x2"]) for row in rows if row["rule"] == "OMWU")
    assert math.log(least) == pytest.approx(-68.4, abs=0.05)
    assert len(rows) < 25_000


@pytest.mark.usefixtures("_few_pixels")
def test_figures_that_share_a_panel_compute_it_once(tmp_path, monkeypatch):
    computed, heard, compute = [], [], Task.compute
    monkeypatch.setattr(Task, "compute", lambda task: computed.append(task) or compute(short(task)))
    names = [2, "figure3", "log-x2", "3"]
    files = reproduce(names, tmp_path, digits=5, jobs=1, progress=lambda *told: heard.append(told))
    assert [path.stem for path in files[::3]] == ["figure2", "figure3", "log-x2"]
    assert sorted(files) == sorted(tmp_path.iterdir())
    assert [path.read_bytes()[:4] for path in files[-3:]] == [b"\x89PNG", b"%PDF", b"rule"]
    assert len(computed) == 3
    assert heard == sorted(heard)
    assert heard[-1][0] == heard[-1][1]


def test_figure_4_magnifies_its_small_cycles_and_plays_on_to_t3():
    recipe = all_recipes(10)["figure4"]
    omwu, _, *others = recipe.tasks
    data = [sent(sent(short(task)).compute()) for task in (omwu, *others)]
    assert [curves.marks["T3"].t for curves in data[:2]] == pytest.approx([2500, 180], rel=0.03)
    assert data[0].rows[-1, 0] > data[0].marks["T3"].t
    assert [len(axes.child_axes) for axes in recipe.draw(data).axes[:3]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("regularizer", "lipschitz", "c1"),
    [
        ("entropy", 1 / 2, 0.02497918747893999),
        ("euclidean", 1 / 2, 1 / 20),
        ("log", 1 / 2, 0.01249219725039286),
        ("tsallis:1/2", 1, 0.01766387759364165),
    ],
)
def test_the_lower_bound_has_the_papers_constants(regularizer, lipschitz, c1):
    eta, delta = Fraction(1, 10), Fraction(1, 10**6)
    bound = scaling.lower_bound(regularizer, scaling.LIPSCHITZ[regularizer], eta, delta)
    assert bound == pytest.approx(c1 / (3 * eta * lipschitz * delta), rel=1e-13)


def test_scaling_tabulates_and_draws_the_stage_times():
    recipe = scaling.RECIPE
    data = [task.compute() for task in recipe.tasks if {2, "euclidean"} & set(task.arguments)]
    table = {(row["regularizer"], row["delta"]): row for row in recipe.table(data)}
    assert table["tsallis:1/2", "1e-2"]["T3"] == 5313
    assert table["euclidean", "1e-12"]["T2"] == 9641137075735
    assert all(row["certified"] and row["T2"] > row["lower_bound"] for row in table.values())
    euclidean = recipe.draw(data).axes[2]
    assert euclidean.lines[1].get_xydata()[-1].tolist() == [1e-12, 9641137075735]


def test_open_questions_tabulates_and_draws_each_iterate_and_rule():
    recipe = open_questions.RECIPE
    assert {task.arguments[1] for task in recipe.tasks} == {2, 4, 6, 8, 10, 12}
    data = [task.compute() for task in recipe.tasks if task.arguments[1] == 2]
    data.append(open_questions.first_cycle(open_questions.CONSTANT, 6))
    ends = [row for row in recipe.table(data) if row["mark"] == "T3"]
    assert [row["t"] for row in ends] == [5112, 60792, 20187, 51924058]
    gaps = [float(row["gap"]) for row in ends]
    assert gaps == pytest.approx([0.4246, 0.4263, 0.1896, 0.4306], abs=1e-4)

    run = simulate(a_delta("1e-2"), OMWU("1/10"), 5112, digits=15)
    matrix, x, y = np.array([[0.51, 0.5], [0, 1]]), run.xs.mean(0), run.ys.mean(0)
    from_every_round = [run.gaps.min(), run.gaps.mean(), max(x @ matrix) - min(matrix @ y)]
    measures = [float(ends[0][name]) for name in ("best", "random", "average")]
    assert measures == pytest.approx(from_every_round, abs=1e-6)

    last, best, *_ = recipe.draw(data).axes
    assert last.lines[1].get_xydata()[-1] == pytest.approx([51924058, 0.4306158450])
    assert best.lines[1].get_ydata()[-1] == pytest.approx(float(ends[-1]["best"]), rel=1e-3)


def test_every_figure_has_tasks_that_the_pool_can_order():
    recipes = all_recipes(1000)
    assert "opgd" in recipes
    for recipe in recipes.values():
        assert min(task.cost for task in set(recipe.tasks)) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["5"], "unknown figure '5'; use figure1"),
        (["--digits", "0"], "digits"),
        (["--digits", "1e9"], "digits"),
        (["--jobs", "-1"], "jobs"),
        (["--out", "taken"], "not a folder"),
        (["--out", "taken/below"], "cannot make the folder"),
        (["--out", "blocked"], "figure4.csv: it is not an ordinary file"),
    ],
)
def test_bad_input_is_refused_before_any_work(dynamics, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("precise_dynamics.figures.reproduction.as_finished")
    Path("taken").write_text("mine")
    Path("blocked/figure4.csv").mkdir(parents=True)
    before = set(tmp_path.rglob("*"))
    outcome = dynamics("reproduce", *arguments)
    assert outcome.status == 2
    assert message in outcome.err
    assert set(tmp_path.rglob("*")) == before


def test_an_interruption_keeps_the_old_file_and_leaves_no_other(dynamics, tmp_path, monkeypatch):
    def interrupted(path, content):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    (tmp_path / "log-x2.png").write_text("old")
    assert dynamics("reproduce", "log-x2", "--digits", 5, "--out", tmp_path).status == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
