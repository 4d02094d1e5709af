"""The `stages` command."""

from typing import Any

import click

from precise_dynamics.cli import options as shared
from precise_dynamics.cli.console import json_option, print_json, print_table, progress_bar
from precise_dynamics.cli.display import proof_text, result_cell, short_cell
from precise_dynamics.cli.game_options import GAME
from precise_dynamics.errors import InputError

_MEANINGS = {
    "Ts": "the first round with x[1] ≥ 3/4",
    "T1": "the first round with x[1] ≥ 1/(1+δ)",
    "T2": "the first round after T1 with y[1] ≥ 1/(2+2δ)",
    "T3": "the last round of the stretch from T2 with x[1] ≥ 1/(1+δ)",
    "gap": "in round T3",
}


@click.command("stages")
@shared.text_options(
    [GAME[0], *shared.RULE, *shared.precision(20), *shared.LIMITS, shared.SEARCH_LIMIT]
)
@json_option
def command(delta: str | None, as_json: bool, **options: Any) -> int:
    """Find the stage times on A_δ, and the gap at T3."""
    if delta is None:
        raise InputError("give the game, as in --delta 0.01")
    from precise_dynamics.learners import rule_name
    from precise_dynamics.runs.choices import chosen_precision, chosen_rule
    from precise_dynamics.runs.stages import stage_times

    given = shared.given_options(options)
    rule, precision = chosen_rule(given), chosen_precision(given, 20)
    with progress_bar("searching") as report:
        stages = stage_times(
            delta,
            rule,
            limits=shared.take_limits(given),
            progress=lambda t, _: report(t, None),
            **precision,
        )
    result = stages.as_text()
    if as_json:
        print_json(result)
        return 0
    proof = proof_text(precision["arithmetic"], stages.digits)
    click.echo(f"{short_cell(rule_name(rule), 80)} on A_δ, δ = {short_cell(delta)}: {proof}")
    print_table(
        (name, result_cell(name, result[name], stages.digits), meaning)
        for name, meaning in _MEANINGS.items()
    )
    return 0
