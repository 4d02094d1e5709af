"""numba's cache of machine code, with a checksum, since numba would load and run damaged code."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import replacing


def cached_njit(function: Callable[..., Any], **options: Any) -> Any:
    """Return `numba.njit(function)`, whose cache only ever costs time if it is damaged or full."""
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba finds no folder that it can write in.
        return numba.njit(**options)(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT is set.
        return function
    folder, load_or_compile = Path(dispatcher.stats.cache_path), dispatcher.compile
    name = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
    seal, pattern = folder / f"{name}.sha256", f"{name}-*.nb?"

    def checksum() -> bytes:
        return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.glob(pattern))))).digest()

    def compile_checked(signature: Any) -> Any:
        is_sound = False
        with suppress(FileNotFoundError):  # There is no seal, or another process is deleting.
            is_sound = seal.read_bytes() == checksum()
        if not is_sound:
            for doubtful in list(folder.glob(pattern)):
                doubtful.unlink(missing_ok=True)
        # On a full disk, numba has the code in memory before it fails to save it.
        with suppress(OSError, InputError):
            load_or_compile(signature)
            keep(seal, checksum())
        return load_or_compile(signature)

    # numba calls this whenever it meets new types of arguments.
    dispatcher.compile = compile_checked
    return dispatcher


def keep(path: Path, content: bytes) -> None:
    """Leave a file alone if it is right, since numba takes a newer source for a changed one."""
    if not (path.is_file() and path.read_bytes() == content):
        with replacing(path) as scratch:
            scratch.write_bytes(content)
