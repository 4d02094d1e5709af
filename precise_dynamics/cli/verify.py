"""The `verify` command."""

from dataclasses import asdict
from typing import Any

import click

from precise_dynamics.cli import options as shared
from precise_dynamics.cli.console import (
    REFUTED,
    UNDECIDED,
    json_option,
    print_json,
    print_table,
    progress_bar,
)
from precise_dynamics.cli.display import claim_rows
from precise_dynamics.numbers.exact import to_fraction
from precise_dynamics.text import counted

_STATUSES = {"proved": 0, "refuted": REFUTED, "undecided": UNDECIDED}


@click.command("verify")
@click.argument("file")
@shared.text_options(shared.LIMITS)
@json_option
def command(file: str, as_json: bool, **options: Any) -> int:
    """Check a certificate, trusting nothing in it; or prove a saved run again.

    The status is 0 if its claim is proved, 1 if it is false, 2 if the file is no certificate,
    and 3 if its hints do not suffice.
    """
    from precise_dynamics.certificates.verifying import verify

    limits = shared.take_limits(shared.given_options(options))
    with progress_bar("checking") as report:
        result = verify(file, limits=limits, progress=report)
    if as_json:
        print_json(asdict(result), result.parameters)
    else:
        digits = int(to_fraction(result.parameters["digits"]))
        click.echo("\n".join(result.statement))
        click.echo(f"\nthe claim, to {counted(digits, 'digit')}:")
        print_table(claim_rows(result.claim, digits))
        click.echo()
        print_table(
            [*(("trusts", part) for part in result.trusts), (result.verdict, result.reason)]
        )
    return _STATUSES[result.verdict]
