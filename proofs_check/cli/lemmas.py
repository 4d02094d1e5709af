"""The `lemmas` command."""

from typing import Any

import click

from precise_dynamics.cli.console import json_option, progress_bar
from proofs_check.cli.options import (
    RegularizerCommand,
    constants_options,
    print_result,
    time_limit_option,
)


@click.command("lemmas", cls=RegularizerCommand)
@click.argument("regularizer", metavar="[REG]", required=False)
@click.option(
    "--examples",
    metavar="N",
    default="100",
    show_default=True,
    help="For each statement; those that play games get a share.",
)
@click.option("--seed", metavar="S", default="0", show_default=True, help="Picks the examples.")
@constants_options
@time_limit_option
@json_option
def command(regularizer: str | None, as_json: bool, **options: Any) -> int:
    """Test the lemmas on drawn examples, and shrink any that fail.

    REG is entropy, euclidean, log, tsallis:BETA, or a formula such as "x*log(x) + x^2".
    Without it, built-in regularizers are drawn. The time limit is for finding the constants.
    The exit status is 0 if all hold, 1 if one is refuted, and 3 if one is undecided.
    """
    from proofs_check.forgetful.lemmas.catalogue import check_lemmas

    with progress_bar("testing") as report:
        result = check_lemmas(regularizer, progress=report, **options)
    print_result(result, as_json)
    return result.verdict.exit_status
