"""Matrices as people paste them from Python, NumPy, MATLAB, Mathematica and LaTeX.

Only the notation is understood. Nothing is evaluated, and whatever would change the matrix, such
as a factor or a transposition, is refused.
"""

import re
from collections.abc import Iterable

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.text import abbreviate
from precise_dynamics.games.readers.cells import (
    PYTHON_NUMBERS,
    is_entry,
    is_number,
    join_pairs,
    respelt,
)
from precise_dynamics.games.readers.layout import question
from precise_dynamics.games.readers.rows import Block, Row, filled_rows

_START = re.compile(
    r"""\s*+(?:Out\[\d++\][:=]\s*+)?(?:\w++\s*+(?:=|:=|<-)\s*+)?(?:(?:Float|Int)\d\d)?
    (?P<call>(?:\w++\.)*+(?:array|asarray|[mM]atrix|tensor)\(\s*+)?
    (?=[\[{]|\(\s*+[(\[])""",
    re.VERBOSE,
)
_REMARKS = re.compile(
    r",\s*+(?:dtype=[\w.<'\"]++|shape=\([\d, ]++\))|// *+MatrixForm"
    r"|(?<=\s)(?:#(?= )|%(?= *+[A-Za-z])).*"
)
# As a loop prints the rows, or sympy does. A lone (3) is an accountant's −3.
_LINE_IN_BRACKETS = re.compile(r"(?!\([^\s,]*\))[\[(⎡⎢⎣]([^][()⎤⎥⎦]*+)[\])⎤⎥⎦],?")
_SPELLINGS = [
    (r"""(?<=[\[({,\s])(['"])([^'",\n]{1,999})\1""", r"\2"),
    *PYTHON_NUMBERS,
    (r"\b(?:\w++\.)?array\((\[[^][]*+\])\)", r"\1"),
    (r"(?<=\d) *+//? *+(?=\d)", "/"),
    (r"\*\^", "e"),
]
# A caption, as in Nashpy's printout; an empty line between two matrices; or the next one's name.
_BETWEEN = re.compile(r"(?m)^[^\W\d][^][(){}\n]*: *+$|(?<=\]\]|\}\})\n *+\n|^(?=\w++ *+=)")
_TWO_NUMBERS = re.compile(r"\d\s++[\d¼-¾⅐-⅞]")
_TUPLE = r"\(([^(),]++,[^()]*+)\)"
# In a formula (3) is 3. Only in a table is it an accountant's −3.
_GROUPED = re.compile(r"^\s*+([-+]?)\(([-+−\d\s./eE]++)\)\s*+$")
_INNER_ROW = re.compile(r"[\[{]([^][{}]*+)[\]}]")

_ENVIRONMENT = re.compile(
    r"\\begin\{(?P<name>[pbBvV]?(?:small)?matrix\*?|array|tabular)\}(?:\[\w\])?"
)
_COLUMN_FORMAT = re.compile(r"\s*+\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")
_DECORATION = re.compile(
    r"\\(?:begin|end|label)\{[^{}]*+\}|\\(?:left|right|[bB]igg?[lr]?|q?quad)\b|\\[][(),;! ]"
    r"|[][()$.,;&\s]"
)
_ARGUMENT = r"\s*+(?:(\d)|\{\s*+([^{}\s]*+)\s*+\})"
_LATEX = [
    (r"\\(?:hline|toprule|midrule|bottomrule|left|right|displaystyle)\b|\\[,!]|\$", ""),
    (r"\\[; ]|~", " "),
    (r"\\(?:cline|cmidrule|[hv]?phantom)(?:\(\w*+\))?\{[^{}]*+\}", ""),
    (r"\\(?:text\w*+|math\w++|emph|boldsymbol|underline|boxed)\{([^{}]*+)\}", r"\1"),
    (r"\\multirow\{\d++\}\{[^{}]*+\}\{([^{}]*+)\}", r"\1"),
    # An argument is one digit or a group. The space after it keeps further digits out of it.
    (rf"\\(?:[dtc]?|nice|s)frac{_ARGUMENT}{_ARGUMENT}", r" \1\2/\3\4 "),
    (rf"(?<=\d)\s*+\\(?:times|cdot)\s*+10\^{_ARGUMENT}", r"e\1\2 "),
    (rf"(?<![\d.])10\^{_ARGUMENT}", r"1e\1\2 "),
    (r"\{([-,])\}|\\(%)", r"\1\2"),
]


def looks_pasted(text: str) -> bool:
    """Tell a matrix from the name of a file."""
    if re.search(r"\.[a-z]{2,4}\Z", text, re.IGNORECASE):
        return False
    return bool(_START.match(text) or _ENVIRONMENT.search(text) or re.search(r"[;\n]", text))


def pasted_matrices(text: str, comma: str | None) -> list[Block]:
    """Return the matrices that a text holds in these notations, or none if it is a table."""
    if tables := _latex_tables(text):
        return tables
    matrices = []
    for piece in filter(str.strip, _BETWEEN.split(text)):
        if not (rows := _bracketed_rows(piece, comma) or _one_line_rows(piece, comma)):
            return []
        # Mathematica multiplies 1 1/2, MATLAB has two entries there, and Python neither.
        for cell in filter(_TWO_NUMBERS.search, (cell for row in rows for cell in row.cells)):
            raise InputError(f"{abbreviate(cell)!r} is not one number; add a comma, or work it out")
        matrices.append(Block(rows, ",", bare=True))
    return matrices


def _bracketed_rows(text: str, comma: str | None) -> list[Row] | None:
    """Return the rows of a matrix in brackets, or None if the text is something else."""
    lines = [_LINE_IN_BRACKETS.fullmatch(line.strip()) for line in text.strip().split("\n")]
    if len(lines) > 1 and all(lines) and comma != "pair":
        if comma is None and all(re.fullmatch(r"\([^,]++,[^,)]++\)", m[0]) for m in lines if m):
            readings = {"separator": "be a row of two entries", "pair": "two players' entries"}
            raise question("each line", "comma", readings)
        return _rows((line[1] for line in lines if line), comma)
    if not (start := _START.match(text)):
        return None
    matrix = _REMARKS.sub("", text[start.end() :]).rstrip().removesuffix(";").rstrip()
    if start["call"]:
        matrix = matrix.removesuffix(")").rstrip()
    if matrix[0] + matrix[-1] not in ("[]", "{}", "()"):
        return None
    inner = respelt(matrix, _SPELLINGS)[1:-1]
    if re.fullmatch(rf"\s*+{_TUPLE}(?:\s*+,\s*+{_TUPLE})*+[\s,]*+", inner):
        return _rows(re.findall(_TUPLE, inner), comma)  # Python's rows may be tuples.
    inner = join_pairs(inner)
    if re.search(r"[][{}]", inner):
        if re.search(r"[^\s,;]", _INNER_ROW.sub("", inner)):
            raise InputError(
                "the brackets do not hold one list of rows, such as [[1, 0], [0, 2]]; "
                "write two players' entries as pairs, such as [[(3, 3), (0, 5)], [(5, 0), (1, 1)]]"
            )
        return _rows(_INNER_ROW.findall(inner), comma, spaces=matrix[0] != "{")
    continued = re.sub(r"(?:\A|(?<=\S)) *+\.\.\. *+\n", " ", inner)
    return _rows(re.split(r"[;\n]", continued), comma)


def _one_line_rows(text: str, comma: str | None) -> list[Row] | None:
    """Return the rows of MATLAB's notation without its brackets, as in `1 2; 3 4`, or None."""
    line = text.strip()
    if "\n" in line or len(parts := join_pairs(line).removesuffix(";").split(";")) < 2:
        return None
    parts = [part.strip() for part in parts]
    if comma is None and all("," in part and is_number(part) for part in parts):
        readings = {
            "separator": f"be a matrix of {len(parts)} rows",
            "decimal": "one row with decimal commas",
            "pair": "one row of pairs",
        }
        raise question(repr(abbreviate(line)), "comma", readings)
    rows = _rows(parts, comma)
    # With one cell between semicolons, the line is a single row of a table.
    is_matrix = all(len(row.cells) > 1 and all(map(is_entry, row.cells)) for row in rows)
    return rows if is_matrix else None


def _latex_tables(text: str) -> list[Block]:
    text, tables, position = re.sub(r"(?<!\\)%.*", "", text), [], 0
    while start := _ENVIRONMENT.search(text, position):
        name, first = start["name"], start.end()
        if (end := text.find(closing := rf"\end{{{name}}}", first)) < 0:
            raise InputError(f"{closing} is missing")
        if name != "tabular":
            _refuse_operations(text[position : start.start()], text[end + len(closing) :][:200])
        if "matrix" not in name and (columns := _COLUMN_FORMAT.match(text, first)):
            first = columns.end()
        rows = re.split(r"\\\\(?:\[[^][]*+\])?", text[first:end])
        records = ((k, _latex_cells(row, name), False) for k, row in enumerate(rows, 1))
        tables.append(Block(filled_rows(records), bare="matrix" in name))
        position = end + len(closing)
    return tables


def _refuse_operations(before: str, after: str) -> None:
    """Look at the formula around a matrix, which starts after `=` or a sign for mathematics."""
    edge = r"=|\$|\\[][()]|\\(?:begin|end)\{[^{}]*+\}|\\q?quad|,\s"
    for part in (re.split(edge, before)[-1], re.split(edge, after)[0]):
        if rest := _DECORATION.sub("", part):
            shown = repr(abbreviate(rest))
            raise InputError(f"{shown} beside the matrix is not applied; work it into the entries")


def _latex_cells(row: str, environment: str) -> list[str]:
    row = re.sub(
        r"\\multicolumn\{(\d{1,3})\}\{[^{}]*+\}\{((?:[^{}]|\{[^{}]*+\})*+)\}",
        lambda match: match[2] + "&" * (int(match[1]) - 1),
        row,
    )
    cells = [" ".join(cell.split()) for cell in respelt(row, _LATEX).split("&")]
    return cells if environment == "tabular" else [_GROUPED.sub(r"\1\2", cell) for cell in cells]


def _rows(rows: Iterable[str], comma: str | None, *, spaces: bool = True) -> list[Row]:
    def cells(row: str) -> list[str]:
        # Never both at once: `3,3 0,5` holds two cells, not four.
        by_commas = not spaces or ("," in row and comma in (None, "separator"))
        parts = row.split("," if by_commas else None)
        return [_GROUPED.sub(r"\1\2", part) for part in parts] if "(" in row else parts

    return filled_rows((k, cells(row), False) for k, row in enumerate(filter(str.strip, rows), 1))
