"""The parts of a certificate in JSON's types. docs/certificates.md describes the format."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import Any

from precise_dynamics.base.documents import checksum
from precise_dynamics.engine.checker.hints import HINTS, Hint
from precise_dynamics.engine.programs.storage import store_system
from precise_dynamics.engine.programs.system import System

FORMAT, VERSION = "precise-dynamics certificate", 1

_NAMES = {kind: name for name, kind in HINTS.items()}


def system_part(system: System, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The hash ties it to the parameters that no program shows, such as the digits."""
    return {"parameters_sha256": checksum(parameters), **store_system(system)}


def hints_part(bits: int, hints: Iterable[Hint]) -> dict[str, Any]:
    return {"bits": bits, "steps": [[_NAMES[type(hint)], *astuple(hint)] for hint in hints]}


def read_hints(part: Mapping[str, Any]) -> tuple[int, list[Hint]]:
    bits, steps = part["bits"], part["steps"]
    if not all(type(n) is int for n in (bits, *(n for step in steps for n in step[1:]))):
        raise ValueError("a hint holds something other than whole numbers")
    return bits, [HINTS[name](*numbers) for name, *numbers in steps]
