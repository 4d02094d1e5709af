"""A sweep's finished points, one line each, so that an interruption loses none of them."""

import json
import logging
import os
from contextlib import suppress
from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.files import PathLike, check_writable, replacing
from precise_dynamics.runs.storage.documents import canonical, checksum

_HEADER = b'{"format":"precise-dynamics sweep points","version":1}'


class Journal:
    """A torn or edited line fails its checksum, and its point is simply computed again."""

    def __init__(self, path: PathLike) -> None:
        self.path = check_writable(path)
        self.results: dict[str, dict[str, Any]] = {}
        self._unwritten: list[str] = []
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
        """A point that cannot be written now is written with the next one."""
        entry = [key, list(result.items())]
        # The line break comes first, in case the line before was torn.
        self._unwritten.append(f"\n{canonical([*entry, checksum(entry)])}")
        try:
            self._append("".join(self._unwritten))
            self._unwritten.clear()
        except InputError as error:
            if len(self._unwritten) == 1:
                logging.getLogger(__name__).warning(
                    "%s; the sweep goes on and will try again", error
                )

    def _append(self, lines: str) -> None:
        try:
            if not self.path.exists():
                with replacing(self.path) as scratch:
                    scratch.write_bytes(_HEADER)
            with self.path.open("ab") as file:
                file.write(lines.encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from error
