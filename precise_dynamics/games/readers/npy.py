"""NumPy's `.npy` files."""

import io
import sys
import warnings
from typing import Any

import numpy as np
from numpy.lib import format as npy

from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import check_shape


def parse_npy(content: bytes) -> Any:
    """Return the array. Its header is checked first, since NumPy allocates whatever that claims."""
    file = io.BytesIO(content)
    try:
        old = npy.read_magic(file) == (1, 0)
        with warnings.catch_warnings(action="ignore"):
            header = npy.read_array_header_1_0(file) if old else npy.read_array_header_2_0(file)
    except Exception as error:  # NumPy passes on whatever Python's parser raises.
        raise InputError("this is not a .npy file, or its header is damaged") from error
    shape, by_columns, dtype = header
    if dtype.kind not in "iufU" or not dtype.itemsize:
        raise InputError(f"the array holds {dtype.name}; save integers, floats or text")
    if len(shape) != 2 or min(shape) < 0:
        raise InputError(f"a game needs a matrix, not an array of shape {shape}")
    check_shape(*shape)
    data, needed = file.read(), shape[0] * shape[1] * dtype.itemsize
    if len(data) != needed:
        raise InputError(
            f"the array needs {needed:,} bytes and the file has {len(data):,}; "
            "it is damaged, or holds several arrays"
        )
    if dtype.kind == "U" and np.frombuffer(data, f"{dtype.byteorder}u4").max() > sys.maxunicode:
        raise InputError("the array's text is damaged")
    return np.frombuffer(data, dtype).reshape(shape, order="F" if by_columns else "C")
