"""A sweep's rows for Python: numbers where the table has text."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Number
from typing import Any

from flint import arb

from precise_dynamics.errors import InputError
from precise_dynamics.learners.named import STEP_OPTIONS
from precise_dynamics.numbers.balls import working_precision
from precise_dynamics.numbers.digits import to_digits
from precise_dynamics.numbers.exact import to_fraction
from precise_dynamics.runs.choices import Options
from precise_dynamics.text import DECIMAL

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
    return numbers | {name: _result(value, in_floats) for name, value in result.items()}


def _option(value: Any, *, is_count: bool) -> Any:
    """A number comes back as it was given, so that `row["eta"] == 0.1` finds it."""
    if isinstance(value, list):
        return [_option(entry, is_count=is_count) for entry in value]
    exact = to_fraction(value)
    if is_count and exact.denominator == 1:
        return int(exact)
    return value if isinstance(value, Number) else exact


def _result(value: Any, in_floats: bool) -> Any:
    if isinstance(value, list):
        return [_result(entry, in_floats) for entry in value]
    if not (isinstance(value, str) and DECIMAL.fullmatch(value)):
        return value
    if in_floats:
        return float(value)
    # A decimal digit needs under four bits. Arb parses the text, since it takes any exponent.
    bits = 4 * len(value) + 53
    with working_precision(2 * bits):
        return to_digits(arb(value), bits, significant=True)
