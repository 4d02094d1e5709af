"""Each claim that the solver proves is not proved with a hypothesis less, or a stronger claim."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import pytest
import sympy

from precise_dynamics import OFTRL, OGDA, OOMD, Euclidean, Tsallis
from precise_dynamics.games import Scale, forgetfulness
from precise_dynamics.games import catalogue as games_catalogue
from precise_dynamics.play.losses import Losses
from precise_dynamics.regularizers import to_regularizer
from precise_dynamics.regularizers.formula.parser import parse_formula
from precise_dynamics.tracing import constant
from proofs_check import Claim, Verdict
from proofs_check.forgetful.claims import (
    algebraic,
    copied_actions,
    hypotheses,
    theorems,
    tsallis,
)
from proofs_check.forgetful.claims.hypotheses import c2, delta
from proofs_check.forgetful.claims.slow_convergence import Cycle, constant_steps, varying_steps
from proofs_check.invariants.deduction import Deduction
from proofs_check.invariants.functions import LawInstance

pytestmark = pytest.mark.usefixtures("remembered_answers")

PROVED = Claim("other", "", Verdict.PROVED, "")
OPEN = replace(PROVED, verdict=Verdict.UNDECIDED)
CLAIMS = {
    "lemma-1": algebraic.lemma_1,
    "proposition-1": algebraic.proposition_1,
    "proposition-2": algebraic.proposition_2,
    "lemma-2": algebraic.lemma_2,
    "lemma-3": algebraic.lemma_3,
    "lemma-4": algebraic.lemma_4,
    "lemma-8": tsallis.lemma_8,
    "claim-2": lambda: theorems.claim_2(constant_steps()),
    "theorem-1": lambda: theorems.theorem_1(constant_steps()),
    "theorem-1-varying-steps": lambda: theorems.theorem_1_varying_steps(varying_steps()),
    "theorem-2": lambda: theorems.theorem_2(constant_steps(), PROVED),
    "theorem-3": lambda: copied_actions.theorem_3(PROVED),
    "corollary-1": lambda: theorems.corollary_1(constant_steps(), PROVED, PROVED),
}


def assert_broken(claim):
    """A time limit would show nothing: the solver must find a state that breaks the proof."""
    assert claim.verdict == "undecided"
    assert "does not follow" in claim.method


@pytest.mark.parametrize(
    ("name", "dropped"),
    [
        ("lemma-1", "F_η(E)·E + R"),
        ("proposition-1", "x ≠ F(E)"),
        ("proposition-1", "for all u, v"),
        ("proposition-2", "δ > 0"),
        ("lemma-2", "1/2 + ε"),
        ("lemma-3", "2·r((u + v)/2) <"),
        ("lemma-4", "R′(m)"),
        ("lemma-8", "β < 1"),
        ("lemma-8", "power(power("),
        ("claim-2", "c1·c1/(30·L)"),
        ("theorem-1", "1/2 + c2"),
        ("theorem-1", "η ≤ 1/(4·L)"),
        ("theorem-1-varying-steps", "δ < δ′"),
        ("theorem-2", "f(t) < c2"),
        ("theorem-3", "slope·w"),
        ("corollary-1", "scale > 0"),
    ],
)
def test_without_a_hypothesis(monkeypatch, name, dropped):
    begin, derive = Deduction.__init__, Deduction.derive

    def begin_without(self, given, *options):
        begin(self, [each for each in given if dropped not in repr(each)], *options)

    def derive_without(self, where, assumed, hints):
        kept = [h for h in hints if not isinstance(h, LawInstance) or h.law in self.laws]
        return derive(self, where, assumed, kept)

    monkeypatch.setattr(Deduction, "__init__", begin_without)
    monkeypatch.setattr(Deduction, "derive", derive_without)
    assert_broken(CLAIMS[name]())


def _wider_range(c1, delta_prime):
    return Fraction(1, 15), c1 / 6, c1**2 / 10, delta_prime


def _larger_first_limit(beta, c1, c3, L, power, stated=forgetfulness.tsallis_delta_limits):
    return stated(beta, c1, c3, L / 10, power)


@pytest.mark.parametrize(
    ("name", "formula", "changed"),
    [
        ("theorem-1", "delta_limits", _wider_range),
        ("theorem-1", "largest_step", lambda L: 1 / (2 * L)),
        ("theorem-1", "earliest_round", lambda c1, eta, L, delta: c1 / (eta * L * delta)),
        ("theorem-2", "earliest_round", lambda c1, eta, L, delta: c1 / (3 * eta * L)),
        ("proposition-2", "y_star", lambda delta: 1 / (2 + delta)),
        ("lemma-8", "tsallis_lipschitz", lambda beta: 1 / (20 * beta)),
        ("lemma-8", "tsallis_delta_limits", _larger_first_limit),
        ("lemma-8", "stated_c2", lambda F, B: F(-B) - Fraction(1, 2)),
    ],
)
def test_with_a_bolder_formula(monkeypatch, name, formula, changed):
    monkeypatch.setattr(forgetfulness, formula, changed)
    assert_broken(CLAIMS[name]())


def test_theorem_1_with_another_rule(monkeypatch):
    assert_broken(theorems.theorem_1(constant_steps(OGDA)))
    update = OFTRL.update
    monkeypatch.setattr(OFTRL, "update", lambda self, s, x, losses: update(self, s, x, -losses))
    assert_broken(CLAIMS["theorem-1"]())


def _negated_losses(patch):
    losses = Losses.__call__
    patch.setattr(Losses, "__call__", lambda *arguments: -losses(*arguments))


def _no_gap(patch):
    patch.setattr(Losses, "gap", lambda *_, **__: constant(0))


def _choose_with_the_wrong_sign(patch):
    pair = Euclidean._pair
    patch.setattr(Euclidean, "_pair", lambda self, score: pair(self, -score))


def _duplicate_wrongly_scaled(patch):
    patch.setattr(
        games_catalogue, "Scale", lambda *parts: Scale(*parts[:1], *(-p for p in parts[1:]))
    )


@pytest.mark.parametrize(
    ("plant", "name"),
    [
        (_negated_losses, "proposition-2"),
        (_negated_losses, "claim-2"),
        (_no_gap, "theorem-1-varying-steps"),
        (_choose_with_the_wrong_sign, "claim-2"),
        (_duplicate_wrongly_scaled, "theorem-3"),
    ],
)
def test_a_slip_in_the_simulator_leaves_a_claim_unproved(monkeypatch, plant, name):
    plant(monkeypatch)
    claim = CLAIMS[name]()
    assert (claim.verdict, "time limit" in claim.method) == ("undecided", False)


@pytest.mark.parametrize("rule", [partial(OOMD, "euclidean"), partial(OFTRL, "entropy")])
def test_varying_steps_with_another_rule(rule):
    assert_broken(theorems.theorem_1_varying_steps(varying_steps(rule)))


def test_a_larger_gap(monkeypatch):
    monkeypatch.setattr(Cycle, "conclusion", property(lambda self: [self.play.gap >= 2 * c2]))
    assert_broken(CLAIMS["theorem-1-varying-steps"]())


def test_stronger_lemmas():
    assert_broken(algebraic.lemma_2(gain="1.01"))
    assert_broken(algebraic.lemma_4(L="0.49"))


def test_theorem_3_with_another_alpha_or_unscaled_scores(monkeypatch):
    stated = hypotheses.stated_families()
    r, alpha = stated["tsallis"]
    with monkeypatch.context() as patch:
        patch.setattr(
            copied_actions, "stated_families", lambda: stated | {"tsallis": (r, alpha / 2)}
        )
        assert "not shown that α is right for tsallis" in CLAIMS["theorem-3"]().method
    monkeypatch.setattr(copied_actions, "block_weight", lambda F, first, second: F(first - second))
    assert_broken(CLAIMS["corollary-1"]())


@pytest.mark.parametrize("traced", [3, 4])
def test_theorem_3_with_more_traced_copies(traced):
    cycle, losses = constant_steps(), forgetfulness.a_delta_losses(delta)
    copies = copied_actions.Copies(cycle.play, losses, cycle.regularizer.F, traced)
    assert len(copies.large.x) == 2 * traced
    assert copies.prove().verdict == "proved"


@pytest.mark.parametrize(
    "changed", [lambda x, losses: losses / losses.sum(), lambda x, losses: losses * x]
)
def test_theorem_3_needs_a_rule_that_scores_each_action_alone(changed):
    class Mixing(OFTRL):
        def update(self, state, strategy, losses):
            return super().update(state, strategy, changed(strategy, losses))

    assert copied_actions.scores_alone(OFTRL("euclidean"), actions=200)
    assert not copied_actions.scores_alone(Mixing("euclidean"))


def test_a_claim_is_no_better_than_those_that_it_uses():
    cycle = constant_steps()
    assert theorems.theorem_2(cycle, OPEN).verdict == "undecided"
    assert theorems.corollary_1(cycle, PROVED, OPEN).verdict == "undecided"


def test_the_symbolic_regularizers_are_the_simulators():
    beta = sympy.Rational(2, 7)
    for name, (r, alpha) in hypotheses.stated_families().items():
        real = Tsallis(beta) if name == "tsallis" else to_regularizer(name)
        formula = parse_formula(real.formula)
        own = r.subs({hypotheses.BETA: beta, hypotheses.X: 3})
        assert sympy.simplify(own - formula.subs(*formula.free_symbols, 3)) == 0
        assert alpha.subs(hypotheses.BETA, beta) == real.alpha()
