"""JSON files that carry a version, read so that damage is never taken for data."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import flint

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import PathLike, read_start
from precise_dynamics.base.text import abbreviate

Json = dict[str, Any]

MAX_BYTES = 10**9
_DAMAGE = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError)

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode
"""One spelling for each value, so that a checksum survives a change of layout."""


def made_by() -> dict[str, str]:
    """Return the versions of the software, which every result names."""
    return {"precise-dynamics": version("precise-dynamics"), "FLINT": flint.__FLINT_VERSION__}


def checksum(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


@contextmanager
def read_json(path: PathLike, noun: str) -> Iterator[Any]:
    """Yield a file's content. What the reader then cannot use becomes an InputError."""
    content = read_start(path, MAX_BYTES + 1)
    try:
        yield _parsed(content, noun)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}: this {noun} is damaged: {abbreviate(cause, 90)}") from None


def check_version(data: Mapping[str, Any], known: int) -> None:
    if (found := data.get("version")) not in range(1, known + 1):
        remedy = "upgrade" if isinstance(found, int) and found > known else "it is damaged"
        raise InputError(
            f"it is saved in version {abbreviate(repr(found))} of the format, "
            f"and this precise-dynamics reads up to version {known}; {remedy}"
        )


def _parsed(content: bytes, noun: str) -> Any:
    if len(content) > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES // 10**9} GB, the limit")
    try:
        return json.loads(content, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"this is not a {noun}, or it is cut short or damaged: {abbreviate(str(error), 90)}"
        ) from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person would read the first of two equal keys, and Python the second."""
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {abbreviate(key)!r} is given twice")
    return found
