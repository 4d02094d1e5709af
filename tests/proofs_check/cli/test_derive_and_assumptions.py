import subprocess
import sys

import pytest


def test_assumptions_as_json(proofs):
    outcome = proofs("assumptions", "euclidean", "--constants", "paper", "--json")
    assert outcome.status == 1
    assert (outcome.json["assumption1"], outcome.json["assumption2"]) == ("proved", "refuted")
    assert outcome.json["constants"] == {
        "L": "1/2",
        "c1": "1/20",
        "c2": "1/192000",
        "c3": "1/2",
        "delta_prime": "1/96000",
        "delta_hat": None,
    }
    assert {"delta", "E"} <= outcome.json["witness"].keys()


def test_a_repair_given_as_a_formula(proofs):
    outcome = proofs(
        "assumptions", "euclidean", "--constants=paper", "--delta-prime", "c1^2/(720*L)", "--json"
    )
    assert outcome.status == 0
    assert outcome.json["constants"]["delta_hat"] == "1/144000"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["-log(x)"], 0),
        (["--lipschitz", "1", "-sqrt(x)"], 0),
        (["--", "-cosh(x) + x^2"], 0),
        (["-x**2"], 1),
        (["(exp(x) - 1 - x)/x^2", "--time-limit", "0.3"], 3),
    ],
)
def test_exit_status_and_leading_minus(proofs, arguments, status):
    outcome = proofs("assumptions", *arguments)
    assert outcome.status == status
    assert "Assumption 2, item 2" in outcome.out


@pytest.mark.parametrize("command", ["derive", "assumptions"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x**2 + log(x - 2)"], "not real"),
        (["x*y"], "unknown variable"),
        (["9**9**9"], "too large"),
        (["entropy", "--jsno"], "--json"),
        ([], "REG"),
    ],
)
def test_bad_input_gets_one_line(proofs, command, arguments, cause):
    outcome = proofs(command, *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


def test_derive(proofs):
    shown = proofs("derive", "entropy", "--json").json
    assert (shown["F"], shown["lipschitz"]) == ("1/(exp(E*eta) + 1)", "1/4")
    assert r"\begin{cases}" in proofs("derive", "-log(x)", "--latex").out
    assert "1/2   if E = 0" in proofs("derive", "log").out
    assert proofs("derive", "x*log(x) + x^2", "--json").json["F"] is None


def test_help_does_not_load_sympy():
    code = (
        "import atexit, sys; atexit.register(lambda: print('sympy' in sys.modules));"
        "from proofs_check.cli import main; main(['--help'])"
    )
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "assumptions" in out
    assert out.endswith("False\n")


@pytest.mark.parametrize("command", ["assumptions", "derive", "theorem"])
@pytest.mark.parametrize(
    ("hidden", "status"),
    [
        ("sqrt(x-2)^2", 2),
        ("exp(log(-x))", 2),
        ("0/(x^2 - 1/2)^2", 2),
        # No bisection shows whether it touches 0, as it does at one irrational point.
        ("0*log((x^2 - 1/2)^2)", 3),
    ],
)
def test_a_regularizer_keeps_the_domain_of_what_cancels(proofs, command, hidden, status):
    outcome = proofs(command, f"x*log(x) + {hidden}")
    assert outcome.status == status
    assert "real and smooth" in outcome.out + outcome.err


@pytest.mark.parametrize(
    "option",
    [
        ("--c3", "1/2 + 0*log(-L)"),
        ("--c2", "1e-9 + sqrt(c3 - 1)^2 - c3 + 1"),
        ("--delta-prime", "1e-9*(L - 1/2)/(L - 1/2)"),
        ("--lipschitz", "1 + 0*log(-1)"),
    ],
)
def test_a_constant_keeps_the_domain_of_what_cancels(proofs, option):
    outcome = proofs("assumptions", "euclidean", *option)
    assert outcome.status == 2
    assert "real" in outcome.err
