"""The `derive` command."""

import click

from precise_dynamics.cli.console import json_option, print_json, print_table, progress_bar
from proofs_check.cli.options import RegularizerCommand, time_limit_option


@click.command("derive", cls=RegularizerCommand)
@click.argument("regularizer", metavar="REG")
@click.option("--latex", is_flag=True, help="Write the formulas as LaTeX.")
@time_limit_option
@json_option
def command(regularizer: str, latex: bool, time_limit: str, as_json: bool) -> int:
    """Derive F_η, its inverse and the sharp L.

    REG is entropy, euclidean, log, tsallis:BETA, or a formula such as "x*log(x) + x^2".
    """
    from proofs_check.assumptions.derivation import derive

    with progress_bar("solving"):
        result = derive(regularizer, time_limit=time_limit)
    if as_json:
        print_json(result.to_json(latex))
    else:
        print_table(result.tables(latex)[0])
    return 0
