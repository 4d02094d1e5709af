"""The arguments that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from precise_dynamics.cli.console import print_json

Function = TypeVar("Function", bound=Callable[..., Any])


class RegularizerCommand(click.Command):
    """A command whose argument may start with a minus sign, as `-log(x)` does."""

    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A mistyped long option would otherwise be taken for the formula.
        known = [name for option in self.get_params(ctx) for name in option.opts]
        for argument in args:
            name = argument.partition("=")[0]
            if name.startswith("--") and name[2:].replace("-", "").isalnum() and name not in known:
                raise click.NoSuchOption(name, possibilities=known, ctx=ctx)
        return super().parse_args(ctx, args)


time_limit_option = click.option(
    "--time-limit",
    metavar="SECONDS",
    default="30",
    show_default=True,
    help="What is still open after this long is undecided.",
)


def constants_options(function: Function) -> Function:
    """Add the options for the constants that `check_assumptions` takes as keywords."""
    options = [
        click.option("--lipschitz", metavar="L", help="A Lipschitz constant of F."),
        click.option("--c2", metavar="C", help="A number, or a formula in L, c1, c3 and F(...)."),
        click.option("--c3", metavar="C", help="A number, or a formula in L, c1 and F(...)."),
        click.option("--delta-prime", metavar="D", help='As --c2: "c1^2/(480*L)", say.'),
        click.option(
            "--constants",
            type=click.Choice(["paper"]),
            help="Take the constants not given from the paper's Lemmas 5 to 8.",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def print_result(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.to_json())
    else:
        click.echo(result)
