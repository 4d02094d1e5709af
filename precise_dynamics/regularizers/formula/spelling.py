"""A sympy expression as text that keeps its exact structure."""

import sympy

from precise_dynamics.errors import InputError
from precise_dynamics.numbers.exact import fraction_text, to_fraction
from precise_dynamics.text import abbreviate

MAX_LENGTH = 10_000
MAX_DEPTH = 40


def spell_out(node: sympy.Expr, depth: int = 0) -> str:
    """Write the tree with every bracket. A Float is written as the decimal that it shows."""
    if not isinstance(node, sympy.Expr):
        raise InputError(f"a formula must be text or a sympy expression, not {type(node).__name__}")
    if depth > MAX_DEPTH:
        raise InputError(f"formula is nested too deeply; the limit is {MAX_DEPTH} levels")
    if node.is_Rational or node.is_Float:
        return fraction_text(to_fraction(node))
    if node in (sympy.pi, sympy.E):
        return str(node)
    if node.is_Symbol:
        if not node.name.isidentifier() or node.name in ("e", "E", "pi"):
            raise InputError(f"formula has the unknown variable {abbreviate(node.name)!r}")
        return str(node.name)
    if not node.args:
        raise InputError(f"formula is not real and finite: it has {abbreviate(str(node))}")
    parts = [spell_out(argument, depth + 1) for argument in node.args]
    if node.is_Add:
        text = " + ".join(parts)
    elif node.is_Mul or node.is_Pow:
        wrapped = (part if part.isalnum() else f"({part})" for part in parts)
        text = ("*" if node.is_Mul else "**").join(wrapped)
    else:
        text = f"{type(node).__name__}({', '.join(parts)})"
    if len(text) > MAX_LENGTH:
        raise InputError(f"formula, written out, passes the limit of {MAX_LENGTH:,} characters")
    return text
