"""Input files read up to a limit, and output files that appear whole or not at all."""

import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from precise_dynamics.errors import InputError

PathLike = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def read_start(path: PathLike, size: int) -> bytes:
    """Return at most so many bytes, so that a huge or endless file cannot fill the memory."""
    try:
        with Path(path).open("rb") as file:
            return file.read(size)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error


def check_writable(path: PathLike, suffixes: tuple[str, ...] = ()) -> Path:
    """Refuse, before any long work, a path that cannot be written or has the wrong ending."""
    target = Path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {target}: the name must end in {' or '.join(suffixes)}")
    if os.fspath(path).endswith(("/", os.sep)):
        raise InputError(f"cannot write {path}: it names a folder, not a file")
    try:
        tempfile.TemporaryFile(dir=_replaceable(target).parent).close()
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which takes the place of `path` on success."""
    check_writable(path)
    target = _replaceable(Path(path))
    scratch = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)


def _replaceable(path: Path) -> Path:
    """Follow links, and refuse what a rename would replace although it must not be written."""
    if "\0" in str(path):
        raise InputError(f"cannot write {str(path)!r}: the name has a null character")
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return path.resolve()
    if not stat.S_ISREG(mode):
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    if not mode & 0o222 or not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    return path.resolve()
