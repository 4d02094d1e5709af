"""Machine code for a kernel's source: from the user's cache, or else from numba.

The cache holds plain object code behind a checksum. Numba's own cache would run damaged code,
and needs numba itself, which takes longer to start than most runs take.
"""

import ctypes
import hashlib
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from precise_dynamics.errors import InputError
from precise_dynamics.files import replacing

_ENTRY = "precise_dynamics_play"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
# Numba's convention: a status, from the result's address, an exception's, and the arguments.
_PROTOTYPE = ctypes.CFUNCTYPE(
    ctypes.c_int32, *[ctypes.c_void_p] * 6, ctypes.c_int64, ctypes.c_int64, ctypes.c_double
)
_LOCK = threading.Lock()


def cache_folder() -> Path:
    return platformdirs.user_cache_path("precise-dynamics", appauthor=False) / "float64"


class MachineCode:
    """Call it as the source's function, with addresses for arrays. It releases the GIL."""

    def __init__(self, object_code: bytes) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        # LLVM reads these bytes in place.
        self._object_code = object_code
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
        self._engine.finalize_object()
        self._function = _PROTOTYPE(self._engine.get_function_address(_ENTRY))

    def __call__(self, *arguments: float) -> int:
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        self._function(ctypes.byref(result), ctypes.byref(exception), *arguments)
        return result.value


@cache
def machine_code(source: str) -> MachineCode:
    with _LOCK:
        return MachineCode(cached_object_code(source))


def cached_object_code(source: str) -> bytes:
    key = hashlib.sha256(_surroundings() + source.encode()).digest()
    path = cache_folder() / f"{key.hex()}.bin"
    with suppress(OSError):
        saved = path.read_bytes()
        code = saved[_CHECKSUM_BYTES:]
        if saved[:_CHECKSUM_BYTES] == hashlib.sha256(key + code).digest():
            return code
    code = _compile(source)
    with suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(hashlib.sha256(key + code).digest() + code)
    return code


def _compile(source: str) -> bytes:
    from precise_dynamics.arithmetics.float64.routines import translate

    text, name = translate(source)
    module = llvm.parse_assembly(text, llvm.create_context())
    module.get_function(name).name = _ENTRY
    code: bytes = _target_machine().emit_object(module)
    return code


@cache
def _surroundings() -> bytes:
    """Return all that machine code depends on beside its source: what it calls, and the CPU."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    facts = repr((llvmlite.__version__, llvm.get_process_triple(), _processor()))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files)) + facts.encode()).digest()


@cache
def _processor() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _target_machine() -> Any:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=3, jit=True)
