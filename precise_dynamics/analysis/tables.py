"""Results as the cells of a CSV file."""

import csv
import re
from collections.abc import Iterable, Mapping
from typing import IO, Any

_NUMBER = re.compile(r"-[0-9./]+(e[+-]?[0-9]+)?")


def flattened(result: Mapping[str, Any]) -> dict[str, Any]:
    """Give each entry of a list its own column: x becomes x1, x2 and so on."""
    cells = {}
    for name, value in result.items():
        if isinstance(value, list):
            cells.update({f"{name}{action}": entry for action, entry in enumerate(value, 1)})
        else:
            cells[name] = value
    return cells


def write_rows(file: IO[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write cells that may hold users' text, which a spreadsheet must not take for a formula."""
    csv.writer(file).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(cell) else cell
