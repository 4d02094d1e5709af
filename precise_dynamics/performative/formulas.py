"""sympy expressions as functions of a batch."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import sympy

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.immutable import cached_property
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.text import abbreviate
from precise_dynamics.performative import loops, waves
from precise_dynamics.performative.arrays import entries

Expression: TypeAlias = Any

_DEFINED_EVERYWHERE = (sympy.sin, sympy.cos, sympy.exp, sympy.tanh, sympy.Abs)
_MODULES = [{"cos": waves.cos, "sin": waves.sin}, "numpy"]


class BatchFormula:
    """Expressions in some symbols, whose values are the rows of the argument."""

    def __init__(self, expressions: Sequence[Expression], symbols: Sequence[Expression]) -> None:
        self.expressions, self.symbols = list(expressions), list(symbols)

    def derivatives(self, rows: Sequence[int]) -> "BatchFormula":
        """Return each expression's derivatives in some of the symbols, expression by expression."""
        slopes = [entry.diff(self.symbols[row]) for entry in self.expressions for row in rows]
        return BatchFormula(slopes, self.symbols)

    def may_be_undefined(self) -> bool:
        """Tell whether a real argument might give NaN, as in a logarithm or a root."""
        whole = sympy.Tuple(*self.expressions)
        return (
            whole.has(sympy.nan, sympy.oo, -sympy.oo)
            or any(not isinstance(f, _DEFINED_EVERYWHERE) for f in whole.atoms(sympy.Function))
            or any(not (power.exp.is_Integer and power.exp > 0) for power in whole.atoms(sympy.Pow))
        )

    def __call__(self, batch: Floats) -> Floats:
        return self._evaluate(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchFormula, (self.expressions, self.symbols)

    @cached_property
    def _evaluate(self) -> Callable[[Floats], Floats]:
        return self._as_matrix() or self._as_code()

    def _as_matrix(self) -> Callable[[Floats], Floats] | None:
        """Return one compiled product in place of many NumPy calls, if all terms are affine."""
        places = {symbol: row for row, symbol in enumerate(self.symbols)}
        matrix = np.zeros((len(self.expressions), len(self.symbols)))
        offset = np.zeros(len(self.expressions))
        for row, expression in enumerate(self.expressions):
            for term, factor in expression.as_coefficients_dict().items():
                if term in places:
                    matrix[row, places[term]] = factor
                elif term.is_Number:
                    offset[row] += float(term * factor)
                else:
                    return None
        return lambda batch: loops.affine_map(matrix, offset, batch)

    def _as_code(self) -> Callable[[Floats], Floats]:
        # Names of our own, because a symbol's name need not be one that Python accepts.
        used = sympy.Tuple(*self.expressions).free_symbols
        rows = [row for row, symbol in enumerate(self.symbols) if symbol in used]
        names = {self.symbols[row]: sympy.Symbol(f"_{row}", real=True) for row in rows}
        renamed = [expression.xreplace(names) for expression in self.expressions]
        code = sympy.lambdify(list(names.values()), renamed, _MODULES, cse=True, docstring_limit=0)

        def evaluate(batch: Floats) -> Floats:
            result = np.empty((len(renamed), batch.shape[1]))
            for row, values in enumerate(code(*[batch[row] for row in rows])):
                result[row] = values
            return result

        return evaluate


def read_symbols(given: Any, name: str) -> list[Expression]:
    symbols = entries(given)
    if not symbols or not all(isinstance(symbol, sympy.Symbol) for symbol in symbols):
        raise InputError(f"{name} must be sympy symbols, not {abbreviate(repr(given))}")
    return symbols


def read_formula(
    given: Any, name: str, size: int, actions: Sequence[Expression], data: Any = None
) -> BatchFormula:
    """Check a user's expressions, and make their symbols real and their decimals exact."""
    if None in actions:
        raise InputError(
            f"{name} is symbolic, so every player needs symbols, as in action=[x1, x2]"
        )
    symbols = [*actions, *([] if data is None else read_symbols(data, "data"))]
    repeated, count = Counter(symbol.name for symbol in symbols).most_common(1)[0]
    if count > 1:
        raise InputError(f"the symbol {repeated} names {count} coordinates; give each its own")
    real = {symbol: sympy.Symbol(symbol.name, real=True) for symbol in symbols}
    expressions = []
    for entry in entries(given):
        try:
            expression = sympy.sympify(entry, strict=True)
        except sympy.SympifyError:
            expression = None
        if not isinstance(expression, sympy.Expr):
            raise InputError(f"{name} {abbreviate(repr(entry))} is not a sympy expression")
        if unknown := sorted(map(str, expression.free_symbols - real.keys())):
            raise InputError(
                f"{name} uses {', '.join(unknown)}, but may use only the symbols "
                f"{abbreviate(', '.join(map(str, symbols)), 80)}"
            )
        if expression.has(sympy.I, sympy.zoo):
            raise InputError(f"{name} {abbreviate(str(expression))} is not real")
        decimals = expression.atoms(sympy.Float)
        exact = {number: sympy.Rational(to_fraction(number)) for number in decimals}
        expressions.append(expression.xreplace(real | exact))
    if len(expressions) != size:
        raise InputError(f"{name} has {len(expressions)} entries, but must have {size}")
    return BatchFormula(expressions, list(real.values()))
