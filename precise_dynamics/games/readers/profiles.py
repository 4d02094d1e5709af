"""Tables with one line for each profile: the players' actions, and then their payoffs."""

import math
import re
from itertools import product
from unicodedata import normalize

from precise_dynamics.base.errors import InputError
from precise_dynamics.games.entries import MAX_PLAYERS
from precise_dynamics.games.readers.cells import is_text, values_of
from precise_dynamics.games.readers.layout import Layout, question
from precise_dynamics.games.readers.margins import counts, shown
from precise_dynamics.games.readers.rows import Block, Entries, Row

_PAYOFF = re.compile(r"(?i)pay|util|reward|profit|score|loss|cost|^(?:u|p|pi|r)_?\d$|^u_")
_OR_MATRIX = "; mend the list, or say that the table is a matrix (--no-profiles)"


def listed_profiles(block: Block, layout: Layout) -> Entries | None:
    """Return the entries in the order of their profiles, or None if the block is a matrix."""
    if layout.is_matrix or (block.bare and not layout.profiles):
        return None
    rows, columns, heads = block.body, block.columns, block.above[-1:]
    if layout.header and not heads and len(rows) > 1:
        rows = rows[1:]
    # A column that only numbers the lines, as pandas writes it, tells them all apart.
    if len(columns) > 3 and counts([row.cell(columns[0]) for row in rows]):
        is_unnamed = heads and not heads[0].cell(columns[0])
        columns = columns[bool(is_unnamed or len(columns) % 2) :]
    # Two players may share one column, of pairs or of the first one's entries.
    players = 2 if len(columns) == 3 else len(columns) // 2
    if len(columns) not in (3, 2 * players) or players > MAX_PLAYERS:
        if not layout.profiles:
            return None
        raise InputError("a list of profiles needs an action and a payoff for each player")
    profiles = [tuple(normalize("NFC", row.cell(j)) for j in columns[:players]) for row in rows]
    labels = [list(dict.fromkeys(own)) for own in zip(*profiles, strict=True)]
    names = [row.cell(j) for row in heads for j in columns]
    if not (layout.profiles or (players > 1 and _is_list(profiles, labels, names))):
        return None
    lines: dict[tuple[str, ...], Row] = {}
    for profile, row in zip(profiles, rows, strict=True):
        if not all(profile) or lines.setdefault(profile, row) is not row:
            raise InputError(f"line {row.line} names no new profile ({shown(profile)}){_OR_MATRIX}")
    labels = [sorted(own, key=lambda name: values_of([name])) for own in labels]
    if missing := next((profile for profile in product(*labels) if profile not in lines), None):
        raise InputError(f"the profile ({shown(missing)}) has no line{_OR_MATRIX}")
    ordered = [lines[profile] for profile in product(*labels)]
    return Entries(ordered, columns[players:], list(map(len, labels)), [*labels])


def _is_list(profiles: list[tuple[str, ...]], labels: list[list[str]], names: list[str]) -> bool:
    """Only a header can show that it is one. Where a matrix would do as well, ask."""
    players = len(labels)
    kinds = [bool(_PAYOFF.search(name)) for name in names if name]
    says_so = kinds == [False] * players + [True] * players
    if not math.prod(map(len, labels)) == len(profiles) == len(set(profiles)):
        return says_so
    # Any matrix with a constant column would pass, if one action were enough among numbers.
    is_likely = min(map(len, labels)) > 1 or all(map(is_text, profiles[-1]))
    numbers = [re.sub(r"\D", "", name) for name in names[players:]]
    if says_so != is_likely or (says_so and numbers != sorted(numbers)):
        readings = {True: "hold actions and then payoffs", False: "be a row of a matrix"}
        raise question("as in a list to pivot, each line", "profiles", readings)
    return says_so
