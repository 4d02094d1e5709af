"""Constants that the user gives, and those that the paper's Lemmas 5 to 8 give."""

from collections.abc import Mapping
from functools import partial

import sympy
from flint import arb

from precise_dynamics.base.errors import InputError, LimitError, Undecided
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.base.numbers.exact import MAX_EXPONENT, Exact, to_bound
from precise_dynamics.base.text import abbreviate
from precise_dynamics.games import forgetfulness as paper
from precise_dynamics.regularizers import Entropy, Euclidean, LogBarrier, Regularizer, Tsallis
from precise_dynamics.regularizers.formula.bisection import HALF
from precise_dynamics.regularizers.formula.enclosing import CONSTANT_BITS
from precise_dynamics.regularizers.formula.parser import Parsed, parse_expression
from proofs_check.assumptions.constants import MIN, SYMBOLS, Constants, F, TheoremConstant

# What each constant may be written in: only those that do not depend on it.
_VARIABLES = {
    "lipschitz": (),
    "c3": ("L", "c1", "K"),
    "c2": ("L", "c1", "K", "c3", "B"),
    "delta_prime": ("L", "c1", "K", "c3", "B"),
}


def read_constants(given: Mapping[str, Exact]) -> dict[str, Parsed]:
    """Turn numbers, text and sympy expressions into formulas; drop those that are None."""
    formulas = {}
    for name, value in given.items():
        if isinstance(value, str | sympy.Expr):
            variables = {symbol: SYMBOLS[symbol] for symbol in _VARIABLES[name]}
            formulas[name] = parse_expression(value, variables, {"F": F} if variables else {}, name)
        elif value is not None:
            formulas[name] = Parsed(sympy.Rational(to_bound(value, name)))
    return formulas


def require_defined(name: str, formula: Parsed, constants: Constants) -> None:
    """Refuse a formula whose value only seems real, as that of 1/2 + 0*log(-L) does."""
    for part in formula.cancelled:
        try:
            constants.constant(part).ball()
        except Undecided as error:
            shown = abbreviate(str(part))
            raise InputError(f"{name} must be a real number, but in {shown}, {error}") from None


def require_in_range(name: str, constant: TheoremConstant) -> None:
    """Every constant is positive, and c3 is at most 1/2."""
    try:
        _require_writable(name, constant)
        low, high = constant.bounds()
    except Undecided as error:
        raise InputError(f"{name} must be a positive real number, but {error}") from None
    if low <= 0:
        raise InputError(f"{name} must be positive, not {abbreviate(str(constant))}")
    if name == "c3" and low <= HALF < high:
        raise InputError("c3 must be at most 1/2, and cannot be told from it; write 1/2")
    if name == "c3" and high > HALF:
        raise InputError(f"c3 must be at most 1/2, not {abbreviate(str(constant))}")


def _require_writable(name: str, constant: TheoremConstant) -> None:
    """The proofs use fractions near each constant, whose digits grow with its exponent."""
    with working_precision(CONSTANT_BITS):
        ball, largest = constant.ball(), arb(10) ** (MAX_EXPONENT + 1)
        if ball > largest or 0 < ball * largest < 1:
            raise LimitError(
                f"{name} is {abbreviate(ball.str(3, radius=False))}, and constants are limited "
                f"to 1e±{MAX_EXPONENT:,}; give a less extreme one, or none to have it found"
            )


def paper_constants(regularizer: Regularizer) -> dict[str, sympy.Expr]:
    """Return the constants as the lemmas state them. They are claims to check, not facts."""
    L, c1, c3, B = (SYMBOLS[name] for name in ("L", "c1", "c3", "B"))
    half = sympy.S.Half
    lipschitz = sympy.Rational(paper.STATED_LIPSCHITZ)
    stated = {"lipschitz": lipschitz, "c3": half, "c2": paper.stated_c2(F, B)}
    if isinstance(regularizer, Entropy):
        return stated | {"c2": F(-(c1**2) / (480 * L)) - half, "delta_prime": c1**2 / (480 * L)}
    if isinstance(regularizer, Euclidean):
        return stated | {"c2": c1**2 / (960 * L), "delta_prime": c1**2 / (480 * L)}
    if isinstance(regularizer, LogBarrier):
        return stated | {"c3": c1**2 / (60 * L), "delta_prime": c3 * c1**2 / (2160 * L)}
    if isinstance(regularizer, Tsallis):
        beta = sympy.Rational(regularizer.beta)
        power = partial(sympy.Pow, evaluate=False)  # Or sympy would factor a huge integer.
        delta_prime = MIN(*paper.tsallis_delta_limits(beta, c1, c3, L, power))
        return stated | {"lipschitz": paper.tsallis_lipschitz(beta), "delta_prime": delta_prime}
    raise InputError(
        "the paper has constants only for entropy, euclidean, log and tsallis:BETA; "
        "give your own, or none to have them found"
    )
