"""The `proofs-check` program. Each command is a module here, and imports sympy only to run."""

from collections.abc import Sequence

from precise_dynamics.cli.console import Commands, run_program

program = Commands(
    __name__,
    ["derive", "assumptions", "theorem", "lemmas", "audit"],
    name="proofs-check",
    help="Check the slow-convergence theorem: its assumptions, lemmas and proof.",
)


def main(arguments: Sequence[str] | None = None) -> None:
    run_program(program, arguments)
