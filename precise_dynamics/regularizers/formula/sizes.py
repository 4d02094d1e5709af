"""The size of the integers that sympy would compute, so that huge ones are refused beforehand.

A time limit cannot interrupt a single operation on integers.
"""

import sympy

MAX_BITS = 400_000


def bits(expression: sympy.Expr) -> int:
    """Return the size of the numbers that a power of this expression is distributed over."""
    bases = (factor.as_base_exp()[0] for factor in sympy.Mul.make_args(expression))
    return sum(int(abs(b.p) * b.q).bit_length() - 1 for b in bases if b.is_Rational and b.p)


def is_enormous_power(base: sympy.Expr, exponent: sympy.Expr) -> bool:
    powers = [(base, exponent)]
    for term in sympy.Add.make_args(exponent):  # exp(c·log b) becomes b^c.
        powers += [(log.args[0], term.as_coeff_Mul()[0]) for log in term.atoms(sympy.log)]
    for number, power in powers:
        size = bits(number)
        # For a root of a composite number, sympy raises its factors to powers up to the index.
        if power.is_Rational and size * max(abs(power), power.q if size > 1 else 1) > MAX_BITS:
            return True
    return False
