"""The `theorem` command."""

from typing import Any

import click

from precise_dynamics.cli.console import json_option, progress_bar
from proofs_check.cli.options import RegularizerCommand, constants_options, print_result


@click.command("theorem", cls=RegularizerCommand)
@click.argument("regularizer", metavar="REG")
@click.option("--delta", metavar="D", help="The game A_δ.  [default: δ̂/2]")
@click.option("--eta", metavar="E", help="The step size.  [default: 1/(4L)]")
@constants_options
@click.option("--digits", metavar="D", default="20", show_default=True, help="Those of the gap.")
@click.option(
    "--time-limit",
    metavar="SECONDS",
    help="For the assumptions, and again for the trajectory.  [default: 30 and 600]",
)
@json_option
def command(regularizer: str, as_json: bool, **options: Any) -> int:
    """Check each step of Theorem 1's proof on a proved run.

    REG is entropy, euclidean, log, tsallis:BETA, or a formula such as "x*log(x) + x^2".
    The exit status is 0 if every step is proved, 1 if one is refuted, and 3 if the theorem
    does not apply or δ is out of reach.
    """
    from proofs_check.forgetful.theorem import check_theorem

    with progress_bar("proving") as report:
        result = check_theorem(regularizer, progress=report, **options)
    print_result(result, as_json)
    return result.verdict.exit_status
