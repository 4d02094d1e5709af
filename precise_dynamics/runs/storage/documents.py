"""JSON files that carry a version and a checksum, so that damage is never read as data."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import PathLike, read_start, replacing
from precise_dynamics.base.text import abbreviate
from precise_dynamics.runs.result_keys import FileKeys

FORMAT, VERSION = "precise-dynamics run", 2
MAX_BYTES = 10**9
_DAMAGE = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError)

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode
"""One spelling for each value, so that a checksum survives a change of layout."""


def checksum(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def write_document(path: PathLike, head: Mapping[str, Any], rounds: Iterable[Any] = ()) -> None:
    """Write the head, then the rounds one at a time, then the checksum of it all."""
    whole = {**FileKeys(format=FORMAT, version=VERSION), **head}
    entries = {key: f"{canonical(key)}:{canonical(value)}" for key, value in whole.items()}
    before = "".join(f"{entries[key]}," for key in sorted(entries) if key < "rounds")
    after = "".join(f",{entries[key]}" for key in sorted(entries) if key > "rounds")
    digest = hashlib.sha256(f'{{{before}"rounds":['.encode())
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(b"{\n")
        file.writelines(f"{entry},\n".encode() for entry in entries.values())
        file.write(b'"rounds":[')
        comma = b""
        for row in rounds:
            text = canonical(row).encode()
            digest.update(comma + text)
            file.write(comma + b"\n" + text)
            comma = b","
        digest.update(f"]{after}}}".encode())
        file.write(f'\n],\n"sha256":"{digest.hexdigest()}"\n}}\n'.encode())


@contextmanager
def read_document(path: PathLike) -> Iterator[dict[str, Any]]:
    """Yield a saved run's checked content."""
    with read_json(path, "saved run") as data:
        check_run(data)
        yield data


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


def check_run(data: Any) -> None:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f'this is not a saved run: it lacks "format": "{FORMAT}"')
    check_version(data, VERSION)
    if data.pop("sha256", None) != checksum(data):
        raise InputError(
            "the checksum does not match, so the file was edited or damaged after it was saved; "
            "use the original, or run it again"
        )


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
        return json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"this is not a {noun}, or it is cut short or damaged: {abbreviate(str(error), 90)}"
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person would read the first of two equal keys, and Python the second."""
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is given twice")
    return found
