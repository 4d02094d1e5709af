"""A sweep's rows: as text, for Python with numbers in place of that text, and in a file."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from numbers import Number
from pathlib import Path
from types import FunctionType
from typing import Any

from precise_dynamics.base.display import STAGE_DIGITS, WEIGHT, write_csv
from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import replacing
from precise_dynamics.base.numbers.digits import from_text
from precise_dynamics.base.numbers.exact import fraction_text, to_fraction
from precise_dynamics.base.text import DECIMAL
from precise_dynamics.learners import Rule, rule_name
from precise_dynamics.learners.named import STEP_OPTIONS
from precise_dynamics.runs.choices import Options
from precise_dynamics.runs.iterate import accuracy_of, weights_by_name

_COUNTS = ("steps", "digits")
_NUMERIC_OPTIONS = (
    "delta",
    *STEP_OPTIONS,
    "eta_y",
    "start_x",
    "start_y",
    "average_power",
    *_COUNTS,
)


def text_rows(
    done: Sequence[tuple[Options, Mapping[str, Any]]], every_point: Iterable[Options]
) -> list[dict[str, Any]]:
    """Return a row for each point's options and result. All have the same keys, or None."""
    names = [name for part in zip(*done, strict=True) for entry in part for name in entry]
    blank = dict.fromkeys([*(name for name in names if name != "error"), "error"])
    numbered = _numbered_names(every_point)
    return [
        {**blank, **{k: numbered.get(id(v)) or _shown(v) for k, v in chosen.items()}, **result}
        for chosen, result in done
    ]


def _numbered_names(points: Iterable[Options]) -> dict[int, str]:
    """Number the different rules or functions that share a name. The keys are their `id`s."""
    sharing: dict[str, dict[int, None]] = {}
    for point in points:
        for value in filter(_shows_only_its_name, point.values()):
            sharing.setdefault(_shown(value), {})[id(value)] = None
    return {
        key: f"{name} #{number}"
        for name, keys in sharing.items()
        if len(keys) > 1
        for number, key in enumerate(keys, 1)
    }


def _shows_only_its_name(value: Any) -> bool:
    if isinstance(value, FunctionType):
        return True
    # The test for Rule is slow, and most values are plain text or numbers.
    is_rule = hasattr(value, "play") and isinstance(value, Rule)
    return is_rule and repr(value) == object.__repr__(value)


def _shown(value: Any) -> Any:
    """Return an option's value as a cell of the table."""
    if isinstance(value, list | tuple):
        is_nested = any(isinstance(entry, list | tuple | None) for entry in value)
        return (";" if is_nested else ",").join(_shown(entry) or "" for entry in value)
    if isinstance(value, Mapping):
        return ",".join(f"{name}={_shown(entry)}" for name, entry in value.items())
    if isinstance(value, FunctionType):
        return value.__name__
    if isinstance(value, Fraction):
        return fraction_text(value)
    if _shows_only_its_name(value):
        return rule_name(value)
    return value if isinstance(value, bool | None) else str(value)


def numeric_cells(options: Options, result: Mapping[str, Any]) -> dict[str, Any]:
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
        return [_result(WEIGHT, entry, digits) for entry in value]
    if not (isinstance(value, str) and (DECIMAL.fullmatch(value) or value == "inf")):
        return value
    return float(value) if digits is None else from_text(value, accuracy_of(name, digits))


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write JSON or CSV. In CSV, each entry of a list has its own column: x1, x2 and so on."""
    if path.suffix.lower() == ".json":
        with replacing(path) as scratch, scratch.open("w") as file:
            json.dump({"rows": rows}, file, indent=1)
        return
    columns: dict[str, dict[str, Any]] = {name: {} for name in rows[0]}
    flat = list(map(dict, rows))
    for row in flat:
        for name in [name for name in row if isinstance(row[name], list)]:
            row |= (cells := _cells(name, row.pop(name)))
            columns[name] |= cells
    header = [column for name, parts in columns.items() for column in parts or [name]]
    write_csv(path, header, (map(row.get, header) for row in flat))


def _cells(name: str, entries: list[Any]) -> dict[str, Any]:
    if name == "strategies":  # The first two have the columns of x and y already.
        return weights_by_name([(), (), *entries[2:]])
    return {f"{name}{action}": entry for action, entry in enumerate(entries, 1)}
