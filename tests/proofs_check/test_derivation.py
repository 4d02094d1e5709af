import mpmath
import pytest
import sympy

from precise_dynamics import OFTRL, MatrixGame, simulate
from precise_dynamics.base.errors import InputError
from proofs_check import derive

E, eta, x = sympy.symbols("E eta x")


def tsallis_half(z):
    w = 1 + mpmath.sqrt(1 + z * z)
    return (1 - z * mpmath.sqrt(w + 2) / w**1.5) / 2


@pytest.mark.parametrize(
    ("regularizer", "expected", "L"),
    [
        ("entropy", lambda z: 1 / (1 + mpmath.exp(z)), "1/4"),
        ("euclidean", lambda z: min(max((1 - z) / 2, 0), 1), "1/2"),
        ("log", lambda z: 2 / (2 + z + mpmath.sqrt(z * z + 4)), "1/8"),
        ("tsallis:1/2", tsallis_half, "sqrt(2)/4"),
    ],
)
def test_closed_forms(regularizer, expected, L):
    result = derive(regularizer)
    assert result.lipschitz == sympy.sympify(L)
    for value in (-400, -4, -1, 0, 1, 3, 4, 5, 400):
        found = result.F.subs({E: value, eta: sympy.Rational(1, 4)}).evalf(40)
        with mpmath.workdps(40):
            assert abs(found - expected(mpmath.mpf(value) / 4)) < 1e-35


@pytest.mark.parametrize("formula", ["x^4", "cosh(x)", "exp(x)", "1/x", "x^(3/2)"])
def test_the_text_of_F_undoes_the_text_of_the_inverse(formula):
    shown = derive(formula).to_json()
    F = sympy.sympify(shown["F"], locals={"E": E}).subs(eta, 1)
    inverse = sympy.sympify(shown["inverse"], locals={"E": E})
    for point in map(sympy.Rational, ("0.001", "0.3", "0.9")):
        assert abs(F.subs(E, inverse.subs(x, point).evalf(40)).evalf(30) - point) < 1e-20
    assert abs(F.subs(E, 0).evalf(30) - 0.5) < 1e-25
    if formula != "1/x":
        assert (F.subs(E, -9), F.subs(E, 9)) == (1, 0)


def test_without_a_closed_form_the_inverse_is_given():
    result = derive(x * sympy.log(x) + x**2)
    assert result.F is None
    assert sympy.expand(result.inverse - (sympy.log(1 - x) - sympy.log(x) + 2 - 4 * x)) == 0
    assert "no closed form" in repr(result)


def test_a_solver_that_hangs_is_stopped(monkeypatch):
    def hang(*arguments, **options):
        while True:
            pass

    derive("euclidean")
    monkeypatch.setattr(sympy, "solve", hang)
    result = derive("euclidean", time_limit=0.4)
    assert result.F is None
    assert "time limit" in result.note


def test_a_sharp_L_away_from_the_centre_and_the_ends(monkeypatch):
    monkeypatch.setattr(sympy, "solve", lambda *arguments, **options: [])  # It would run on.

    def curvature(p):
        return 1 / (p * (1 - p)) + 32 * mpmath.pi**2 * mpmath.cos(4 * mpmath.pi * p) / 100

    with mpmath.workdps(40):
        place = mpmath.findroot(lambda p: mpmath.diff(curvature, p), (0.2, 0.4), solver="anderson")
        found = derive("x*log(x) - cos(4*pi*x)/100").lipschitz
        assert abs(found * curvature(place) - 1) < 1e-18


def test_F_need_not_be_lipschitz_but_must_be_a_function():
    assert derive("-sin(pi*x)").lipschitz is None
    with pytest.raises(InputError, match="strictly convex"):
        derive("-x^2")


@pytest.mark.parametrize("regularizer", ["entropy", "euclidean", "log", "tsallis:1/2", "cosh(x)"])
def test_the_simulator_plays_the_derived_F(regularizer):
    F = derive(regularizer).F
    for loss in (-30, 0, 3, 30):
        # Round 2 sees the first round's loss difference twice.
        game = MatrixGame.from_losses([[loss, loss], [0, 0]])
        played = simulate(game, OFTRL(regularizer, eta="1/10"), steps=2, digits=40).last.x[0]
        derived = F.subs({E: 2 * loss, eta: sympy.Rational(1, 10)}).evalf(50)
        with mpmath.workdps(50):
            assert abs(played - mpmath.mpf(derived)) < 1e-39
