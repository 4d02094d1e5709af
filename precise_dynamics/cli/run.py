"""The `run` command."""

from typing import TYPE_CHECKING, Any

import click

from precise_dynamics.cli import options as shared
from precise_dynamics.cli.console import json_option, print_json, print_table, progress_bar
from precise_dynamics.cli.display import proof_text, result_cell, short_cell, strategy_rows
from precise_dynamics.cli.game_options import game_from_options, game_options
from precise_dynamics.errors import InputError
from precise_dynamics.files import claiming
from precise_dynamics.numbers.exact import count_text

if TYPE_CHECKING:
    from precise_dynamics.engine.trajectory import Trajectory
    from precise_dynamics.runs.exports import Export
    from precise_dynamics.runs.long_runs import LongRun

_OUTPUT = [
    ("--out", "FILE", "Write the rounds as .csv, or the whole run as .json."),
    ("--every", "K", "Write rounds 1, K, 2K, … and T.  [default: all, or a sample if too many]"),
    shared.PLOT,
]


@click.command("run")
@game_options
@shared.text_options([shared.STEPS, *shared.RULE, *shared.COLUMN_RULE, *shared.PLAY])
@shared.alternate_option
@shared.text_options([*shared.precision(1000), *_OUTPUT])
@click.option("--resume", is_flag=True, help="Carry on from the checkpoint that --out left.")
@shared.text_options(shared.LIMITS)
@json_option
def command(
    out: str | None,
    every: str | None,
    plot: str | None,
    resume: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Play T rounds, and print the last one."""
    if out is None and (resume or every is not None):
        raise InputError(f"{'--resume' if resume else '--every'} needs --out FILE")
    game = game_from_options(**options)
    shared.check_plot(plot)

    from precise_dynamics.engine.trajectory import Trajectory, new_orbit
    from precise_dynamics.games.sources import game_keys
    from precise_dynamics.runs.choices import chosen_precision, chosen_setup, chosen_steps
    from precise_dynamics.runs.long_runs import LongRun

    given = shared.given_options(options)
    setup, limits, export = chosen_setup(game, given), shared.take_limits(given), None
    orbit = new_orbit(setup, chosen_steps(given), limits=limits, **chosen_precision(given, 1000))
    if out is None:
        with progress_bar("playing") as orbit.progress:
            run = Trajectory(orbit, orbit.horizon)
    else:
        with claiming(out):
            run, export = _play_and_save(LongRun(orbit, out, every=every, resume=resume), resume)
    if as_json:
        written = export and {"out": out, "rows": export.rows, "every": export.every}
        print_json(run.as_text() | game_keys(game) | (written or {}))
    else:
        _print_summary(run, export)
    if plot is not None:
        from precise_dynamics.figures.runs import save_figure

        save_figure(run.plot(), plot)
    return 0


def _play_and_save(job: "LongRun", resume: bool) -> tuple["Trajectory", "Export"]:
    if resume:
        reached = count_text(job.orbit.front.t)
        found = job.checkpoint.exists()
        note = f"resuming at round {reached}" if found else "no checkpoint, so starting at round 1"
        click.echo(note, err=True)
    try:
        with progress_bar("playing") as report:
            run = job.play(report)
        with progress_bar(f"writing {job.path.suffix}") as report:
            return run, job.save(run, report)
    except KeyboardInterrupt:
        if job.checkpoint.exists():
            click.echo(f"\n{job.checkpoint} is kept; add --resume to carry on", err=True, nl=False)
        raise


def _print_summary(run: "Trajectory", export: "Export | None") -> None:
    from precise_dynamics.games.sources import game_text

    last, game = run.last.as_text(), run.game
    where = game_text(game)
    click.echo(
        f"{short_cell(run.label, 80)} on a {where}, round {count_text(run.steps)}: "
        f"{proof_text(run.arithmetic, run.digits)}"
    )
    print_table(
        [
            *strategy_rows("x", last["x"], game.row_labels, run.digits),
            *strategy_rows("y", last["y"], game.column_labels, run.digits),
            *(
                (name, result_cell(name, last[name], run.digits))
                for name in ("gap", *run.last.measures)
            ),
        ]
    )
    if export:
        click.echo(f"wrote {export}")
