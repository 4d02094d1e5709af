"""Games from files. No reader unpickles or executes anything."""

from pathlib import Path

from precise_dynamics.errors import InputError
from precise_dynamics.files import PathLike, protect_game_file, read_start
from precise_dynamics.games.matrix import MatrixGame
from precise_dynamics.games.readers.json_game import parse_json
from precise_dynamics.games.readers.nfg import parse_nfg
from precise_dynamics.games.readers.table import parse_table

MAX_BYTES = 100_000_000


def read_losses(path: PathLike) -> MatrixGame:
    """Read a matrix that the row player minimises: CSV, TSV, text, `.npy` or `.json`."""
    return _read(Path(path), "losses")


def read_payoffs(path: PathLike) -> MatrixGame:
    """Read a matrix that the row player maximises: as `read_losses`, or Gambit's `.nfg`."""
    return _read(Path(path), "payoffs")


def _read(path: Path, meaning: str) -> MatrixGame:
    protect_game_file(path)
    content = read_start(path, MAX_BYTES + 1)
    try:
        return _parse(content, path.suffix.lower(), meaning)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(content: bytes, suffix: str, meaning: str) -> MatrixGame:
    if len(content) > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES // 10**6} MB, the limit")
    if suffix == ".npy":
        from precise_dynamics.games.readers.npy import parse_npy

        return MatrixGame.from_dict({meaning: parse_npy(content)})
    if suffix in (".xlsx", ".xls", ".ods", ".npz", ".mat", ".efg"):
        raise InputError(f"{suffix} files are not read; save the matrix as CSV")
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
    rows, row_labels, column_labels = parse_table(text)
    return MatrixGame.from_dict(
        {meaning: rows, "row_labels": row_labels, "column_labels": column_labels}
    )
