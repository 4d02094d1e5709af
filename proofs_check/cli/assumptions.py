"""The `assumptions` command."""

from typing import Any

import click

from precise_dynamics.cli.console import json_option, progress_bar
from proofs_check.cli.options import (
    RegularizerCommand,
    constants_options,
    print_result,
    time_limit_option,
)


@click.command("assumptions", cls=RegularizerCommand)
@click.argument("regularizer", metavar="REG")
@constants_options
@time_limit_option
@json_option
def command(regularizer: str, as_json: bool, **constants: Any) -> int:
    """Decide Assumptions 1 and 2, and find the constants not given.

    REG is entropy, euclidean, log, tsallis:BETA, or a formula such as "x*log(x) + x^2".
    The exit status is 0 if both are proved, 1 if one is refuted, and 3 if undecided.
    """
    from proofs_check.assumptions import check_assumptions

    with progress_bar("proving"):
        result = check_assumptions(regularizer, **constants)
    print_result(result, as_json)
    return result.verdict.exit_status
