"""Formulas as text that the parser reads back."""

from contextlib import suppress

import sympy

from precise_dynamics.deadline import interruptibly
from precise_dynamics.errors import InputError
from precise_dynamics.regularizers.formula.parser import parse_formula
from precise_dynamics.regularizers.formula.spelling import spell_out


def formula_text(expression: sympy.Expr) -> str:
    """Return text that parses to the same expression: sympy's usual form, if that does."""
    usual = interruptibly(str, expression)
    with suppress(InputError):
        if parse_formula(usual) == expression:
            return usual
    return spell_out(expression)
