from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import arb

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.balls import working_precision
from proofs_check import Verdict, check_assumptions
from proofs_check.assumptions import largest_delta_prime

# c1, c2, the stated δ′ and the largest valid δ′, with the paper's constants.
PAPER = {
    "entropy": "0.02497918747893999 6.499581324038341e-7 2.599832529616801e-6 1.039933877015496e-6",
    "euclidean": "1/20 1/192000 1/96000 6.944476594724627e-6",
    "log": "0.01249219725039286 8.455958532175467e-13 7.516407584155971e-13 1.503281516833203e-12",
    "tsallis:1/2": "0.01766387759364165 2.29818963775312e-7 1.352108956435766e-11 "
    "2.141519815265536e-9",
    "tsallis:1/10": "0.01338834685481627 1.000588901167125e-7 1.010931328429169e-53 "
    "7.544153954746341e-47",
}


def close(expected, rel=1e-14):
    return pytest.approx(float(expected), rel=rel, abs=0)


class Oracle:
    """The assumptions as the paper words them, with F by bisection in mpmath."""

    def __init__(self, formula, constants):
        x = sympy.Symbol("x")
        r = sympy.sympify(formula, rational=True)
        self.G = sympy.lambdify(x, (r + r.subs(x, 1 - x)).diff(x), "mpmath")
        self.L, self.c2, self.c3 = (
            mpmath.mpmathify(c.bounds()[0]) for c in (constants.L, constants.c2, constants.c3)
        )
        self.c1 = 0.5 - self.F(1 / (20 * self.L))

    def F(self, E):
        low, high = mpmath.mpf(0), mpmath.mpf(1)
        for _ in range(90):
            middle = (low + high) / 2
            low, high = (low, middle) if self.G(middle) + E > 0 else (middle, high)
        return low

    def item_1(self, delta, E):
        K = self.c1**2 / (30 * self.L)
        return self.F(E - K / delta) >= (1 + self.c3) / (1 + self.c3 + delta)

    def item_2(self, delta, E):
        B = self.c3 * self.c1**2 / (120 * self.L)
        return self.F(E - B + delta / (4 * self.L)) >= 0.5 + self.c2


@pytest.mark.parametrize("regularizer", PAPER)
def test_the_papers_constants(regularizer):
    c1, c2, stated, largest = map(Fraction, PAPER[regularizer].split())
    result = check_assumptions(regularizer, constants="paper")
    constants = result.constants
    assert float(constants.c1) == close(c1)
    assert float(constants.c2) == close(c2)
    assert float(constants.delta_prime) == close(stated)
    assert result.assumption1 == "proved"
    assert result.assumption2 == ("proved" if stated < largest else "refuted")
    digits = 16 if regularizer in ("entropy", "euclidean", "log") else 4
    assert float(largest_delta_prime(constants, digits)[0]) == close(largest, 10.0 ** (2 - digits))


@pytest.mark.parametrize("regularizer", PAPER)
@pytest.mark.parametrize(("parts", "verdict"), [(999_999, "proved"), (1_000_001, "refuted")])
def test_one_part_in_a_million(regularizer, parts, verdict):
    delta_prime = Fraction(PAPER[regularizer].split()[-1]) * parts / 10**6
    result = check_assumptions(regularizer, constants="paper", delta_prime=delta_prime)
    assert result.verdict == verdict
    assert result.witness is None or result.witness.values["delta"] <= delta_prime


@pytest.mark.parametrize(
    ("formula", "given", "item"),
    [
        ("x*log(x)", {"lipschitz": 0.5, "c2": "F(-B/2) - 1/2", "delta_prime": "3/2500000"}, 2),
        ("x^2/2", {"c2": "1/192000", "delta_prime": "1/125000"}, 2),
        ("x^2/2", {"c2": 3, "delta_prime": "1e-9"}, 2),
        ("-log(x)", {"c2": "1e-9", "delta_prime": "1e-9"}, 1),
        ("1/x", {"c2": "1e-9", "delta_prime": "1e-9"}, 1),
    ],
)
def test_witnesses_break_the_statement_as_worded(formula, given, item):
    result = check_assumptions(formula, c3="1/2", **given)
    assert [check.verdict for check in result.checks].count("refuted") == 1
    with mpmath.workdps(40):
        oracle = Oracle(formula, result.constants)
        delta, E = map(mpmath.mpmathify, result.checks[item].witness.values.values())
        assert oracle.F(E) >= 1 / (item * (1 + delta))
        assert not (oracle.item_1 if item == 1 else oracle.item_2)(delta, E)


@pytest.mark.parametrize(
    ("formula", "sharp"),
    [
        ("x*log(x) + x**2", 1 / 8),
        ("x**4", 1 / 6),
        ("-sqrt(x)", 0.7071067811865475),
        ("cosh(x)", 0.443409441985037),
        ("x*asinh(x) - sqrt(x**2 + 1)", 0.585786437626905),
        ("x**x", None),
        ("exp(x)", None),
        ("x**(5/2)", 4 / 15),
        ("x**pi", None),
        ("-sqrt(x*(1 - x))", 1 / 4),
        ("-sqrt(1 - x**2)", None),
        ("-log(sin(pi*x/2))", None),
        ("log(1 + exp(x))", None),
        ("(1 + x)*log(1 + x)", 3 / 4),
        ("x*asin(x)", None),
        ("x*atanh(x)", None),
        ("x*log(x) - 0.01*log(x)", None),
        ("x**2 + cos(7*x)/100", None),
        ("x*log(x) + cos(4*pi*x)/(-100)", None),
        ("x**2 + (x - 1/2)**6", 1 / 4),
        ("x**2/2 + (x - 1/2)**3", 1 / 2),
        ("x**2 + exp(-1/x)", None),
    ],
)
def test_found_constants_are_valid(formula, sharp):
    result = check_assumptions(formula)
    assert result.verdict == Verdict.PROVED
    constants = result.constants
    if sharp:
        assert sharp * (1 - 1e-15) <= float(constants.L) <= sharp * (1 + 1e-6)
    assert 1e-9 < float(constants.delta_hat) < 1e-5
    with mpmath.workdps(40):
        oracle = Oracle(formula, constants)
        top = mpmath.mpmathify(constants.delta_prime.exact)
        for delta in (top, top / 10**6):
            assert oracle.item_1(delta, -oracle.G(1 / (1 + delta)))
            assert oracle.item_2(delta, -oracle.G(1 / (2 + 2 * delta)))
        slopes = [oracle.G(mpmath.mpf(k) / 200) for k in range(1, 200)]
        assert min(map(mpmath.fsub, slopes[1:], slopes)) * 200 * oracle.L > 1 - 1e-15


@pytest.mark.parametrize(
    ("regularizer", "least"), [("entropy", 6.85e-6), ("log", 8.85e-9), ("tsallis:1/10", 4e-8)]
)
def test_found_constants_are_good_and_can_be_given_back(regularizer, least):
    shown = check_assumptions(regularizer).to_json()["constants"]
    assert Fraction(shown["delta_hat"]) > least
    given = {name: shown[name] for name in ("c2", "c3", "delta_prime")}
    assert check_assumptions(regularizer, lipschitz=shown["L"], **given).verdict == "proved"


def test_a_large_c3_costs_tsallis_its_range():
    constants = check_assumptions("tsallis:1/10", c3="1/2").constants
    assert float(largest_delta_prime(constants, 3)[0]) == close(9e-30, rel=0.05)


@pytest.mark.parametrize("formula", ["1/x", "exp(1/x)", "log(x)^2", "x^-0.01"])
def test_no_constants_exist(formula):
    result = check_assumptions(formula)
    assert (result.assumption1, result.assumption2) == ("proved", "refuted")
    assert "no constants exist" in result.witness.text
    assert result.constants.delta_hat is None


@pytest.mark.parametrize("formula", ["-x**2", "x", "(x - 1/2)**4", "-sin(pi*x)"])
def test_assumption_1_refuted(formula):
    result = check_assumptions(formula)
    assert result.assumption1 == result.verdict == "refuted"
    assert result.constants is None


@pytest.mark.parametrize(
    ("regularizer", "L", "verdict"),
    [
        ("entropy", "1/4", "proved"),
        ("entropy", "1/4 - 1e-80", "refuted"),
        ("euclidean", "1/2", "proved"),
        ("log", "1/8", "proved"),
        ("tsallis:1/10", "2^(1/10 - 3)*10", "proved"),
        ("tsallis:1/2", "0.35355339059327376", "refuted"),
        ("x^(5/2)", "4/15", "proved"),
        ("x^(5/2)", "0.266666", "refuted"),
        ("x*log(x) - cos(4*pi*x)/100", "1/4", "refuted"),
    ],
)
def test_a_given_lipschitz_constant(regularizer, L, verdict):
    assert check_assumptions(regularizer, lipschitz=L).assumption1 == verdict


@pytest.mark.parametrize(
    ("regularizer", "given", "items"),
    [
        ("entropy", {"delta_prime": "1e-6"}, "proved proved"),
        ("entropy", {"c2": "1e-5"}, "proved proved"),
        ("log", {"c2": "F(-B/4) - 1/2"}, "proved proved"),
        ("log", {"delta_prime": "1.7e-8"}, "proved proved"),
        ("entropy", {"delta_prime": "1e-3"}, "undecided refuted"),
        ("entropy", {"c2": "1e-4"}, "undecided refuted"),
        ("entropy", {"c3": "1e-6", "delta_prime": "1e-6"}, "proved refuted"),
        ("log", {"c3": "1/2"}, "refuted undecided"),
        ("log", {"c2": "1e-6"}, "refuted undecided"),
        ("log", {"delta_prime": "1.8e-8"}, "refuted undecided"),
    ],
)
def test_some_constants_given(regularizer, given, items):
    result = check_assumptions(regularizer, **given)
    assert [check.verdict for check in result.checks[1:]] == items.split()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"c3": 0.6}, "at most 1/2"),
        ({"c2": 0}, "must be positive"),
        ({"c2": "F(c1) - 1/2"}, "must be positive"),
        ({"c2": "log(c1 - 1)"}, "positive real"),
        ({"lipschitz": -1}, "must be positive"),
        ({"lipschitz": "c1"}, "unknown variable"),
        ({"c3": "B"}, "unknown variable"),
        ({"constants": "mine"}, "'paper'"),
        ({"constants": "paper"}, "only for entropy"),
        ({"time_limit": 0}, "time limit must be positive"),
    ],
)
def test_bad_constants(given, cause):
    with pytest.raises(InputError, match=cause):
        check_assumptions("x^4", **given)


def test_what_was_settled_stands_when_time_runs_out(monkeypatch):
    def hang(constants):
        while True:
            constants.choice.G(arb(0.25))

    check_assumptions("euclidean")
    monkeypatch.setattr("proofs_check.assumptions.deciding.propose", hang)
    result = check_assumptions("euclidean", time_limit=0.2)
    assert (result.assumption1, result.assumption2) == ("proved", "undecided")
    assert "time limit of 0.2 s" in result.checks[1].reason


def test_constants_and_F_at_any_precision():
    constants = check_assumptions("entropy", constants="paper").constants
    with working_precision(4000):
        for E in (arb(0), arb(1) / 10, arb(-50), arb(10) ** 6):
            found = constants.choice.F(E)
            assert found.overlaps(1 / (1 + E.exp()))
            assert found.rad() < arb(2) ** -3900
        assert abs(constants.c1.ball() - (arb(1) / 20).tanh() / 2) < arb(2) ** -3900


def test_results_print_as_tables():
    result = check_assumptions("1/x", c2="1e-9", c3="1/2", delta_prime="1e-9")
    assert "Assumption 2, item 1  refuted" in repr(result)
    assert "δ̂" not in repr(result)
    assert "&lt; (1+c3)" in result._repr_html_()


def test_a_sharp_L_with_few_proved_digits_is_shown_as_an_interval():
    reason = check_assumptions("x^2+x^2*sin(log(x))/10").checks[0].reason
    low, high = map(Fraction, reason.partition("lies in ")[2].strip("[]").split(","))
    assert Fraction("0.2514") < low <= Fraction("0.2514476") <= high < Fraction("0.26")


@pytest.mark.parametrize(
    ("regularizer", "given", "verdict", "cause"),
    [
        ("entropy", {"lipschitz": "1e100"}, "proved", "every δ"),
        ("log", {"lipschitz": "1e100"}, "proved", "every δ"),
        ("entropy", {"lipschitz": "1e1000"}, "undecided", "with δ′ down to"),
        ("entropy", {"delta_prime": "1e1000"}, "refuted", "δ = 1e+1000"),
        ("entropy", {"delta_prime": "exp(-1/c1^9)"}, "undecided", "limited to 1e±100,000"),
        ("tsallis:1e-6", {"constants": "paper"}, "undecided", "delta_prime is 1.90e-5283844"),
        ("tsallis:0." + "9" * 80, {}, "undecided", "too little room"),
    ],
)
def test_extreme_constants_get_a_verdict(regularizer, given, verdict, cause):
    result = check_assumptions(regularizer, **given)
    assert (result.assumption1, result.assumption2) == ("proved", verdict)
    assert cause in result.checks[2].reason
