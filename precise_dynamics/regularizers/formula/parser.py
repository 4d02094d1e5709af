"""Text to a sympy expression, by recursive descent: nothing is run as code."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NoReturn

import sympy

from precise_dynamics.deadline import DEFAULT_SECONDS, deadline, interruptibly
from precise_dynamics.errors import InputError, Undecided
from precise_dynamics.numbers.balls import working_precision
from precise_dynamics.numbers.exact import to_fraction
from precise_dynamics.regularizers.formula.enclosure import enclose
from precise_dynamics.regularizers.formula.requirements import hidden_fault
from precise_dynamics.regularizers.formula.rewriting import simplified
from precise_dynamics.regularizers.formula.sizes import MAX_BITS, bits, is_enormous_power
from precise_dynamics.regularizers.formula.spelling import MAX_DEPTH, MAX_LENGTH, spell_out
from precise_dynamics.regularizers.formula.symbols import FUNCTION_NAMES, X
from precise_dynamics.text import abbreviate

MAX_DIGITS = 1000
MAX_EXPONENT = 1000

_LARGEST = 10**MAX_DIGITS
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "E": sympy.E}
_FUNCTIONS = {name: getattr(sympy, name) for name in FUNCTION_NAMES} | {"ln": sympy.log}
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "π": "pi"})
_SUPERSCRIPT = re.compile("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d]\w*|\*\*|\S")


def parse_formula(source: str | sympy.Expr) -> sympy.Expr:
    """Return r(x) in the symbol X, from text or from a sympy expression in a symbol named x."""
    return _parse_in_x(source if isinstance(source, str) else spell_out(source))


def parse_expression(
    source: str | sympy.Expr,
    variables: Mapping[str, sympy.Expr],
    functions: Mapping[str, Callable[[sympy.Expr], sympy.Expr]] | None = None,
    label: str = "formula",
) -> sympy.Expr:
    """Parse with other variables and further functions. `label` starts each error message."""
    text = source if isinstance(source, str) else spell_out(source)
    if len(text) > MAX_LENGTH:
        raise InputError(f"{label} has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    with deadline(DEFAULT_SECONDS, f"reading the {label}"):
        expression = _FormulaParser(text, variables, functions or {}, label).whole()
        spell_out(expression)  # Whatever is accepted can be saved and read again.
    return expression


@lru_cache(maxsize=256)
def _parse_in_x(text: str) -> sympy.Expr:
    return parse_expression(text, {"x": X})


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
        """Each power and function before sympy has simplified it, innermost first."""

    def whole(self) -> sympy.Expr:
        if not self.tokens[-1]:
            self.fail("is empty")
        expression = self.sum()
        self.close("")
        if fault := hidden_fault(expression, self.written):
            self.fail(f"is not real and smooth on (0,1): {fault}")
        return expression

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
