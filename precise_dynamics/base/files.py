"""Input files read up to a limit, and the one writer of output files.

An output appears whole or not at all, has one writer at a time, and never takes the place of a
game's file or of another kind of result.
"""

import os
import re
import shutil
import stat
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from enum import Enum
from pathlib import Path

from precise_dynamics.base.errors import InputError

PathLike = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
BUSY_SECONDS = 2.0
"""How long to wait for another program to close a file."""

# A saved run whose keys someone has sorted names its format only after its plot's data.
_RECOGNISED_BYTES = 2**24

_game_files: set[Path] = set()
_claimed: ContextVar[tuple[Path, ...]] = ContextVar("claimed outputs", default=())


class Kind(Enum):
    """The results that take long to compute, each with its name and a pattern that tells it."""

    SAVED_RUN = "a saved run", rb'"format":\s*"precise-dynamics run"'
    CERTIFICATE = "a certificate", rb'"format":\s*"precise-dynamics certificate"'
    ROUNDS = "a run's rounds", rb'\A(\xef\xbb\xbf)?"?t[",;\t ]+x1\b'
    SWEEP = "a sweep's table", rb'\A(\{\s*"rows":\s*\[\s*\{|.*\bcertified\b.*\berror"?\r?\n)'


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


def check_writable(
    path: PathLike, suffixes: tuple[str, ...] = (), kind: Kind | None = None
) -> Path:
    """Refuse, before any long work, a path that is unwritable, ends wrongly or has another kind."""
    target = Path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {target}: the name must end in {' or '.join(suffixes)}")
    if os.fspath(path).endswith(("/", os.sep)):
        raise InputError(f"cannot write {path}: it names a folder, not a file")
    try:
        tempfile.TemporaryFile(dir=_replaceable(target).parent).close()
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    if kind is not None:
        _require_kind(target, kind)
    return target


def output_folder(path: PathLike) -> Path:
    """Make the folder if it is missing, and refuse one that cannot be written to."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        cause = "it is not a folder" if isinstance(error, FileExistsError) else cause
        action = "write to" if os.path.exists(folder) else "make"
        raise InputError(f"cannot {action} the folder {folder}: {cause}") from error
    return folder


@contextmanager
def claiming(path: PathLike, patience: float = 0) -> Iterator[None]:
    """Keep other writers away from this output, and so from its checkpoint or its points.

    The operating system holds the lock, and frees it even if the process is killed. On a file
    system without such locks, the lock is a file that names its owner. `patience` is in seconds.
    """
    import filelock

    target = check_writable(path).resolve()
    marker = check_writable(target.with_name(f".{target.name}.lock"))
    lock = filelock.FileLock(marker, timeout=patience)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another run or sweep is writing {path}; wait for it, or choose another name"
            + _stale_lock_advice(marker)
        ) from None
    except OSError:
        pass  # Some network drives refuse every lock, and work on them must still be possible.
    token = _claimed.set((*_claimed.get(), target))
    try:
        yield
    finally:
        # Deleted while still locked, so that it is never the next owner's marker. Windows does
        # not allow that, and there filelock deletes it on release.
        with suppress(OSError):
            marker.unlink()
        lock.release()
        _claimed.reset(token)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which takes the place of `path` on success."""
    target = check_writable(path).resolve()
    is_claimed = {target, target.with_suffix("")} & set(_claimed.get())
    scratch = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    with nullcontext() if is_claimed else claiming(path, BUSY_SECONDS):
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                _require_kind(Path(path), _kind_of(scratch))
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


def _kind_of(path: Path) -> Kind | None:
    start = read_start(path, _RECOGNISED_BYTES) if os.access(path, os.R_OK) else b""
    return next((kind for kind in Kind if re.search(kind.value[1], start)), None)


def _require_kind(path: Path, kind: Kind | None) -> None:
    if (held := _kind_of(path)) and held != kind:
        raise InputError(
            f"cannot write {path}: it holds {held.value[0]}, which is another kind of result; "
            "choose another name, or delete it"
        )


def _stale_lock_advice(marker: Path) -> str:
    """Only a lock that is a file has lines in it, and only such a lock can outlive its owner."""
    with suppress(InputError, ValueError):
        process, host, *_ = read_start(marker, 1000).decode().split()
        return f". If process {process} on {host} has ended, delete {marker}"
    return ""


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
