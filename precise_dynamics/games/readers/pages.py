"""The blocks of numbers on a page, among titles and notes."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from precise_dynamics.base.errors import InputError
from precise_dynamics.games.readers.cells import is_entry, is_text
from precise_dynamics.games.readers.layout import question
from precise_dynamics.games.readers.rows import Block, Row, filled_rows

_NOTE = re.compile(r"[^ \n]*+ .*|.*:")


def chosen_blocks(pages: list[Block], choice: int | str | None) -> list[Block]:
    """Return the one block that holds the game, or a block for each of two players."""
    filled = (page for page in pages if any(page.bare or not row.is_words for row in page.body))
    wholes = [page if page.bare else _locate(page, page.body) for page in filled]
    if not wholes:
        raise InputError("there are no rows of numbers")
    if choice == "all" and len(wholes) == 1:
        return wholes
    blocks = _parts(wholes, least=2)
    if len(blocks) == 1 and (choice == "players" or any(row.is_words for row in blocks[0].body)):
        blocks = _parts(wholes, least=1)
    if (len(blocks), choice) in ((1, None), (2, "players")):
        return blocks
    if isinstance(choice, int) and choice <= len(blocks):
        return [blocks[choice - 1]]
    if len(blocks) == 1:
        raise InputError(f"there is only one block of numbers; leave out --block {choice}")
    readings: dict[int | str, str] = {1: "give the game in the first", len(blocks): "in the last"}
    if len(wholes) == 1 and not any(row.is_words for row in wholes[0].body):
        readings["all"] = "be one matrix"
    if len(blocks) == 2:
        readings["players"] = "be the two players' matrices"
    place = "" if len(wholes) > 1 else f", the last from line {blocks[-1].body[0].line},"
    raise question(f"the {len(blocks)} blocks of numbers{place}", "block", readings)


def _locate(page: Block, rows: list[Row]) -> Block:
    """Return some of a page's rows as a block, without titles and closing notes."""
    end = len(rows)
    while end and rows[end - 1].is_words:
        end -= 1
    if not end:
        raise InputError(f"line {rows[0].line}: there are no rows of numbers below it")
    # Other words under the numbers may be a spoilt row.
    if end < len(rows) and rows[end].after_gap and _NOTE.fullmatch(rows[end].filled[0]):
        rows = rows[:end]
    last, start = rows[end - 1], 0
    while _is_title(rows[start], rows[start + 1 : start + 4], last):
        start += 1
    for upper, lower in pairwise(rows[:start]):
        is_header = len(upper.cells) == len(last.cells) <= len(upper.filled) + 1 > 2
        # Between spaces, or in two cells, any title may be as long as a header.
        is_sure = page.separator != " " and len(upper.cells) > 2 and not lower.after_gap
        is_lost = lower.cells[0] and (is_sure or len(lower.filled) == 1)
        if is_header and is_lost and is_text(last.filled[0]):
            raise InputError(f"line {lower.line} has a label but no numbers; fill or delete it")
    above = [] if start and rows[start - 1].is_caption else rows[:start]
    return page._replace(body=rows[start:], above=above)


def _is_title(row: Row, following: list[Row], last: Row) -> bool:
    """Tell a title or a header from a first row of numbers, even a spoilt one."""
    if row.is_words:
        return True
    has_entries = any(is_entry(one) and is_entry(other) for one, other in pairwise(row.filled))
    if has_entries or not is_text(row.filled[0]) or len(row.cells) == len(last.cells):
        return False
    # "Year, 2024" is a title, unless it could be a row that is too short.
    has_more_words = sum(map(is_text, row.cells)) > sum(map(is_text, last.cells))
    return has_more_words or any(other.is_words and other.line < last.line for other in following)


def _parts(wholes: list[Block], least: int) -> list[Block]:
    """Cut wherever both sides have at least so many rows, or columns, of numbers."""
    tiers = (tier for whole in wholes for tier in _stacked(whole, least))
    return [block for tier in tiers for block in _side_by_side(tier, least)]


def _stacked(whole: Block, least: int) -> Iterator[Block]:
    """Cut at empty lines and lines of words."""
    rows = whole.body
    starts = [k for k, row in enumerate(rows) if not k or row.after_gap or row.is_words]
    ends = [
        end
        for start, end in pairwise([*starts, len(rows)])
        if end - start - rows[start].is_words >= least and not whole.bare
    ]
    for start, end in pairwise([0, *ends[:-1], len(rows)]):
        yield _locate(whole, rows[start:end]) if start else whole._replace(body=rows[:end])


def _side_by_side(block: Block, least: int) -> list[Block]:
    """Cut at empty columns without a name."""
    rows, last = [*block.above[-1:], *block.body], block.body[-1]
    if all(last.cells) or block.bare:
        return [block]
    used = {j for row in rows for j, cell in enumerate(row.cells) if cell}
    runs = [list(run) for filled, run in groupby(range(max(used) + 1), used.__contains__) if filled]
    ends = [run[-1] + 1 for run in runs if sum(is_entry(last.cell(j)) for j in run) >= least]
    if len(ends) < 2:
        return [block]
    return [
        _locate(block, filled_rows((row.line, row.cells[start:end], row.set_off) for row in rows))
        for start, end in pairwise([0, *ends[:-1], None])
    ]
