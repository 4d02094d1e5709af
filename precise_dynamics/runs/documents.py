"""JSON files that carry a version and a checksum, so that damage is never read as data."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import flint

from precise_dynamics.errors import InputError
from precise_dynamics.files import PathLike, read_start, replacing
from precise_dynamics.text import abbreviate

FORMAT, VERSION = "precise-dynamics run", 1
MAX_BYTES = 10**9

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode
"""One spelling for each value, so that a checksum survives a change of layout."""


def checksum(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def made_by() -> dict[str, str]:
    return {"precise-dynamics": version("precise-dynamics"), "FLINT": flint.__FLINT_VERSION__}


def write_document(path: PathLike, head: Mapping[str, Any], rounds: Iterable[Any] = ()) -> None:
    """Write the head, then the rounds one at a time, then the checksum of it all."""
    whole = {"format": FORMAT, "version": VERSION, **head}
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
    """Yield a file's checked content. What the reader then cannot use becomes an InputError."""
    content = read_start(path, MAX_BYTES + 1)
    try:
        yield _checked(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}: this saved run is damaged: {abbreviate(cause, 90)}") from None


def _checked(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES // 10**9} GB, the limit")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"this is not a saved run, or it is cut short or damaged: {abbreviate(str(error), 90)}"
        ) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f'this is not a saved run: it lacks "format": "{FORMAT}"')
    if (found := data.get("version")) != VERSION:
        remedy = "upgrade" if isinstance(found, int) and found > VERSION else "it is damaged"
        raise InputError(
            f"this run is saved in version {abbreviate(repr(found))} of the format, "
            f"and this precise-dynamics reads version {VERSION}; {remedy}"
        )
    if data.pop("sha256", None) != checksum(data):
        raise InputError(
            "the checksum does not match, so the file was edited or damaged after it was saved; "
            "use the original, or run it again"
        )
    return data
