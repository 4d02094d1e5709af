"""Machine code for a kernel's source, through numba's cache.

numba caches only functions that come from a file, so each source gets one in the user's cache
folder. That file is never run: the function is made from the text in memory.
"""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba
import platformdirs

from precise_dynamics.base.errors import InputError
from precise_dynamics.engine.arithmetics.float64.routines import OPTIONS, SCOPE
from precise_dynamics.engine.arithmetics.numba_cache import cached_njit, keep
from precise_dynamics.engine.guesses import newton

MachineCode = Callable[..., int]
"""Call it as the source's function. It releases the GIL."""

_SIGNATURE = "int64(float64[::1], float64[::1], int64[::1], float64[::1], int64, int64, float64)"
_LOCK = threading.Lock()


def cache_folder() -> Path:
    return platformdirs.user_cache_path("precise-dynamics", appauthor=False) / "float64"


@cache
def machine_code(source: str) -> MachineCode:
    key = hashlib.sha256(_called_code() + source.encode()).hexdigest()[:32]
    path = cache_folder() / f"kernel_{key}.py"
    with _LOCK, _compiler_on():
        function = _function(source, path)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            keep(path, source.encode())
            dispatcher = cached_njit(function, nogil=True, **OPTIONS)
            dispatcher.compile(_SIGNATURE)
        except (OSError, InputError):
            dispatcher = numba.njit(_SIGNATURE, nogil=True, **OPTIONS)(function)
        return cast(MachineCode, dispatcher)


def _function(source: str, path: Path) -> Any:
    # When numba loads a function, it looks up the function's module by name.
    module = sys.modules.setdefault(path.stem, ModuleType(path.stem))
    vars(module).update(SCOPE)
    exec(compile(source, path, "exec"), vars(module))
    return module.play


@cache
def _called_code() -> bytes:
    """Return a hash of what a kernel calls. numba itself watches only the kernel's own file."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(newton.__file__)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()


@contextmanager
def _compiler_on() -> Iterator[None]:
    """People set NUMBA_DISABLE_JIT to debug their own code. A kernel cannot run as Python."""
    was_off, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = was_off
