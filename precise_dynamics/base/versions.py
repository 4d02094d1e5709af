"""Which software made a result."""

from importlib.metadata import version

import flint


def made_by() -> dict[str, str]:
    return {"precise-dynamics": version("precise-dynamics"), "FLINT": flint.__FLINT_VERSION__}
