"""What the user says about a table, and the questions that we ask when it reads in two ways."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import to_count
from precise_dynamics.base.text import abbreviate

COMMAS = ("decimal", "thousands", "pair", "separator")


@dataclass(frozen=True)
class Layout:
    """None leaves a choice to the reader, which asks if the table does not settle it."""

    header: bool | None = None
    labels: bool | None = None
    summary: bool | None = None
    comma: str | None = None
    block: int | str | None = None
    profiles: bool | None = None

    def __post_init__(self) -> None:
        for name in ("header", "labels", "summary", "profiles"):
            # pandas's header=0 means that there is one, so 0 must not pass for False.
            if not isinstance(value := getattr(self, name), bool | None):
                raise InputError(f"{name} must be True or False, not {abbreviate(repr(value))}")
        if self.comma not in (None, *COMMAS):
            shown = abbreviate(repr(self.comma))
            raise InputError(f"comma must be one of {', '.join(COMMAS)}, not {shown}")
        if self.block not in (None, "all", "players"):
            name = 'block, if it is not "all" or "players",'
            object.__setattr__(self, "block", to_count(self.block, name, 10**6))

    @property
    def is_matrix(self) -> bool | None:
        """Whether each line is a row of a matrix and not a profile, if an option says so."""
        if self.profiles is not None:
            return not self.profiles
        return self.labels or self.summary or None

    def refuse_without_table(self, source: str) -> None:
        for name in LAYOUT_OPTIONS:
            if getattr(self, name):
                raise InputError(f"--{name} describes a table, and {source} is none; leave it out")


LAYOUT_OPTIONS = tuple(item.name for item in fields(Layout))


def question(subject: str, option: str, readings: Mapping[Any, str]) -> InputError:
    """Return the error that names each reading beside the value of the option that picks it."""

    def flag(value: bool | int | str) -> str:
        if isinstance(value, bool):
            return f"--{option}" if value else f"--no-{option}"
        return f"--{option} {value}"

    ways = " or ".join(f"{reading} ({flag(value)})" for value, reading in readings.items())
    example = f"{option}={next(iter(readings))!r}"
    return InputError(f"{subject} may {ways}; say which (in Python, as in {example})")
