"""A sweep's rows: for Python with numbers where the table has text, and as a CSV file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

from precise_dynamics.base.display import write_csv
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import PathLike
from precise_dynamics.base.numbers.digits import from_text
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.base.text import DECIMAL
from precise_dynamics.learners.named import STEP_OPTIONS
from precise_dynamics.play.quantities import weight_name
from precise_dynamics.runs.choices import Options
from precise_dynamics.runs.iterate import accuracy_of
from precise_dynamics.runs.sweeps.points import STAGE_DIGITS

_COUNTS = ("steps", "digits")
_NUMERIC_OPTIONS = ("delta", *STEP_OPTIONS, "eta_y", "start_x", "start_y", *_COUNTS)


def numbers_of(options: Options, result: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a point's options and results that are numbers, or lists of numbers."""
    numbers = {}
    for name in options.keys() & _NUMERIC_OPTIONS:
        # What is no number, such as a formula or a mistake, stays as the table shows it.
        with suppress(InputError):
            numbers[name] = _option(options[name], is_count=name in _COUNTS)
    in_floats = options.get("arithmetic") == "float64"
    digits = None if in_floats else result.get("digits") or numbers.get("digits", STAGE_DIGITS)
    return numbers | {name: _result(name, value, digits) for name, value in result.items()}


def _option(value: Any, *, is_count: bool) -> Any:
    """A number comes back as it was given, so that `row["eta"] == 0.1` finds it."""
    if isinstance(value, list):
        return [_option(entry, is_count=is_count) for entry in value]
    exact = to_fraction(value)
    if is_count and exact.denominator == 1:
        return int(exact)
    return value if isinstance(value, Number) else exact


def _result(name: str, value: Any, digits: int | None) -> Any:
    """Only float64 has no digits."""
    if isinstance(value, list):
        return [_result("weight", entry, digits) for entry in value]
    if not (isinstance(value, str) and (DECIMAL.fullmatch(value) or value == "inf")):
        return value
    return float(value) if digits is None else from_text(value, accuracy_of(name, digits))


def write_table(path: PathLike, rows: Sequence[Mapping[str, Any]]) -> None:
    """Give each entry of a list its own column: x becomes x1, x2 and so on."""
    columns: dict[str, dict[str, None]] = {name: {} for name in rows[0]}
    flat: list[dict[str, Any]] = []
    for row in rows:
        flat.append({})
        for name, value in row.items():
            if isinstance(value, list):
                cells = _cells(name, value)
                columns[name] |= dict.fromkeys(cells)
                flat[-1] |= cells
            else:
                flat[-1][name] = value
    header = [column for name, parts in columns.items() for column in parts or [name]]
    write_csv(path, header, (map(row.get, header) for row in flat))


def _cells(name: str, entries: list[Any]) -> dict[str, Any]:
    if name != "strategies":
        return {f"{name}{action}": entry for action, entry in enumerate(entries, 1)}
    # The first two strategies have the columns of x and y already.
    return {
        weight_name(player, action): weight
        for player, strategy in enumerate(entries[2:], 2)
        for action, weight in enumerate(strategy)
    }
