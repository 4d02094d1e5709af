"""Exact matrices from Python's lists and from other libraries' matrices."""

from collections.abc import Iterable, Mapping, Set
from fractions import Fraction
from itertools import islice
from typing import Any

from precise_dynamics.errors import InputError
from precise_dynamics.numbers.exact import short_fraction, to_fraction
from precise_dynamics.text import abbreviate

Matrix = tuple[tuple[Fraction, ...], ...]
Strategy = tuple[Fraction, ...]

MAX_ENTRIES = 1_000_000
MAX_ENTRY_DIGITS = 150_000
MAX_TOTAL_DIGITS = 100_000_000


class EntryReader:
    """Converts the entries of one matrix, and stops as soon as they are too long."""

    def __init__(self) -> None:
        self._bits = 0

    def __call__(self, value: Any) -> Fraction:
        number = to_fraction(value, "the entry")
        bits = number.numerator.bit_length() + number.denominator.bit_length()
        self._bits += bits
        # A few characters, such as 1e99999, can stand for a great deal of memory.
        if 3 * bits > 10 * MAX_ENTRY_DIGITS:
            raise InputError(f"the entry has more than {MAX_ENTRY_DIGITS:,} digits, the limit")
        if 3 * self._bits > 10 * MAX_TOTAL_DIGITS:
            raise InputError(f"the entries have more than {MAX_TOTAL_DIGITS:,} digits, the limit")
        return number


def check_shape(rows: int, columns: int) -> None:
    if not rows or not columns:
        raise InputError("the matrix is empty; a game needs at least one row and one column")
    if rows * columns > MAX_ENTRIES:
        raise InputError(f"the matrix has more than {MAX_ENTRIES:,} entries, the limit")


def exact_matrix(source: Any) -> Matrix:
    """Return the exact entries of nested sequences, or of a NumPy, sympy or mpmath matrix."""
    read = EntryReader()
    matrix: list[tuple[Fraction, ...]] = []
    for i, row in enumerate(_rows(source), 1):
        values = list(islice(_ordered(row, f"row {i} must be a list of numbers"), MAX_ENTRIES + 1))
        if matrix and len(values) != len(matrix[0]):
            raise InputError(
                f"the matrix is ragged: row {i} has length {len(values)}, "
                f"and row 1 has length {len(matrix[0])}"
            )
        check_shape(i, len(values))
        entries: list[Fraction] = []
        try:
            for value in values:
                entries.append(read(value))
        except InputError as error:
            raise InputError(f"row {i}, column {len(entries) + 1}: {error}") from None
        matrix.append(tuple(entries))
    check_shape(len(matrix), 1)
    return tuple(matrix)


def negated(matrix: Matrix) -> Matrix:
    return tuple(tuple([-entry for entry in row]) for row in matrix)


def check_constant_sum(first: Matrix, second: Matrix) -> None:
    """Refuse two players' payoffs unless they have the same sum everywhere."""
    total = first[0][0] + second[0][0]
    for i, rows in enumerate(zip(first, second, strict=True), 1):
        for j, (one, other) in enumerate(zip(*rows, strict=True), 1):
            if one + other != total:
                raise InputError(
                    "the game is not constant-sum: the payoffs add up to "
                    f"{short_fraction(total)} in row 1, column 1, and to "
                    f"{short_fraction(one + other)} in row {i}, column {j}; "
                    "to play it as zero-sum, give the row player's matrix alone"
                )


def _rows(source: Any) -> Iterable[Any]:
    shape = (source.rows, source.cols) if hasattr(source, "cols") else getattr(source, "shape", ())
    if len(shape) == 2:
        check_shape(*shape)
    elif shape:
        raise InputError(f"a game needs a matrix, not an array of shape {tuple(shape)}")
    if hasattr(source, "itertuples"):  # Iterating over a data frame gives its column names.
        return _ordered(source.itertuples(index=False), "")
    dtype = getattr(source, "dtype", None)
    if getattr(dtype, "kind", "") in ("m", "M"):
        raise InputError(f"the entries must be numbers, not {dtype}")
    if shape and getattr(dtype, "kind", "") == "f" and source.itemsize != 8:
        # tolist would widen a float32's 0.1 to 0.10000000149011612.
        source = source.astype(str)
    if hasattr(source, "tolist"):
        source = source.tolist()
    return _ordered(source, "a game needs a matrix, such as [[1, 0], [0, 2]]")


def _ordered(values: Any, demand: str) -> Iterable[Any]:
    if not isinstance(values, str | bytes | bytearray | Mapping | Set):
        try:
            items: Iterable[Any] = iter(values)
        except TypeError:
            pass
        else:
            return items
    shown = repr(abbreviate(values)) if isinstance(values, str) else type(values).__name__
    raise InputError(f"{demand}, not {shown}")
