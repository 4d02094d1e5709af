"""A sweep's finished points, one line each, so that an interruption loses none of them."""

import json
import os
from contextlib import suppress
from typing import Any

from precise_dynamics.errors import InputError
from precise_dynamics.files import PathLike, check_writable, replacing
from precise_dynamics.runs.documents import canonical, checksum

_HEADER = b'{"format":"precise-dynamics sweep points","version":1}'


class Journal:
    """A torn or edited line fails its checksum, and its point is simply computed again."""

    def __init__(self, path: PathLike) -> None:
        self.path = check_writable(path)
        self.results: dict[str, dict[str, Any]] = {}
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            if file.readline(1000).strip() != _HEADER:
                raise InputError(
                    f"{self.path} is not a list of finished points that this release can read; "
                    "move it away, or choose another name for the output"
                )
            for line in file:
                with suppress(ValueError, TypeError, RecursionError):
                    key, result, digest = json.loads(line)
                    if checksum([key, result]) == digest:
                        self.results[key] = dict(result)

    def add(self, key: str, result: dict[str, Any]) -> None:
        if not self.path.exists():
            with replacing(self.path) as scratch:
                scratch.write_bytes(_HEADER)
        entry = [key, list(result.items())]
        try:
            with self.path.open("ab") as file:
                # The line break comes first, in case the line before was torn.
                file.write(f"\n{canonical([*entry, checksum(entry)])}".encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from error
