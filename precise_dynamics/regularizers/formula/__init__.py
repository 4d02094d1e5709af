"""Formulas for r(x): the parser, and proved facts about a formula on all of (0,1)."""

from precise_dynamics.regularizers.formula.algebra import X
from precise_dynamics.regularizers.formula.enclosing import enclose
from precise_dynamics.regularizers.formula.parser import formula_text, parse_formula
from precise_dynamics.regularizers.formula.requirements import (
    end_slopes,
    require_convex,
    require_real,
)

__all__ = [
    "X",
    "enclose",
    "end_slopes",
    "formula_text",
    "parse_formula",
    "require_convex",
    "require_real",
]
