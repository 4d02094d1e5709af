"""The OPGD paper's checkable claims, decided afresh on each call.

The statements are those of Zhu, Fang and Yang (NeurIPS 2023), with the formulas of the authors'
long manuscript.
"""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.performative import (
    OPGD,
    Box,
    Example,
    Game,
    Linear,
    Normal,
    Schedule,
    example,
    simulate,
)
from precise_dynamics.performative.formulas import Expression
from proofs_check.claim import BALLS, SYMPY, Claim
from proofs_check.performative.analysis import analyse
from proofs_check.performative.bound import theorem1_bound
from proofs_check.performative.conditions import (
    Conditions,
    check_theorem1,
    check_theorem2,
    exploration_constants,
)
from proofs_check.performative.spectrum import (
    FREQUENCY,
    GAP,
    PRINTED_FACTOR,
    diagonal_term,
    eigenvalue,
    last_round_with_bias,
    summable_above,
)
from proofs_check.performative.symbolic import gradient_fields, is_positive, symbolic_players
from proofs_check.verdicts import Verdict, Witness

_HALF, _QUARTER = sympy.S.Half, sympy.Rational(1, 4)
_FACTOR = -PRINTED_FACTOR
_MERCER = (
    "that a product of periodic factors has the products of their sines and cosines as "
    "eigenfunctions, and the products of their Fourier coefficients as eigenvalues"
)


def opgd_claims() -> list[Claim]:
    """Decide them all, in the paper's order."""
    linear, kernel = example("linear"), example("kernel")
    return [
        ridge_term(),
        assumption_7(),
        theorem_1(),
        game_claim("linear", linear.game, (_HALF, 1)),
        linear_schedule(linear),
        kernel_sign(),
        kernel_constant(),
        response_function(kernel.game),
        game_claim("kernel", kernel.game, (_HALF, _HALF)),
        smoothness_claim(9, derivatives=0),
        smoothness_claim(10, derivatives=1),
        kernel_schedule(kernel),
        kernel_rate(kernel),
    ]


def ridge_term(weight: Expression = 1) -> Claim:
    theta, phi, y, nu, ridge = sympy.symbols("θ φ y ν λ")
    update = (1 - nu * ridge) * theta + nu * (y - theta * phi) * phi

    def excess(factor: Expression) -> Expression:
        objective = (y - theta * phi) ** 2 / 2 + factor * ridge * theta**2
        return sympy.expand(update - (theta - nu * objective.diff(theta)))

    return _claim(
        "ridge",
        f"the kernel update is a gradient step on ‖y − f(u)‖²/2 + {weight * ridge}·‖f‖²",
        "symbolically, for each coefficient θ of f",
        Witness(f"the update exceeds that step by {excess(weight)}") if excess(weight) else None,
        "halve the penalty to λ‖f‖²/2; the update stands" if excess(_HALF) == 0 else None,
        "the update's formula was read in the authors' long manuscript",
    )


def assumption_7(l1: str = "1/3", l2: str = "1/3", R: str = "3/5") -> Claim:
    law = exploration_constants(Box(0, 1))
    margins = law.l1 - sympy.Rational(l1), sympy.Rational(l2) - law.l2, sympy.Rational(R) - law.R
    holds = all(margin >= 0 for margin in margins)
    sharp = f"l1 = {law.l1}, l2 = {law.l2}, R = {law.R}"
    return _claim(
        "assumption-7",
        f"U[0, 1] meets Assumption 7 with l1 = {l1}, l2 = {l2} and R = {R}",
        f"from exact moments; the sharp constants are {sharp}",
        None if holds else Witness(sharp),
    )


def theorem_1(steps: int = 1000, seeds: int = 40) -> Claim:
    bounds = {}
    for name in ("linear", "pricing"):
        game = example(name).game
        schedule = Schedule.theorem1(tau=analyse(game).tau, **vars(exploration_constants(game)))
        bounds[name] = theorem1_bound(simulate(game, OPGD(Linear(), schedule), steps, seeds=seeds))
    lasts = "; ".join(
        f"{name}: {bound.result.mean_error[-1]:.1e} against {bound.values[-1]:.1e}"
        for name, bound in bounds.items()
    )
    return Claim(
        "opgd-theorem-1",
        "with Theorem 1's schedule, the mean squared error is below its bound",
        Verdict.of_all(bound.verdict for bound in bounds.values()),
        f"{seeds} seeds for {steps:,} rounds, in float64; in the last round, {lasts}",
        caveat="a loose bound makes this a weak test, and the proof itself was not checked",
        trusts=("float64 arithmetic", "that these seeds are typical"),
    )


def game_claim(name: str, game: Game, stated: tuple[Expression, ...]) -> Claim:
    found = analyse(game)
    summary = f"H = {tuple(found.H)}, τ = {found.tau}, L = {found.L}, Nash equilibrium {found.nash}"
    decided = found.exact and found.nash is not None and found.nash.exact
    claim = _claim(
        f"{name}-game",
        f"the {name} experiment's game is 1-strongly monotone, with Nash equilibrium {stated}",
        f"exactly: {summary}",
        None
        if found.nash and found.nash.coordinates == stated and found.tau >= 1
        else Witness(summary),
    )
    return claim if decided else replace(claim, verdict=Verdict.UNDECIDED, witness=None)


def linear_schedule(linear: Example) -> Claim:
    constants = {"tau": analyse(linear.game).tau, **vars(exploration_constants(linear.game))}
    repaired = Schedule.theorem1(**constants)
    return _schedule_claim(
        "linear-schedule",
        "the linear experiment, which is said to validate Theorem 1, meets its conditions",
        "exactly, with the sharp " + ", ".join(f"{name} = {v}" for name, v in constants.items()),
        check_theorem1(linear.opgd.schedule, **constants),
        f"ν = {2 / constants['l1']}/s and t0 = {repaired.t0}",
        check_theorem1(repaired, **constants),
    )


def kernel_sign() -> Claim:
    diagonal, value = PRINTED_FACTOR.subs(GAP, 0), eigenvalue(_FACTOR)
    repaired = value.is_positive and sympy.integrate(_FACTOR, (GAP, 0, 1)) >= 0
    return _claim(
        "kernel-sign",
        "40·B₄({x − y}), which the paper calls a kernel, is positive semidefinite",
        "exactly, from its diagonal and its Fourier coefficients",
        Witness(f"K(x, x) = {diagonal} is negative") if diagonal < 0 else None,
        f"use −40·B₄, whose eigenvalues are {value}" if repaired else None,
        "the theorem is applied to the product of two such factors, in which the sign cancels, so "
        "the experiment is unaffected",
        otherwise=Verdict.UNDECIDED,  # Only the diagonal was tried.
    )


def kernel_constant(factor: Expression = _FACTOR) -> Claim:
    mean = sympy.integrate(factor, (GAP, 0, 1))
    return _observation(
        "kernel-constant",
        "the paper's kernel spans only functions whose mean along each coordinate is zero",
        f"exactly: each factor's integral over a period is {mean}",
        mean == 0,
        "the paper's response is such a function; to learn a constant or a function of one "
        "coordinate, add 1 to each factor",
        [_MERCER],
    )


def response_function(game: Game) -> Claim:
    def excess(response: Expression) -> Expression:
        players = [replace(player, response=Normal(response, "1/5")) for player in game.players]
        field, _ = gradient_fields(symbolic_players(Game(players)))
        return field - sympy.Matrix([2 * own - 1 for own in x])

    x = [player.action for player in game.players]
    polynomials = excess(sympy.bernoulli(3, x[0]) * sympy.bernoulli(3, x[1]))
    off = polynomials[0].subs({x[0]: _QUARTER, x[1]: 0})
    cosines = excess(sympy.cos(2 * sympy.pi * x[0]) * sympy.cos(2 * sympy.pi * x[1]))
    return _observation(
        "response",
        "of the two responses that the text names, cos 2πx1·cos 2πx2 gives the stated "
        "H = (2x1 − 1, 2x2 − 1), and B₃(x1)·B₃(x2) does not",
        f"symbolically; with the second, H₁ is off by {off} at x = (1/4, 0)",
        not any(cosines) and is_positive(abs(off)) is True,
        "the paper derives H from the cosines, so the other name is a slip of wording",
    )


def kernel_schedule(kernel: Example) -> Claim:
    kappa = _FACTOR.subs(GAP, 0)
    constants = {"tau": analyse(kernel.game).tau, "alpha": 1, "beta": 2, "kappa": kappa, "A": kappa}
    repaired = Schedule.theorem2(**constants, a="1/2")
    return _schedule_claim(
        "kernel-schedule",
        "the kernel experiment, whose rate is said to follow from Theorem 2, meets its conditions",
        f"exactly, with the sharp κ = {kappa}, at α = 1 and β = 2; the condition on t0 is the "
        "same for every α and β",
        check_theorem2(kernel.opgd.schedule, **constants),
        f"a = 1/2, t0 = {repaired.t0} and β − α = 1, for which the theorem gives the rate t^(−1/3)",
        check_theorem2(repaired, **constants),
    )


def kernel_rate(kernel: Example, first: int = 1000, steps: int = 10_000) -> Claim:
    """The paper reads its rate from round `first` on."""
    players = symbolic_players(kernel.game)
    assert kernel.game.equilibrium is not None
    nash = dict(zip(players[0].actions, map(sympy.Rational, kernel.game.equilibrium), strict=True))
    full, direct = (
        field.jacobian(list(nash)).subs(nash).trace() for field in gradient_fields(players)
    )
    # An estimate that lacks a share b of the response gives the field (1 − b)·full + b·direct.
    critical = full / (full - direct)
    mu = eigenvalue(_FACTOR).subs(FREQUENCY, 1) ** 2
    last = last_round_with_bias(kernel.opgd.schedule, mu, critical, steps)
    return _observation(
        "kernel-rate",
        f"the kernel experiment has not settled by round {first:,}, from which its rate is read: "
        "x* still repels the mean gradient field",
        "in ball arithmetic, from the exact recursion of the mean estimate: in round "
        f"{last:,} it still lacks more than {critical} of the response, so the field's Jacobian at "
        "x* has a negative trace",
        last >= first and is_positive(full - direct) is True,
        "this contradicts nothing in Theorem 2, which bounds the error from above",
        [BALLS, "that the response is an eigenfunction of the kernel, as the paper shows"],
    )


def smoothness_claim(number: int, derivatives: int, stated: Expression = _QUARTER) -> Claim:
    term = diagonal_term(_FACTOR, derivatives)
    least = summable_above(term)
    alpha = (least + stated) / 2
    return _claim(
        f"assumption-{number}",
        f"the experiment's kernel on [0, 1]² meets Assumption {number} for all α in ({stated}, 1]",
        f"exactly: at every x it needs the sum of {term} over all frequencies j and k to be "
        f"finite, so α > {least}",
        Witness(f"at α = {alpha}, the sum diverges", {"alpha": to_fraction(alpha)})
        if least > stated
        else None,
        f"α > {least}",
        trusts=[_MERCER, "that Σ j^(−p) is finite just for p > 1"],
    )


def _schedule_claim(
    name: str, statement: str, method: str, stated: Conditions, repair: str, repaired: Conditions
) -> Claim:
    failures = [f"{c.name} {c.reason}" for c in stated.checks if c.verdict is Verdict.REFUTED]
    return _claim(
        name,
        statement,
        method,
        Witness(". ".join(failures)) if failures else None,
        repair if repaired.verdict is Verdict.PROVED else None,
        "the paper implies this by applying the theorem; its conditions are sufficient, not "
        "necessary, so a run outside them may still converge",
        otherwise=stated.verdict,
        trusts=[BALLS],
    )


def _claim(
    name: str,
    statement: str,
    method: str,
    witness: Witness | None,
    repair: str | None = None,
    caveat: str | None = None,
    otherwise: Verdict = Verdict.PROVED,
    trusts: Sequence[str] = (),
) -> Claim:
    """Return a claim that is refuted by a witness, and has the verdict `otherwise` without one."""
    verdict, repair = (Verdict.REFUTED, repair) if witness else (otherwise, None)
    return Claim(
        f"opgd-{name}", statement, verdict, method, witness, repair, caveat, (SYMPY, *trusts)
    )


def _observation(
    name: str, statement: str, method: str, is_shown: bool, caveat: str, trusts: Sequence[str] = ()
) -> Claim:
    """Return a finding of ours, which the paper neither states nor denies."""
    verdict = Verdict.PROVED if is_shown else Verdict.UNDECIDED
    claim = _claim(name, statement, method, None, None, caveat, verdict, trusts)
    return replace(claim, ours=True)
