"""The paper's four regularizers in sympy, with Tsallis's β as a symbol."""

import sympy

X = sympy.Symbol("x", positive=True)
BETA = sympy.Symbol("beta", positive=True)
TSALLIS = -(X**BETA) / (1 - BETA)


def stated_families() -> dict[str, tuple[sympy.Expr, sympy.Expr]]:
    """Return each r, and the α that Theorem 3 gives it."""
    one = sympy.S.One
    return {
        "entropy": (X * sympy.log(X), 0 * one),
        "euclidean": (X**2 / 2, one),
        "log": (-sympy.log(X), -one),
        "tsallis": (TSALLIS, BETA - 1),
    }
