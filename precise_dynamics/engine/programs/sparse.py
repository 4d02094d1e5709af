"""Sparse linear maps. They also gather a vector's entries, repeat them and add them up."""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from precise_dynamics.base.immutable import cached_property
from precise_dynamics.engine.programs.values import Value, constant, node

Row = tuple[tuple[int, Fraction], ...]
"""Each column that counts, with its factor."""


class SparseMap:
    """An exact matrix, given row by row. Its cost in every arithmetic is that of its entries.

    It is compared by identity, which is quick.
    """

    def __init__(self, rows: Iterable[Iterable[tuple[int, Fraction | int]]], columns: int) -> None:
        self.rows: tuple[Row, ...] = tuple(
            tuple((column, Fraction(factor)) for column, factor in row if factor) for row in rows
        )
        self.columns = columns
        if not all(0 <= column < columns for row in self.rows for column, _ in row):
            raise ValueError("a sparse map has an entry outside its columns")

    def __call__(self, vector: Value) -> Value:
        if len(vector) != self.columns:
            raise ValueError(f"a sparse map takes {self.columns} numbers, not {len(vector)}")
        if not any(self.rows):
            return constant(0, len(self.rows))
        return node("sparse", (vector,), len(self.rows), self)

    @cached_property
    def compressed(self) -> tuple[NDArray[np.int64], NDArray[np.int64], list[Fraction]]:
        """The CSR form: where each row begins and the last one ends, the columns, the factors."""
        bounds = np.cumsum([0, *map(len, self.rows)], dtype=np.int64)
        columns, factors = zip(*(entry for row in self.rows for entry in row), strict=True)
        return bounds, np.array(columns, np.int64), list(factors)


def by_size(row: Row) -> tuple[dict[int, list[tuple[int, bool]]], int]:
    """Write a row as whole factors over one denominator, since those multiply fastest.

    Each factor's size lists its columns, and whether each is subtracted.
    """
    denominator = math.lcm(*(factor.denominator for _, factor in row))
    groups: dict[int, list[tuple[int, bool]]] = {}
    for column, factor in row:
        size = abs(factor.numerator) * (denominator // factor.denominator)
        groups.setdefault(size, []).append((column, factor.numerator < 0))
    return groups, denominator
