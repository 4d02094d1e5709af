"""Format specs, as in f"{x:.3e}", for numbers that are known only to lie in a ball."""

import re
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

from flint import arb

from precise_dynamics.for_proofs.basics import digits_to_bits, working_precision

_SPEC = re.compile(
    r"(?P<align>.?[<>^])?(?P<sign>[-+ ]?)(?P<width>[1-9]\d*)?(?P<comma>,?)"
    r"(?:\.(?P<places>\d{1,6}))?(?P<kind>[eEfFgG%]?)"
)
_MAX_WHOLE_DIGITS = 10_000


def format_proved(enclose: Callable[[], arb], plain: str, spec: str) -> str:
    """Format a number as a float would be, correct to one unit in the last place.

    `enclose` returns its ball at the working precision, and `plain` is its text where the spec
    asks for no digits. A ball too wide for the spec is shown whole, as in [0.12 +/- 3e-3].
    """
    if not (parts := _SPEC.fullmatch(spec)):
        raise ValueError(f"invalid format {spec!r}; use one such as .3e, .6f, .4g or >12.3e")
    text = plain
    if parts["places"] or parts["kind"]:
        text = _digits(enclose, int(parts["places"] or 6), parts["kind"] or "g", parts["comma"])
    if not text.startswith(("-", "[")):
        text = parts["sign"].strip("-") + text
    return format(text, (parts["align"] or ">") + (parts["width"] or ""))


def _digits(enclose: Callable[[], arb], places: int, kind: str, comma: str) -> str:
    with working_precision(64):
        size = _decimals(enclose(), 5)[0].adjusted()
    is_fixed = kind in "fF%"
    digits = places + 10 + (min(max(size, 0), _MAX_WHOLE_DIGITS) if is_fixed else 0)
    with working_precision(digits_to_bits(digits)):
        ball = enclose()
    middle, radius = _decimals(ball, digits)
    if kind in "gG":
        places = max(places, 1)
    first = -2 * (kind == "%") if is_fixed else middle.adjusted() + (kind in "gG")
    with localcontext(Context(digits + 20, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])):
        # Rounding the middle costs half a unit of the last place, and the radius may cost the rest.
        if 2 * radius > Decimal(1).scaleb(first - places) or (radius and not (is_fixed or middle)):
            return str(ball.str(max(places, 1)))
        if not middle:
            return format(0.0, f".{places}{kind}")
        if kind in "gG":
            middle = Decimal(format(middle, f".{places - 1}e")).normalize()
            is_plain = -4 <= middle.adjusted() < places
            text = format(middle, comma + ("f" if is_plain else "e" if kind == "g" else "E"))
        else:
            text = format(middle, f"{comma}.{places}{kind}")
    return re.sub(r"(?<=[eE][-+])(?=\d$)", "0", text)  # A float's exponent has two digits.


def _decimals(ball: arb, digits: int) -> tuple[Decimal, Decimal]:
    middle, radius, exponent = ball.mid_rad_10exp(digits)
    return Decimal(f"{middle}e{exponent}"), Decimal(f"{radius}e{exponent}")
