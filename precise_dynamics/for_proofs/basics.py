"""Errors, exact numbers, balls, deadlines, text and files."""

from precise_dynamics.deadline import (
    DEFAULT_SECONDS,
    check_deadline,
    deadline,
    interruptibly,
    to_seconds,
)
from precise_dynamics.display import Table, Tabular, result_cell
from precise_dynamics.errors import InputError, LimitError, Undecided
from precise_dynamics.files import PathLike, check_writable, read_start, remove, replacing
from precise_dynamics.immutable import cached_property
from precise_dynamics.limits import MAX_STEPS
from precise_dynamics.numbers.balls import (
    binary_exponent,
    digits_to_bits,
    exact_ends,
    exact_value,
    to_ball,
    to_fmpq,
    working_precision,
)
from precise_dynamics.numbers.digits import MAX_DIGITS, format_ball
from precise_dynamics.numbers.exact import (
    MAX_EXPONENT,
    Exact,
    bound_text,
    count_text,
    exact_text,
    fraction_text,
    round_down,
    round_up,
    short_fraction,
    to_count,
    to_fraction,
    to_positive,
    to_seed,
)
from precise_dynamics.numbers.floats import Floats
from precise_dynamics.pace import Progress
from precise_dynamics.text import abbreviate, counted, printable

__all__ = [
    "DEFAULT_SECONDS",
    "MAX_DIGITS",
    "MAX_EXPONENT",
    "MAX_STEPS",
    "Exact",
    "Floats",
    "InputError",
    "LimitError",
    "PathLike",
    "Progress",
    "Table",
    "Tabular",
    "Undecided",
    "abbreviate",
    "binary_exponent",
    "bound_text",
    "cached_property",
    "check_deadline",
    "check_writable",
    "count_text",
    "counted",
    "deadline",
    "digits_to_bits",
    "exact_ends",
    "exact_text",
    "exact_value",
    "format_ball",
    "fraction_text",
    "interruptibly",
    "printable",
    "read_start",
    "remove",
    "replacing",
    "result_cell",
    "round_down",
    "round_up",
    "short_fraction",
    "to_ball",
    "to_count",
    "to_fmpq",
    "to_fraction",
    "to_positive",
    "to_seconds",
    "to_seed",
    "working_precision",
]
