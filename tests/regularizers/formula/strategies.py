from hypothesis import strategies as st

from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.regularizers.formula.algebra import X
from precise_dynamics.regularizers.formula.parser import FUNCTION_NAMES, parse_formula

_leaves = st.sampled_from(["x", "x", "1-x", "1/x", "-log(x)", "1+x", "x-1/3", "2", "-3/2", "pi"])
_exponents = st.sampled_from(["2", "3", "-1", "-2", "1/2", "-1/3", "3/2", "pi", "x", "1+x"])


def _extend(parts):
    return st.one_of(
        st.builds("({}){}({})".format, parts, st.sampled_from("+-*/"), parts),
        st.builds("{}({})".format, st.sampled_from([*FUNCTION_NAMES, "log", "exp"]), parts),
        st.builds("({})^({})".format, parts, _exponents),
    )


def _parsed(text):
    try:
        return parse_formula(text)
    except (InputError, LimitError):
        return X


formulas = st.recursive(_leaves, _extend, max_leaves=6).map(_parsed).filter(lambda f: f.args)
