"""The `audit` command."""

import click

from precise_dynamics.cli.console import UNDECIDED, json_option, progress_bar
from proofs_check.cli.options import print_result


@click.command("audit")
@click.option("--out", metavar="FILE.md", help="Also write the report, in Markdown.")
@click.option("--smt", metavar="DIR", help="Also write each obligation as an .smt2 file.")
@json_option
def command(out: str | None, smt: str | None, as_json: bool) -> int:
    """Decide every claim of both papers afresh.

    The exit status is 0 if all are decided, refuted ones included, and 3 if not.
    """
    from precise_dynamics.base.files import check_writable

    if out is not None:
        check_writable(out, (".md", ".markdown"))
    from proofs_check.auditing import audit
    from proofs_check.invariants.proofs import smt_folder

    if smt is not None:
        smt_folder(smt)
    with progress_bar("auditing") as report:
        result = audit(progress=report)
    print_result(result, as_json)
    if out is not None:
        result.save(out)
    if smt is not None:
        result.save_smt(smt)
    return 0 if result.is_decided else UNDECIDED
