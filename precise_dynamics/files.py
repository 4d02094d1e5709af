"""Output files that appear whole or not at all."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from precise_dynamics.errors import InputError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike, suffixes: tuple[str, ...] = ()) -> Path:
    """Refuse, before any long work, a path that cannot be written or has the wrong ending."""
    target = Path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {target}: the name must end in {' or '.join(suffixes)}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {target}: it is not an ordinary file")
        tempfile.TemporaryFile(dir=target.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which takes the place of `path` on success."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)
