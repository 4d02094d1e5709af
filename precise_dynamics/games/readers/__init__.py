"""Games from files and pasted text. No reader unpickles or executes anything."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from precise_dynamics.errors import InputError
from precise_dynamics.files import PathLike, protect_game_file, read_start
from precise_dynamics.games.entries import shape_text
from precise_dynamics.games.matrix import MatrixGame
from precise_dynamics.games.normal_form import Game, NormalFormGame, simplest_form
from precise_dynamics.games.readers.json_game import parse_json
from precise_dynamics.games.readers.layout import Layout
from precise_dynamics.games.readers.nfg import parse_nfg
from precise_dynamics.games.readers.pasted import looks_pasted
from precise_dynamics.games.readers.table import Table, parse_table, read_pages
from precise_dynamics.games.scale import Scale
from precise_dynamics.text import abbreviate, printable

MAX_BYTES = 100_000_000


def read_losses(
    path: PathLike,
    path_y: PathLike | None = None,
    *,
    header: bool | None = None,
    labels: bool | None = None,
    summary: bool | None = None,
    comma: str | None = None,
    block: int | str | None = None,
) -> Game:
    """Read what the players minimise, from a table, `.xlsx`, `.npy`, `.json` or the text itself.

    One matrix, or two with a constant sum, give a `MatrixGame`; others give a `NormalFormGame`.
    `path_y` holds the column player's own matrix, with the same rows and columns.

    A table that can be read in two ways is refused until an option says which. `header` and
    `labels` say whether the first row and column are names, and `summary` whether the last ones
    are totals. `comma` is "decimal", "thousands", "pair" or "separator". `block` picks one of
    several blocks or sheets by its number, or is "all" or "players".

    >>> read_losses("[3 -1; -2 4]")
    <MatrixGame 2×2, losses [[3, -1], [-2, 4]]>
    """
    return read_game("losses", path, path_y, Layout(header, labels, summary, comma, block))


def read_payoffs(
    path: PathLike,
    path_y: PathLike | None = None,
    *,
    header: bool | None = None,
    labels: bool | None = None,
    summary: bool | None = None,
    comma: str | None = None,
    block: int | str | None = None,
) -> Game:
    """Read what the players maximise: as `read_losses` does, or from Gambit's `.nfg`.

    >>> read_payoffs("[3 -1; -2 4]")
    <MatrixGame 2×2, payoffs [[3, -1], [-2, 4]]>
    """
    return read_game("payoffs", path, path_y, Layout(header, labels, summary, comma, block))


def read_game(meaning: str, source: PathLike, source_y: PathLike | None, layout: Layout) -> Game:
    """Read "losses" or "payoffs"."""
    game = _read(source, meaning, layout)
    if source_y is not None:
        game = _for_two_players([game, _read(source_y, meaning, layout)])
    return simplest_form(game)


def _read(source: PathLike, meaning: str, layout: Layout) -> Game:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"{meaning} must be a file's name or a matrix as text, not {type(source).__name__}; "
            f"for a list or an array, use MatrixGame.from_{meaning}"
        )
    if isinstance(source, str) and not os.path.exists(source) and looks_pasted(source):
        if re.fullmatch(r"[-+\d.,; ]+", source) and layout.comma is None:
            # Nobody types one row with decimal commas as an option's value.
            layout = replace(layout, comma="separator")
        with _naming(repr(abbreviate(printable(source)))):
            return _from_tables(parse_table(source, layout), meaning)
    protect_game_file(Path(source))
    content = read_start(source, MAX_BYTES + 1)
    with _naming(str(source)):
        return _parse(content, Path(source).suffix.lower(), meaning, layout)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _parse(content: bytes, suffix: str, meaning: str, layout: Layout) -> Game:
    if len(content) > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES // 10**6} MB, the limit")
    if suffix in (".npy", ".json", ".nfg"):
        layout.refuse_without_table(f"a {suffix} file")
    if suffix == ".npy":
        from precise_dynamics.games.readers.npy import parse_npy

        return MatrixGame.from_dict({meaning: parse_npy(content)})
    if suffix in (".xlsx", ".xlsm"):
        from precise_dynamics.games.readers.xlsx import parse_xlsx

        return _from_tables(read_pages(parse_xlsx(content), layout, "\t", "line"), meaning)
    if suffix in (".xls", ".ods", ".npz", ".mat", ".efg"):
        raise InputError(f"{suffix} files are not read; save the matrix as CSV or .xlsx")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if suffix == ".json":
        return parse_json(text, meaning)
    if suffix == ".nfg" or text.startswith("NFG 1 "):
        if meaning != "payoffs":
            raise InputError("a .nfg file holds payoffs; give it with --payoffs or read_payoffs")
        return parse_nfg(text)
    return _from_tables(parse_table(text, layout), meaning)


def _from_tables(tables: list[Table], meaning: str) -> Game:
    make = MatrixGame.from_payoffs if meaning == "payoffs" else MatrixGame.from_losses
    games: list[Game] = [
        make(entries, row_labels=rows, column_labels=columns) for entries, rows, columns in tables
    ]
    return games[0] if len(games) == 1 else _for_two_players(games)


def _for_two_players(games: list[Game]) -> NormalFormGame:
    """Join the row player's and the column player's matrices."""
    matrices = [
        game
        for game in games
        if isinstance(game, MatrixGame) and game.scale == Scale() and not game.loss_sum
    ]
    if len(matrices) != 2 or len(games) != 2:
        raise InputError("each player's matrix must hold single numbers, without pairs or a scale")
    first, second = matrices
    layout_rule = "both need a row for each of the row player's actions"
    if first.shape != second.shape:
        raise InputError(
            f"the shapes disagree: the row player's matrix is {shape_text(first.shape)}, and the "
            f"column player's is {shape_text(second.shape)}; {layout_rule}"
        )
    labels = []
    for kind, one, other in zip(("rows", "columns"), first.labels, second.labels, strict=True):
        if one and other and one != other:
            raise InputError(
                f"the two matrices name their {kind} differently; {layout_rule}, in the same order"
            )
        labels.append(one or other)
    losses = tuple(tuple([v for row in game.losses for v in row]) for game in matrices)
    return NormalFormGame(first.shape, losses, tuple(labels), first.given_as_payoffs)
