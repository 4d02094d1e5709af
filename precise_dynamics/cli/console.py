"""What both programs share: exit statuses, tables, JSON and the progress bar."""

import _thread
import errno
import importlib
import io
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NoReturn

import click

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.files import PLOT_SUFFIXES, check_writable, claiming
from precise_dynamics.base.text import aligned

REFUTED, BAD_INPUT, UNDECIDED, CRASHED, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 70, 130, 141
_STDOUT, _STDERR = 1, 2
_IS_WINDOWS = os.name == "nt"

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class CommandGroup(click.Group):
    """Commands that refuse a repeated option, and are listed in the order of their definition."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        click.version_option(package_name="precise-dynamics")(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx, args)
        with _ending_on_closed_pipe(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _ending_on_closed_pipe(ctx):
            return super().invoke(ctx)


class Commands(CommandGroup):
    """A program whose command NAME is `command` in the module NAME of a package."""

    def __init__(self, package: str, names: Sequence[str], **settings: Any) -> None:
        super().__init__(**settings)
        self.package, self.names = package, names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.names:
            return None
        command: click.Command = importlib.import_module(f"{self.package}.{cmd_name}").command
        return command


def _refuse_repeats(command: click.Command | None, ctx: click.Context, args: list[str]) -> None:
    """click would silently keep the last of several values."""
    while isinstance(command, click.Group) and args:
        command, args = command.get_command(ctx, args[0]), args[1:]
    flags = [argument.partition("=")[0] for argument in args]
    for option in command.params if command else ():
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and (count := flags.count(option.opts[0])) > 1:
            raise InputError(f"{option.opts[0]} is given {count} times; keep just one")


def run_program(program: click.Group, arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command, whose return value is its exit status, and turn errors into one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows is in a code page that has no δ.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _repeating_lost_interrupts():
            # On Windows, click would take a formula such as x*x for a pattern of file names.
            status = program.main(
                arguments, program.name, standalone_mode=False, windows_expand_args=False
            )
            sys.exit(status or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.ClickException as error:
        _fail(error.format_message(), BAD_INPUT)
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except LimitError as error:
        _fail(str(error), UNDECIDED)
    except MemoryError:
        _fail("out of memory; ask for fewer digits or a smaller game", UNDECIDED)
    except click.Abort as error:
        # click also takes an EOFError for the user's wish to stop, though we ask for no input.
        if isinstance(error.__cause__, EOFError):
            _crash()
        _fail("interrupted", INTERRUPTED)
    except OSError as error:
        _discard(_STDOUT)
        _fail(str(error), BAD_INPUT)
    except Exception:
        _crash()


@contextmanager
def outputs(
    *paths: str | None, plot: str | None = None
) -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Claim a command's files before its work, and let no output that fails lose the others.

    Write each file, and print the result, under `with attempt():`. Errors come after all of them.
    """
    failures: list[Exception] = []

    @contextmanager
    def attempt() -> Iterator[None]:
        try:
            yield
        except (InputError, LimitError, OSError) as error:
            failures.append(error)

    if plot is not None:
        check_writable(plot, PLOT_SUFFIXES)
    named = [path for path in (*paths, plot) if path is not None]
    with ExitStack() as claims:
        for path in named:
            if [*map(os.path.realpath, named)].count(os.path.realpath(path)) > 1:
                raise InputError(f"two outputs both name {path}; give each its own file")
            claims.enter_context(claiming(path))
        yield attempt
    for failure in failures[:-1]:
        click.echo(f"error: {failure}", err=True)
    if failures:
        raise failures[-1]


def print_json(
    result: Mapping[str, object], parameters: Mapping[str, object] | None = None
) -> None:
    """Print a result with what made it. Its parameters are by default the options as given."""
    from precise_dynamics.base.documents import made_by

    if parameters is None:
        options = click.get_current_context().params
        given = (name for name, value in options.items() if value not in (None, ()))
        parameters = {name: options[name] for name in given if name != "as_json"}
    whole = {**result, "parameters": parameters, "made_by": made_by()}
    click.echo(json.dumps(whole, allow_nan=False))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print rows in aligned columns."""
    for line in aligned([[str(cell) for cell in row] for row in rows]):
        click.echo(line)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yield report(done, total), which draws on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def _repeating_lost_interrupts() -> Iterator[None]:
    """Python drops a Ctrl-C that lands in a garbage-collection callback, such as Hypothesis's."""
    usual = sys.unraisablehook

    def hook(lost: "sys.UnraisableHookArgs") -> None:
        if isinstance(lost.exc_value, KeyboardInterrupt):
            threading.Timer(0.02, _thread.interrupt_main).start()
        else:
            usual(lost)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual


@contextmanager
def _ending_on_closed_pipe(ctx: click.Context) -> Iterator[None]:
    """click would exit with 1, which means "refuted" here."""
    try:
        yield
    except OSError as error:
        is_closed_on_windows = _IS_WINDOWS and error.errno == errno.EINVAL and not error.filename
        if not (isinstance(error, BrokenPipeError) or is_closed_on_windows):
            raise
        _discard(_STDOUT)
        ctx.exit(CLOSED_PIPE)


def _discard(descriptor: int) -> None:
    """Keep Python from failing once more when it flushes a dead stream at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _crash() -> NoReturn:
    """Python's own status for a crash is 1, which a script would read as a refutation."""
    traceback.print_exc()
    sys.exit(CRASHED)


def _fail(message: str, status: int) -> NoReturn:
    try:
        click.echo(f"error: {message}", err=True)
    except OSError:
        _discard(_STDERR)
    sys.exit(status)
