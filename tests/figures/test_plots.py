from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from precise_dynamics import (
    OGDA,
    OMWU,
    InputError,
    MatrixGame,
    a_delta,
    jordan_game,
    matching_pennies,
    random_game,
    random_general_game,
    regret_matching_game,
    simulate,
)
from precise_dynamics.figures.runs import plot_comparison, plot_run, plot_sweep, save_figure

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def play(game, rule=None, steps=60, **options):
    return simulate(game, rule or OMWU(), steps, digits=20, **options)


def line(axes, label):
    (found,) = [line for line in axes.lines if line.get_label().startswith(label)]
    return found.get_xydata()


def texts(figure, folder):
    """Return the text that a reader sees. Mathematics would be split into glyphs."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        save_figure(figure, folder / "plot.svg")
    return {e.text for e in ElementTree.parse(folder / "plot.svg").iterfind(".//{*}text")}


def test_a_2x2_run_shows_its_path_equilibrium_and_highest_gap_with_few_points():
    run = play(a_delta("1/100"), steps=8000)
    path, gap = plot_run(run).axes
    assert line(path, "equilibrium")[0] == pytest.approx([100 / 101, 50 / 101])
    assert path.lines[0].get_ydata().max() == pytest.approx(run.ys[:, 0].max(), abs=0.005)
    drawn = gap.lines[0].get_ydata()
    assert (drawn.max(), drawn.min()) == (run.gaps.max(), run.gaps.min())
    assert len(drawn) < 3000


def test_a_run_that_leaps_shows_its_flat_stretch_and_its_peak():
    run = simulate(a_delta("1e-12"), OMWU(), 10**14, digits=14)
    figure = plot_run(run)
    t, gaps = figure.axes[1].lines[0].get_data()
    assert t[-1] == 1e14
    assert gaps.max() > 0.43
    assert gaps[(t > 1e6) & (t < 2e13)].max() < 1e-11
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_three_actions_go_on_a_simplex_and_each_measure_gets_a_curve():
    run = play(regret_matching_game(), measures=["best", "average", "regret", "distance"])
    _, y, _, measures, regret, distance = plot_run(run).axes
    assert line(y, "equilibrium")[0] == pytest.approx([5 / 12 + 1 / 8, np.sqrt(3) / 8])
    assert line(measures, "best")[:, 1].tolist() == run.curves["best"].tolist()
    assert line(regret, "player $y$")[:, 1].tolist() == run.curves["regret_y"].tolist()
    assert distance.lines[0].get_ydata().tolist() == run.curves["distance"].tolist()


def test_of_many_actions_the_most_played_are_named():
    run = play(random_game(40, 4, seed=1))
    legend = plot_run(run).axes[0].get_legend()
    assert legend.get_title().get_text() == "top 30 of 40"
    assert f"$x[{run.xs.mean(axis=0).argmax() + 1}]$" in [t.get_text() for t in legend.get_texts()]


def test_gaps_of_zero_are_shown():
    assert not plot_run(play(matching_pennies())).axes[1].lines[0].get_ydata().any()
    run = play(MatrixGame.from_losses([[1, 2], [3, 4]]), OGDA())
    assert line(plot_run(run).axes[1], "0, or under")[0, 0] == run.rounds[run.gaps < 1e-20][0]


def test_gaps_past_float64_are_marked():
    figure = plot_run(play(MatrixGame.from_losses([["1e400", 0], [0, 0]]), OGDA(), steps=3))
    figure.draw_without_rendering()
    assert line(figure.axes[1], "over")[0, 0] == 1


def test_a_chaotic_path_is_drawn_as_dots():
    run = play(MatrixGame.from_losses([[1, 0], [0, 2]]), OMWU(3), 400)
    assert plot_run(run).axes[0].lines[0].get_linestyle() == "None"


@pytest.mark.parametrize("losses", [[[0]], [[1, 0], [0, 2]]])
def test_one_round_is_a_visible_point(losses):
    figure = plot_run(play(MatrixGame.from_losses(losses), steps=1))
    figure.draw_without_rendering()
    gap = figure.axes[-1]
    (point,) = gap.lines[0].get_xydata()
    assert gap.lines[0].get_marker() == "o"
    assert gap.viewLim.contains(*point)


def test_labels_stay_plain_text(tmp_path):
    rows, columns = ["$5 or $6", "_b"], [r"$\nonsense{$", r"\$", "a^b"]
    game = MatrixGame.from_losses([[3, -1, 5], [-2, 4, 6]], row_labels=rows, column_labels=columns)
    figure = plot_comparison([play(game)], ["$1 to $2"])
    assert {*rows, *columns, "$1 to $2"} <= texts(figure, tmp_path)
    square = MatrixGame.from_losses([[1, 0], [0, 2]], row_labels=rows)
    assert "row player's weight on $5 or $6" in texts(
        plot_run(play(square), "strategies"), tmp_path
    )


def test_a_comparison_names_what_differs_and_shares_its_scale():
    runs = [play(a_delta("1/10"), rule) for rule in (OMWU("0.1"), OMWU("0.5"), OGDA("0.5"))]
    axes = plot_comparison(runs).axes
    titles = [panel.get_title() for panel in axes[:3]]
    assert titles == ["OMWU, η = 1/10", "OMWU, η = 1/2", "OGDA, η = 1/2"]
    assert axes[3].get_ylim() == axes[4].get_ylim()
    assert plot_comparison({"mine": runs[0]}).axes[0].get_title() == "mine"
    with pytest.raises(InputError, match="3 runs and 1 labels"):
        plot_comparison(runs, ["one"])
    with pytest.raises(InputError, match="from 1 to 12 runs"):
        plot_comparison([])


def test_each_player_gets_a_panel_and_three_actions_a_triangle():
    run = play(random_general_game((3, 2, 3, 4)), measures="regret")
    _, y, z, fourth, gap, regret = run.plot().axes
    weights = run.paths[2][-1]
    assert z.lines[0].get_xydata()[-1] == pytest.approx(
        [weights[1] + weights[2] / 2, weights[2] * np.sqrt(3) / 2]
    )
    assert line(y, "$y[2]$")[:, 1].tolist() == run.ys[:, 1].tolist()
    assert len(fourth.lines) == len(regret.lines) == 4
    assert gap.get_ylabel() == "gap"


def test_players_who_all_have_two_actions_share_a_panel():
    run = play(jordan_game(), start_x=[0.7, 0.3])
    weights, _ = run.plot().axes
    assert line(weights, "$z$: heads")[:, 1].tolist() == run.paths[2][:, 0].tolist()


def test_kl_and_the_users_own_measures_are_drawn():
    measures = ["kl", {"lead": "x1 - y1", "tiny": "x2^9"}]
    run = play(a_delta("1/100"), steps=600, measures=measures)
    drawn = {axes.get_ylabel(): axes for axes in run.plot().axes}
    for name, label in [("kl", "KL divergence"), ("lead", "lead"), ("tiny", "tiny")]:
        assert drawn[label].lines[0].get_ydata().tolist() == run.curves[name].tolist()
    assert (drawn["lead"].get_yscale(), drawn["tiny"].get_yscale()) == ("linear", "log")


def test_runs_drawn_into_the_same_axes_lie_over_one_another():
    figure = Figure()
    path, gap = figure.subplots(1, 2)
    runs = [play(a_delta("1/10"), OMWU(), 300), play(a_delta("1/10"), OGDA(), 200)]
    for run, label in zip(runs, ["$1", "_mine"], strict=True):
        assert run.plot(ax=gap, label=label) is run.plot("strategies", ax=path) is figure
    assert [text.get_text() for text in gap.get_legend().get_texts()] == [r"\$1", "_mine"]
    assert [drawn.get_ydata().tolist() for drawn in gap.lines] == [r.gaps.tolist() for r in runs]
    assert gap.get_xlim()[1] >= 300
    assert len({drawn.get_color() for drawn in path.lines if "η" in drawn.get_label()}) == 2


def test_runs_of_one_name_are_numbered():
    runs, axes = [play(random_game(2, 2, seed)) for seed in (1, 2)], Figure().subplots()
    for run in runs:
        run.plot(ax=axes, label="OMWU")
    for panel in (axes, plot_comparison(runs, overlay=True).axes[1]):
        assert [text.get_text() for text in panel.get_legend().get_texts()] == ["OMWU", "OMWU (2)"]


def test_a_gap_that_falls_far_flattens_no_other():
    runs = [simulate(a_delta("1/20"), rule, 3000, digits=60) for rule in (OMWU(), OGDA("1/2"))]
    height = np.ptp(np.log10(runs[0].gaps))
    assert np.ptp(np.log10(runs[1].gaps)) > 20 * height
    _, together = plot_comparison(runs, overlay=True).axes
    *_, slow, fast = plot_comparison(runs).axes
    assert np.ptp(np.log10(together.get_ylim())) < 7 * height
    assert np.ptp(np.log10(slow.get_ylim())) < 2 * height
    assert fast.get_ylim()[0] < runs[1].gaps.min()
    least = round(np.log10(runs[1].gaps.min()))
    assert together.get_legend().get_texts()[1].get_text().endswith(f"falls to $10^{{{least}}}$)")


def test_time_is_logarithmic_where_a_linear_axis_would_hide_a_stage():
    even, early = (play(a_delta(delta), OMWU("1/2"), 10_000) for delta in ("1/10", "1e-4"))
    assert [run.plot("gap").axes[0].get_xscale() for run in (even, early)] == ["linear", "log"]
    assert early.plot("gap", time="linear").axes[0].get_xscale() == "linear"
    short = play(a_delta("1/10"))
    assert plot_comparison([even, short], overlay=True).axes[1].get_xscale() == "log"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"show": "kl"}, "cannot show 'kl'; choose from strategies, x, y, gap"),
        ({"ax": Figure().subplots(3)}, "ax has 3 for the 2 panels strategies, gap"),
        ({"ax": Figure()}, "ax must be matplotlib's Axes"),
        ({"time": "symlog"}, 'time must be "log" or "linear"'),
    ],
)
def test_a_run_that_cannot_be_plotted_so_says_why(options, message):
    with pytest.raises(InputError, match=message):
        play(matching_pennies()).plot(**options)


def test_a_sweep_picks_its_varying_parameters(tmp_path):
    rows = [
        {"game": game, "eta": "1/10", "delta": delta, "T2": t, "gap": "0.4", "error": None}
        for game in ("$a$", "b")
        for delta, t in (("1/100", 2633), ("1e-12", 10**30), ("0.1", 300))
    ]
    rows.append({"game": "b", "eta": "1/10", "delta": "0.9", "T2": None, "error": "too large"})
    figure = plot_sweep(rows)
    times, gaps = figure.axes
    assert (times.get_xlabel(), times.get_yscale(), gaps.get_yscale()) == ("δ", "log", "linear")
    assert times.lines[1].get_xydata().tolist() == [[1e-12, 1e30], [0.01, 2633], [0.1, 300]]
    assert {"$a$", "b", "1 of 7 points failed and are not shown"} <= texts(
        plot_sweep(rows, y="gap"), tmp_path
    )
    (by_game,) = plot_sweep(rows, x="game", y="T2").axes
    assert len(by_game.lines) == 3


def test_a_sweep_hides_neither_a_zero_nor_a_rule_without_the_parameter():
    rows = [{"algorithm": "ogda", "eta": eta, "gap": gap} for eta, gap in [(1, "0"), (2, "1e-9")]]
    rows += [{"algorithm": "rm+", "eta": None, "gap": "1/4"}]
    (axes,) = plot_sweep(rows).axes
    assert axes.get_yscale() == "log"
    assert [(text.get_text(), text.xy[0]) for text in axes.texts] == [("≈ 0", 1)]
    assert [list(line.get_ydata()) for line in axes.lines] == [[0, 1e-9], [0.25, 0.25]]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"delta": 1, "error": "no"}], {}, "nothing to plot"),
        ([{"delta": 1, "gap": 1}], {"x": "eta"}, "no column 'eta'"),
        ([{"delta": 1, "mine": 1}], {}, "which column"),
        ([{"delta": 1, "x": ["1", "0"]}], {"y": "x"}, "no numbers"),
    ],
)
def test_a_sweep_that_cannot_be_plotted_says_why(rows, options, message):
    with pytest.raises(InputError, match=message):
        plot_sweep(rows, **options)


def test_saving_is_repeatable_and_refuses_other_formats(tmp_path):
    for name in ("a.PDF", "b.pdf"):
        save_figure(plot_sweep([{"delta": 1, "gap": 1}]), tmp_path / name)
    assert (tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "a.PDF").read_bytes() == (tmp_path / "b.pdf").read_bytes()
    with pytest.raises(InputError, match="must end in"):
        save_figure(plot_sweep([{"delta": 1, "gap": 1}]), tmp_path / "a.jpg")


def test_plots_leave_the_callers_settings_alone():
    with matplotlib.rc_context({"font.family": "monospace"}):
        plot_sweep([{"delta": 1, "gap": 1}])
        assert matplotlib.rcParams["font.family"] == ["monospace"]


def test_a_control_character_in_a_name_leaves_the_svg_well_formed(tmp_path):
    class Named:
        name, regularizer = "red\x1b[31m<&--\x00\ufffe", OMWU().regularizer

        def start(self, strategy):
            return (self.regularizer.scores_of(strategy),)

        def play(self, state):
            return self.regularizer.choose(state[0])

        def update(self, state, strategy, losses):
            return (state[0] + losses,)

    run, rows = play(a_delta(0.1), Named(), 5), [{"rule": Named.name, "gap": "1"}]
    alone, compared = plot_run(run, "strategies"), plot_comparison([run], overlay=True)
    swept = plot_sweep(rows, "rule", "gap")
    # Text that is drawn as paths is repeated in a comment, whichever figure it is in.
    for figure, fonts in ((alone, "path"), (alone, "none"), (compared, "none"), (swept, "none")):
        with matplotlib.rc_context({"svg.fonttype": fonts}):
            save_figure(figure, tmp_path / "plot.svg")
        shown = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
        assert fonts == "path" or "red [31m<&--" in shown
    assert "\x1b" not in repr(run) + run._repr_html_()
