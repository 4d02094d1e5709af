"""Random numbers for a batch of runs, each from a stream of its own."""

from collections.abc import Iterable

import numpy as np

from precise_dynamics.base.numbers.floats import Floats

# Not a power of two, which would make the transposition fight over cache lines.
_BLOCK = 360


class Draws:
    """What a vectorized simulator draws from. Every result has one column for each run.

    Run k's numbers depend on the seed and k alone, never on the runs beside it.
    """

    def __init__(self, seed: int, runs: Iterable[int]) -> None:
        self.generators = [
            np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run,))) for run in runs
        ]
        self.runs = len(self.generators)
        self._unused = {law: np.empty((0, self.runs)) for law in ("random", "standard_normal")}

    def uniform(self, rows: int) -> Floats:
        """Return `rows` numbers for each run, uniform on [0, 1)."""
        return self._take("random", rows)

    def normal(self, rows: int) -> Floats:
        """Return `rows` standard normal numbers for each run."""
        return self._take("standard_normal", rows)

    def _take(self, law: str, rows: int) -> Floats:
        unused = self._unused[law]
        if len(unused) < rows:
            block = np.empty((self.runs, max(rows, _BLOCK)))
            for generator, numbers in zip(self.generators, block, strict=True):
                getattr(generator, law)(out=numbers)
            unused = np.ascontiguousarray(block.T)
        self._unused[law] = unused[rows:]
        return unused[:rows]
