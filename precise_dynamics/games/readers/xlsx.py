"""Excel's `.xlsx` files."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

import openpyxl

from precise_dynamics.errors import InputError
from precise_dynamics.games.readers.rows import MAX_CELLS, Block, filled_rows


def parse_xlsx(content: bytes) -> list[Block]:
    """Return the rows of each visible sheet. A formula gives the value that was saved with it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=saved)
                for saved in (True, False)
            )
            return [
                Block(filled_rows(_records(sheet, formulas[sheet.title])))
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            ]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and the XML parser raise.
        raise InputError("this is not an .xlsx file, or it is damaged or has a password") from error


def _records(sheet: Any, formulas: Any) -> Iterator[tuple[int, list[str], bool]]:
    for view in (sheet, formulas):
        view.reset_dimensions()  # Some programs state the size wrongly, which would cut rows off.
    count = 0
    for line, (cells, typed) in enumerate(zip(sheet.rows, formulas.values, strict=True), 1):
        if (count := count + len(cells) + 1) > MAX_CELLS:
            raise InputError(f"a sheet has more than {MAX_CELLS:,} cells, the limit")
        for cell, formula in zip(cells, typed, strict=True):
            # A library that writes formulas leaves their values out.
            if cell.value is None and formula and cell.data_type == "n":
                raise InputError(
                    f"the formula in {cell.coordinate} has no saved value; "
                    "open the file in a spreadsheet program, and save it"
                )
        yield line, [_text(cell.value) for cell in cells], False


def _text(value: Any) -> str:
    # Beside a text cell with a decimal comma, the number 1.234 would pass for 1234.
    is_grouped = isinstance(value, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", str(value))
    return "" if value is None else f"{value}0" if is_grouped else str(value)
