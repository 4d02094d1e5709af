"""Matrices as people paste them from Python, NumPy, MATLAB, Mathematica and LaTeX.

Only the notation is understood. Nothing is evaluated, and whatever would change the matrix, such
as a factor or a transposition, is refused.
"""

import re
from collections.abc import Iterable

from precise_dynamics.errors import InputError
from precise_dynamics.games.readers.cells import (
    JOINED_PAIR,
    is_entry,
    is_number,
    join_pairs,
    restore_pairs,
)
from precise_dynamics.games.readers.layout import question
from precise_dynamics.games.readers.rows import Block, Row, filled_rows, respelt
from precise_dynamics.text import abbreviate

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
    (r"\b(?:\w++\.)?(?:Fraction|Rational|F)\(\s*+(-?\d++)\s*+,\s*+(\d++)\s*+\)", r"\1/\2"),
    (r"\b(?:\w++\.)?(?:Fraction|Decimal|mpf|u?int\d++|float\d++)\(([^(),]*+)\)", r"\1"),
    (r"\b(?:\w++\.)?array\((\[[^][]*+\])\)", r"\1"),
    (r"(?<=\d) *+//? *+(?=\d)", "/"),
    (r"\*\^", "e"),
]
_INNER_ROW = re.compile(r"[\[{]([^][{}]*+)[\]}]")

_ENVIRONMENT = re.compile(
    r"\\begin\{(?P<name>[pbBvV]?(?:small)?matrix\*?|array|tabular)\}(?:\[\w\])?"
)
_COLUMN_FORMAT = re.compile(r"\s*+\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")
_DECORATION = re.compile(
    r"\\(?:begin|end|label)\{[^{}]*+\}|\\(?:left|right|[bB]igg?[lr]?|q?quad)\b|\\[][(),;! ]"
    r"|[][()$.,;&\s]"
)
_LATEX = [
    (r"\\(?:hline|toprule|midrule|bottomrule|left|right|displaystyle)\b|\\[,;! ]|\$|~", ""),
    (r"\\(?:cline|cmidrule|[hv]?phantom)(?:\(\w*+\))?\{[^{}]*+\}", ""),
    (r"\\(?:text\w*+|math\w++|emph|boldsymbol)\{([^{}]*+)\}", r"\1"),
    (r"\\multirow\{\d++\}\{[^{}]*+\}\{([^{}]*+)\}", r"\1"),
    (r"(\\[dt]?frac)\s*+(\d)\s*+(\d)", r"\1{\2}{\3}"),
    (r"\\(?:[dtc]?|nice|s)frac\s*+\{\s*+([^{}]*+)\}\s*+\{([^{}]*+)\}", r" \1/\2"),
    (r"(?<=\d)\s*+\\(?:times|cdot)\s*+10\^(?:\{([-+]?\d++)\}|(\d))", r"e\1\2"),
    (r"(?<![\d.])10\^(?:\{([-+]?\d++)\}|(\d))", r"1e\1\2"),
    (r"\{([-,])\}|\\(%)", r"\1\2"),
]


def looks_pasted(text: str) -> bool:
    """Tell a matrix from the name of a file."""
    if re.search(r"\.[a-z]{2,4}\Z", text, re.IGNORECASE):
        return False
    return bool(_START.match(text) or _ENVIRONMENT.search(text) or re.search(r"[;\n]", text))


def bracketed_rows(text: str, comma: str | None) -> list[Row] | None:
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
    inner = join_pairs(respelt(matrix, _SPELLINGS)[1:-1])
    if re.search(r"[][{}]", inner):
        if re.search(r"[^\s,;]", _INNER_ROW.sub("", inner)):
            raise InputError(
                "the brackets do not hold one list of rows, such as [[1, 0], [0, 2]]; "
                "write two players' entries as pairs, such as [[(3, 3), (0, 5)], [(5, 0), (1, 1)]]"
            )
        return _rows(_INNER_ROW.findall(inner), comma)
    if re.fullmatch(rf"\s*+{JOINED_PAIR}(?:\s*+,\s*+{JOINED_PAIR})*+[\s,]*+", inner):
        # Python's rows may be tuples.
        return _rows((restore_pairs(row)[1:-1] for row in re.findall(JOINED_PAIR, inner)), comma)
    continued = re.sub(r"(?:\A|(?<=\S)) *+\.\.\. *+\n", " ", inner)
    return _rows(re.split(r"[;\n]", continued), comma)


def one_line_rows(text: str, comma: str | None) -> list[Row] | None:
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


def latex_tables(text: str) -> list[Block]:
    if "\\begin" not in text:
        return []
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
        records = ((k, _latex_cells(row), False) for k, row in enumerate(rows, 1))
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


def _latex_cells(row: str) -> list[str]:
    row = re.sub(
        r"\\multicolumn\{(\d{1,3})\}\{[^{}]*+\}\{((?:[^{}]|\{[^{}]*+\})*+)\}",
        lambda match: match[2] + "&" * (int(match[1]) - 1),
        row,
    )
    return [" ".join(cell.split()) for cell in respelt(row, _LATEX).split("&")]


def _rows(rows: Iterable[str], comma: str | None) -> list[Row]:
    def cells(row: str) -> list[str]:
        # Never both at once: `3,3 0,5` holds two cells, not four.
        return row.split(",") if "," in row and comma in (None, "separator") else row.split()

    filled = (row for row in rows if row.strip())
    return filled_rows((k, cells(row), False) for k, row in enumerate(filled, 1))
