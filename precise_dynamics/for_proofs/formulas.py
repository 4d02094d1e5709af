"""The formula parser, and enclosures of a formula on (0, 1). It imports sympy."""

from precise_dynamics.regularizers.formula import X, parse_formula, require_convex, require_real
from precise_dynamics.regularizers.formula.algebra import (
    at,
    derivative,
    reflect,
    two_action_curvature,
)
from precise_dynamics.regularizers.formula.bisection import (
    HALF,
    MAX_OCTAVES,
    find_failure,
    find_nonpositive,
    infimum,
    limit_at_zero,
    lower_bound_on,
    octaves,
    precision_near,
    split_point,
)
from precise_dynamics.regularizers.formula.enclosure import (
    Enclosure,
    coefficient,
    enclose,
    lower_bound,
    sign_of,
)
from precise_dynamics.regularizers.formula.intervals import Interval
from precise_dynamics.regularizers.formula.open_end import OpenEnd
from precise_dynamics.regularizers.formula.parser import Parsed, parse_expression
from precise_dynamics.regularizers.traced_formula import trace

__all__ = [
    "HALF",
    "MAX_OCTAVES",
    "Enclosure",
    "Interval",
    "OpenEnd",
    "Parsed",
    "X",
    "at",
    "coefficient",
    "derivative",
    "enclose",
    "find_failure",
    "find_nonpositive",
    "infimum",
    "limit_at_zero",
    "lower_bound",
    "lower_bound_on",
    "octaves",
    "parse_expression",
    "parse_formula",
    "precision_near",
    "reflect",
    "require_convex",
    "require_real",
    "sign_of",
    "split_point",
    "trace",
    "two_action_curvature",
]
