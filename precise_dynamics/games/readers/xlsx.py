"""Excel's `.xlsx` files."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import openpyxl

from precise_dynamics.errors import InputError
from precise_dynamics.games.readers.rows import MAX_CELLS, Row, filled_rows


def parse_xlsx(content: bytes) -> list[list[Row]]:
    """Return the rows of each visible sheet. A formula gives the value that was saved with it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return [list(filled_rows(_records(sheet))) for sheet in sheets]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and the XML parser raise.
        raise InputError("this is not an .xlsx file, or it is damaged or has a password") from error


def _records(sheet: Any) -> Iterator[tuple[int, list[str], bool]]:
    sheet.reset_dimensions()  # Some programs state the size wrongly, which would cut rows off.
    count = 0
    for line, values in enumerate(sheet.values, 1):
        if (count := count + len(values) + 1) > MAX_CELLS:
            raise InputError(f"a sheet has more than {MAX_CELLS:,} cells, the limit")
        yield line, ["" if value is None else str(value) for value in values], False
