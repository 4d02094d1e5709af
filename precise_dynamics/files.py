"""Input files read up to a limit, and output files that appear whole or not at all."""

import os
import shutil
import stat
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from precise_dynamics.errors import InputError

PathLike = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
BUSY_SECONDS = 2.0
"""How long to wait for another program to close a file."""

_game_files: set[Path] = set()


def read_start(path: PathLike, size: int) -> bytes:
    """Return at most so many bytes, so that a huge or endless file cannot fill the memory."""
    try:
        with Path(path).open("rb") as file:
            return file.read(size)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error


def protect_game_file(path: PathLike) -> None:
    """Refuse from now on to write over this file, under any of its names."""
    with suppress(OSError, ValueError):
        _game_files.add(Path(os.path.realpath(path, strict=True)))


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
def claiming(path: PathLike) -> Iterator[None]:
    """Keep other runs and sweeps away from this output, and so from the files beside it.

    The operating system holds the lock, and frees it even if the process is killed.
    """
    import filelock

    target = check_writable(path).resolve()
    marker = check_writable(target.with_name(f".{target.name}.lock"))
    lock = filelock.FileLock(marker, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another run or sweep is writing {path}; wait for it, or choose another name"
        ) from None
    except OSError:
        pass  # Some network drives have no locks, and work on them must still be possible.
    try:
        yield
    finally:
        # Deleted while still locked, so that it is never the next owner's marker. Windows does
        # not allow that, and there filelock deletes it on release.
        with suppress(OSError):
            marker.unlink()
        lock.release()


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
        _when_closed(lambda: scratch.replace(target))
    except OSError as error:
        raise InputError(f"cannot write {path}: {_cause(error)}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def remove(path: Path) -> None:
    try:
        _when_closed(lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise InputError(f"cannot delete {path}: {_cause(error)}") from error


def _when_closed(change: Callable[[], object]) -> None:
    """Windows neither replaces nor deletes a file while any program, even a scanner, reads it."""
    deadline = time.monotonic() + BUSY_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            change()
            return
        time.sleep(0.02)
    change()


def _cause(error: OSError) -> str:
    may_be_open = os.name == "nt" and isinstance(error, PermissionError)
    return f"{error.strerror or error}{'; if another program has it open, close it' * may_be_open}"


def _replaceable(path: Path) -> Path:
    """Follow links, and refuse what a rename would replace although it must not be written."""
    if "\0" in str(path):
        raise InputError(f"cannot write {str(path)!r}: the name has a null character")
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        _game_files.discard(path.resolve())
        return path.resolve()
    if any(game.exists() and game.samefile(path) for game in tuple(_game_files)):
        raise InputError(f"cannot write {path}: it is the game's file; choose another name")
    if not stat.S_ISREG(mode):
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    if not mode & 0o222 or not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    return path.resolve()
