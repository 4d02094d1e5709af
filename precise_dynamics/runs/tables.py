"""CSV files in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any

from precise_dynamics.files import PathLike, replacing
from precise_dynamics.play.quantities import weight_name

_NEGATIVE_NUMBER = re.compile(r"-[0-9.]+(e[+-]?[0-9]+)?")


@contextmanager
def new_table(path: PathLike, header: Iterable[str]) -> Iterator[IO[str]]:
    """Yield the file after its header. It appears whole or not at all."""
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerow(map(_without_formula, header))
        yield file


def write_rows(path: PathLike, header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> None:
    with new_table(path, header) as file:
        csv.writer(file).writerows(map(_without_formula, row) for row in rows)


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
    write_rows(path, header, (map(row.get, header) for row in flat))


def _cells(name: str, entries: list[Any]) -> dict[str, Any]:
    if name != "strategies":
        return {f"{name}{action}": entry for action, entry in enumerate(entries, 1)}
    # The first two strategies have the columns of x and y already.
    return {
        weight_name(player, action): weight
        for player, strategy in enumerate(entries[2:], 2)
        for action, weight in enumerate(strategy)
    }


def _without_formula(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not _NEGATIVE_NUMBER.fullmatch(cell) else cell
