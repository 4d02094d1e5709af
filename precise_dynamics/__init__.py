"""Proved trajectories of learning dynamics in games.

The public names are those of `api`, which is imported on first use so that `--help` stays quick.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from precise_dynamics.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        if not name.startswith("_") and name in __dir__():
            return getattr(importlib.import_module("precise_dynamics.api"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        names = dir(importlib.import_module("precise_dynamics.api"))
        return [name for name in names if not name.startswith("_")]
