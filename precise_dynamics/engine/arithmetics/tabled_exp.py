"""mpmath's exponential, with the argument's leading bits taken from tables.

mpmath halves the argument and squares the result some thirty times at 1000 digits. An
argument that is already small needs none of that.
"""

from functools import lru_cache, partial
from typing import Any

from mpmath import libmp

from precise_dynamics.base.immutable import cached_property

_LEVELS, _LEVEL_BITS = 5, 6
_FRACTION_BITS = _LEVELS * _LEVEL_BITS
# Below this precision the tables gain nothing.
_LEAST_BITS = 1000


class TabledExp:
    def __init__(self, context: Any) -> None:
        self.context, self.bits = context, context.prec
        # Covers the error of building the tables by repeated products, and of using them.
        self._working = self.bits + _FRACTION_BITS + 8
        self._exp = partial(libmp.mpf_exp, prec=self._working)
        self._whole = lru_cache(maxsize=1024)(lambda n: self._exp(libmp.from_int(n)))

    @cached_property
    def _tables(self) -> list[list[Any]]:
        """Entry k of each is exp(k·step), for steps from the finest to the coarsest."""
        tables, factor = [], self._exp(libmp.from_man_exp(1, -_FRACTION_BITS))
        for _ in range(_LEVELS):
            table = [libmp.fone]
            for _ in range(2**_LEVEL_BITS):
                table.append(libmp.mpf_mul(table[-1], factor, self._working))
            factor = table.pop()
            tables.append(table)
        return tables

    def __call__(self, number: Any) -> Any:
        raw = number._mpf_
        is_ordinary = raw[1] and abs(raw[2] + raw[3]) < _FRACTION_BITS
        if not (is_ordinary and _LEAST_BITS < self.bits == self.context.prec):
            return self.context.exp(number)
        steps = int(libmp.to_fixed(raw, _FRACTION_BITS))
        result = self._exp(libmp.mpf_sub(raw, libmp.from_man_exp(steps, -_FRACTION_BITS)))
        for table in self._tables:
            steps, index = divmod(steps, len(table))
            result = libmp.mpf_mul(result, table[index], self._working)
        return self.context.make_mpf(libmp.mpf_mul(result, self._whole(steps), self.bits, "n"))
