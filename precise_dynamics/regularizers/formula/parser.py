"""Text to a sympy expression, by recursive descent, and back. Nothing is run as code."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, NoReturn

import sympy

from precise_dynamics.base.budget import DEFAULT_SECONDS, deadline, interruptibly
from precise_dynamics.base.errors import InputError, Undecided
from precise_dynamics.base.numbers.balls import working_precision
from precise_dynamics.base.numbers.exact import fraction_text, to_fraction
from precise_dynamics.base.text import abbreviate
from precise_dynamics.regularizers.formula.algebra import (
    MAX_BITS,
    X,
    bits,
    is_enormous_power,
    simplified,
)
from precise_dynamics.regularizers.formula.enclosing import enclose
from precise_dynamics.regularizers.formula.requirements import require_real_parts

MAX_LENGTH = 10_000
MAX_DEPTH = 40
MAX_DIGITS = 1000
MAX_EXPONENT = 1000
# sympy turns tan(π/2 − x) into cot(x), so that has to be readable too.
FUNCTION_NAMES = (
    *("exp", "log", "sqrt", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh"),
    *("asin", "acos", "atan", "asinh", "atanh"),
)

_LARGEST = 10**MAX_DIGITS
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "E": sympy.E}
_FUNCTIONS = {name: getattr(sympy, name) for name in FUNCTION_NAMES} | {"ln": sympy.log}
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "π": "pi"})
_SUPERSCRIPT = re.compile("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d]\w*|\*\*|\S")


class Parsed(NamedTuple):
    """A formula as sympy simplified it. It is defined only where its cancelled parts are too."""

    expression: sympy.Expr
    cancelled: tuple[sympy.Expr, ...] = ()
    """The functions, roots and reciprocals that were written but are gone, innermost first."""


def parse_formula(source: str | sympy.Expr) -> sympy.Expr:
    """Return r(x) in the symbol X, from text or from a sympy expression in a symbol named x."""
    return _parse_in_x(source if isinstance(source, str) else spell_out(source))


def parse_expression(
    source: str | sympy.Expr,
    variables: Mapping[str, sympy.Expr],
    functions: Mapping[str, Callable[[sympy.Expr], sympy.Expr]] | None = None,
    label: str = "formula",
) -> Parsed:
    """Parse with other variables and further functions. `label` starts each error message."""
    text = source if isinstance(source, str) else spell_out(source)
    if len(text) > MAX_LENGTH:
        raise InputError(f"{label} has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    with deadline(DEFAULT_SECONDS, f"reading the {label}"):
        parsed = _FormulaParser(text, variables, functions or {}, label).whole()
        spell_out(parsed.expression)  # Whatever is accepted can be saved and read again.
    return parsed


@lru_cache(maxsize=256)
def _parse_in_x(text: str) -> sympy.Expr:
    r, cancelled = parse_expression(text, {"x": X})
    require_real_parts(cancelled, repr(abbreviate(text)))
    return r


def formula_text(expression: sympy.Expr) -> str:
    """Return text that parses to the same expression: sympy's usual form, if that does."""
    usual = interruptibly(str, expression)
    with suppress(InputError):
        if parse_formula(usual) == expression:
            return usual
    return spell_out(expression)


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


class _FormulaParser:
    def __init__(
        self,
        text: str,
        variables: Mapping[str, sympy.Expr],
        functions: Mapping[str, Callable[[sympy.Expr], sympy.Expr]],
        label: str,
    ) -> None:
        self.subject = f"{label} {abbreviate(text)!r}"
        self.variables, self.functions = variables, _FUNCTIONS | dict(functions)
        text = _SUPERSCRIPT.sub(lambda run: f"^{unicodedata.normalize('NFKC', run[0])} ", text)
        self.tokens = ["", *reversed(_TOKEN.findall(text.translate(_TYPOGRAPHY)))]
        self.depth = 0
        self.checked: set[sympy.Expr] = set()
        self.written: list[sympy.Expr] = []
        """Each part that may be undefined, before sympy has simplified it, innermost first."""

    def whole(self) -> Parsed:
        if not self.tokens[-1]:
            self.fail("is empty")
        expression = self.sum()
        self.close("")
        kept = set(sympy.postorder_traversal(expression))
        # `check` has shown each constant to be real.
        gone = (part for part in self.written if part.free_symbols and part not in kept)
        return Parsed(expression, tuple(dict.fromkeys(gone)))

    def sum(self) -> sympy.Expr:
        terms = [self.product()]
        while self.tokens[-1] in ("+", "-"):
            terms.append(self.product())
        self.limit_total_size(terms)
        return self.check(interruptibly(sympy.Add, *terms))

    def product(self) -> sympy.Expr:
        # One Mul of all factors: taken in pairs, sympy would multiply out 2*(x + 1)*x.
        factors = self.signed()
        while operation := self.take("*", "/"):
            sign, factor = self.signed()
            factors += [sign, factor if operation == "*" else self.raised(factor, -sympy.S.One)]
        self.limit_total_size(factors)
        return self.check(interruptibly(sympy.Mul, *factors))

    def signed(self) -> list[sympy.Expr]:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH + 2:
            self.fail(f"is nested too deeply; the limit is {MAX_DEPTH} levels")
        sign = sympy.S.One
        while mark := self.take("+", "-"):
            sign = -sign if mark == "-" else sign
        value = self.atom()
        if self.take("^", "**"):
            value = self.raised(value, sympy.Mul(*self.signed()))
        self.depth -= 1
        return [sign, value]

    def atom(self) -> sympy.Expr:
        token = self.tokens.pop()
        if token == "(":
            return self.bracketed()
        if re.fullmatch(_NUMBER, token):
            return self.check(sympy.Rational(to_fraction(token, f"in {self.subject}, the number")))
        if token in self.variables or token in _CONSTANTS:
            return self.variables.get(token, _CONSTANTS.get(token))
        if token not in self.functions:
            self.fail(self.why_unknown(token))
        if not self.take("("):
            self.fail(f"needs brackets after {token}, as in {token}(...)")
        argument = self.bracketed()
        if token == "exp":
            return self.raised(sympy.E, argument)
        return self.applied(self.functions[token], argument)

    def why_unknown(self, token: str) -> str:
        if not token.isidentifier():
            return f"has {token!r} where a value should be" if token else "ends too early"
        name = repr(abbreviate(token))
        if self.tokens[-1] == "(":
            return f"has the unknown function {name}; use {', '.join(self.functions)}"
        allowed = ", ".join([*self.variables, "pi", "e"])
        return f"has the unknown variable {name}; it may use {allowed}"

    def bracketed(self) -> sympy.Expr:
        value = self.sum()
        self.close(")")
        return value

    def close(self, expected: str) -> None:
        token = self.tokens.pop()
        if token == expected:
            return
        if not token:
            self.fail("lacks a closing bracket")
        if token == "(" or token[-1].isalnum():
            self.fail(f"lacks an operator before {abbreviate(token)!r}; write products with *")
        self.fail(f"has an unexpected {token!r}")

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def raised(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        """Take a power, unless sympy would start on an enormous number for it."""
        self.limit_exponent(exponent)
        if is_enormous_power(base, exponent):
            self.fail("raises a number to a power that is too large to work out exactly")
        return self.applied(sympy.Pow, base, exponent)

    def applied(self, function: Callable[..., sympy.Expr], *parts: sympy.Expr) -> sympy.Expr:
        try:
            result = simplified(function, *parts)
        except Undecided as error:
            self.fail(f"cannot be read reliably: {error}")
        is_defined_everywhere = function == sympy.Pow and (
            parts[0] == sympy.E or (parts[1].is_Integer and parts[1] >= 0)
        )
        if not is_defined_everywhere:
            self.written.append(interruptibly(function, *parts, evaluate=False))
        return self.check(result)

    def limit_exponent(self, exponent: sympy.Expr) -> None:
        if any(abs(number.p) > MAX_EXPONENT * number.q for number in _coefficients(exponent)):
            self.fail(f"has an exponent that is too large; the limit is ±{MAX_EXPONENT:,}")

    def limit_total_size(self, parts: list[sympy.Expr]) -> None:
        if sum(map(bits, parts)) > MAX_BITS:
            self.fail("has too many large numbers")

    def check(self, node: sympy.Expr) -> sympy.Expr:
        """Refuse what sympy's own simplification has made infinite, complex or enormous."""
        if node in self.checked:
            return node
        if node in (sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
            self.fail("is not finite: it divides by zero, or takes a function at its pole")
        for argument in node.args:
            self.check(argument)
        if node.is_Rational:
            if max(abs(node.p), node.q) > _LARGEST:
                self.fail(f"has a number that is too large; the limit is {MAX_DIGITS:,} digits")
        elif node.is_number:
            self.check_constant(node)
        if node.is_Pow or node.func == sympy.exp:
            self.limit_exponent(node.args[-1])
        self.checked.add(node)
        return node

    def check_constant(self, constant: sympy.Expr) -> None:
        with working_precision(4 * MAX_DIGITS):
            try:
                size = abs(enclose(constant))
            except Undecided:
                self.fail(f"is not real: it has the constant {abbreviate(str(constant))}")
            if not size < _LARGEST or 0 < size * _LARGEST < 1:
                self.fail(f"has a constant too large or small; the limit is 1e±{MAX_DIGITS}")

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"{self.subject} {cause}")


def _coefficients(expression: sympy.Expr) -> list[sympy.Rational]:
    return [term.as_coeff_Mul()[0] for term in sympy.Add.make_args(expression)]
