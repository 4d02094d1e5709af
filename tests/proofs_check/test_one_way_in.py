"""`simulate`, `play`, `prove_lemma` and `Play` describe a run in one way, and so agree on it."""

import itertools
import random
from collections import namedtuple
from fractions import Fraction as Q

import pytest

import precise_dynamics as pd
from precise_dynamics import Euclidean, InputError, MatrixGame, NormalFormGame, simulate
from precise_dynamics.base.numbers.exact import to_fraction
from precise_dynamics.tracing import constant, maximum, minimum
from proofs_check import check_lemma, play, prove_lemma
from proofs_check.invariants import (
    AnyChoiceMap,
    Play,
    Stage,
    induction,
    least,
    on_entry,
    parameters,
    prove_by_invariants,
    real_runs,
    translation,
    varying_step,
)
from proofs_check.strategies import rationals

DOMINATED = MatrixGame.from_losses([[0, 0], [1, 1]])
(ETA,) = parameters("eta")


class Descent:
    def __init__(self, eta, regularizer=None):
        self.eta, self.R = eta, regularizer or Euclidean()

    def start(self, x):
        return (self.R.scores_of(x),)

    def play(self, state):
        return self.R.choose(state[0])

    def update(self, state, x, losses):
        return (state[0] + losses * self.eta,)


class Capped(Descent):
    """It depends on the scores themselves, and not only on their differences."""

    def update(self, state, x, losses):
        return (minimum(state[0] + losses * self.eta, Q(1, 10)),)


class Unclipped(Descent):
    def start(self, x):
        return (x,)

    def play(self, state):
        return state[0]

    def update(self, state, x, losses):
        return (x - (losses - losses.sum() / len(x)) * self.eta,)


class Replicator(Unclipped):
    def update(self, state, x, losses):
        weights = x * maximum(1 - losses * self.eta, Q(1, 10))
        return (weights / weights.sum(),)


class Halving(Descent):
    def __init__(self, eta):
        super().__init__(eta)
        self.rounds = itertools.count(1)

    def update(self, state, x, losses):
        return (state[0] + losses / 2 ** next(self.rounds),)


Pair = namedtuple("Pair", "quick slow")


class Mixture:
    def __init__(self, eta):
        self.rules = pd.OGDA(eta), pd.GDA("1/8")

    def start(self, x):
        return Pair(*(rule.start(x) for rule in self.rules))

    def play(self, state):
        return (self.rules[0].play(state.quick) + self.rules[1].play(state.slow)) / 2

    def update(self, state, x, losses):
        return Pair(*(rule.update(own, x, losses) for rule, own in zip(self.rules, state)))  # noqa: B905


def ways_in(game, rule_of, **options):
    def lemma(eta):
        return play(game, rule_of(eta), 30, **options).last.gap < 9

    yield lambda: simulate(game, rule_of(Q(1, 10)), 30, digits=5, **options)
    yield lambda: check_lemma(lemma, eta=rationals("0.1", "0.2"))
    yield lambda: prove_lemma(lemma, eta=("0.1", "0.2"))
    yield lambda: Play(game, rule_of(ETA.traced), **options)


@pytest.mark.parametrize(
    ("rule_of", "options", "message"),
    [
        (Halving, {}, "changes self.rounds"),
        (pd.GDA, {"start_x": {0: "3/4", 1: "1/4"}}, "must be a list"),
        (pd.GDA, {"start_x": ["1/3", "1/3"]}, "add up to exactly 1"),
        (pd.OMWU, {"start_y": [0, 1]}, "no zero in it"),
        (pd.Extragradient, {"alternate": True}, "cannot alternate"),
        (pd.GDA, {"starts": [None]}, "one start for each"),
    ],
)
def test_all_refuse_the_same(rule_of, options, message):
    for way in ways_in(DOMINATED, rule_of, **options):
        with pytest.raises(InputError, match=message):
            way()


def test_weights_that_are_no_probabilities_are_refused():
    for way in list(ways_in(DOMINATED, Unclipped))[:3]:
        with pytest.raises(InputError, match="not probabilities"):
            way()


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath", "float64"])
def test_so_are_those_of_a_round_that_is_not_shown(arithmetic):
    class Straying(Unclipped):
        def start(self, x):
            return x, 1

        def play(self, state):
            return state[0] * (1 + maximum(1 - abs(state[1] - 5), 0))

        def update(self, state, x, losses):
            return state[0], state[1] + 1

    with pytest.raises(InputError, match="in round 5 the rule plays"):
        simulate(DOMINATED, Straying(1), 30, digits=5, arithmetic=arithmetic)


def test_a_range_is_not_proved_where_only_its_inside_plays_no_probabilities():
    class Bulging(Unclipped):
        def update(self, state, x, losses):
            return (x * (1 + maximum(Q(1, 100) - abs(constant(self.eta) - Q(3, 10)), 0)),)

    with pytest.raises(InputError, match="not probabilities"):
        prove_lemma(lambda eta: play(DOMINATED, Bulging(eta), 2).last.gap < 9, eta=(0, 1))


@pytest.mark.parametrize("option", ["until", "digits", "limits", "alternating"])
def test_an_option_is_honoured_or_refused(option):
    with pytest.raises(InputError, match=f"play takes no {option}"):
        prove_lemma(
            lambda d: play(pd.a_delta(d), pd.OGDA(), 9, **{option: 1}).steps > 0, d=(0.1, 0.2)
        )


def test_a_state_may_hold_other_rules_states():
    mixed = simulate(DOMINATED, Mixture("1/4"), 3, digits=20).last.x[0]
    parts = (simulate(DOMINATED, r, 3, digits=20).last.x[0] for r in Mixture("1/4").rules)
    assert abs(2 * to_fraction(mixed) - sum(map(to_fraction, parts))) < 1e-19


def test_a_range_of_starts_that_holds_the_uniform_one():
    """From there the rule ends at x₁ = 0.4, and from the others above 0.6."""
    (q,) = parameters("q")
    p = Play([[0], [1], [1]], Capped("1/10"), rule_y=pd.GDA(), start_x=[1 - 2 * q, q, q])
    a, b, c = p.state_x[0]
    rising = [a == 2 * q - 1, b == c, b <= Q(1, 10), b >= least(Q(1, 10), (p.t - 1) / 10 - q)]
    route = [
        Stage("rising", rising, until=p.t >= 6, falls=6 - p.t, by=1),
        Stage("capped", [a == 2 * q - 1, b == Q(1, 10), c == b]),
    ]
    for upper, verdict in ((q <= Q(1, 3), "undecided"), (q < Q(1, 3), "proved")):
        given = [q >= Q(1, 4), upper]
        proof = prove_by_invariants(p, route, given=given, conclusion=p.x[0] >= Q(6, 10))
        assert proof.verdict == verdict


def test_an_own_rule_keeps_real_regularizers_apart_from_the_unknown_one():
    F = AnyChoiceMap(*parameters("L"))
    for other, verdict in ((F.regularizer, "proved"), (Euclidean(), "undecided")):
        p = Play([[0, -1], [1, 0]], Descent("1/10", F.regularizer), rule_y=Descent("1/10", other))
        (u, v), (w, z) = p.state_x[0], p.state_y[0]
        proof = prove_by_invariants(p, [Stage("s", [u - v == w - z])], conclusion=p.x[0] == p.y[0])
        assert proof.verdict == verdict


def test_a_step_size_belongs_to_a_round():
    step = varying_step()
    with pytest.raises(InputError, match="cannot serve both"):
        Play(DOMINATED, pd.GDA(step.traced), rule_y=pd.Extragradient(step.traced))
    with pytest.raises(InputError, match="cannot serve both"):
        Play(DOMINATED, pd.GDA(step.traced)).beside(Play(DOMINATED, pd.MWU(step.traced)))


@pytest.mark.parametrize("name", ["gda", "ogda", "eg", "mwu", "omwu", "exrm+", "sprm+"])
def test_each_rule_takes_the_step_of_the_round_that_the_solver_is_told(name):
    p = Play([[1, 0], [0, 2]], pd.learners.ALGORITHMS[name](varying_step().traced))
    (example,) = real_runs.cases_at(p, {p.step_leads[0][0]: Q(1, 3)})
    assert real_runs.real_rounds(p, example)
    p.step_leads = [(step, 1 - lead) for step, lead in p.step_leads]
    with pytest.raises(real_runs.Mismatch):
        real_runs.real_rounds(p, example)


def test_a_general_sum_game_has_its_own_gap():
    p = Play(pd.shapley_game(), pd.GDA(ETA))
    at_rest = [x[0] == x[i] for x in (p.state_x[0], p.state_y[0]) for i in (1, 2)]
    assert prove_by_invariants(p, [Stage("s", at_rest)], conclusion=p.gap == 0).verdict == "proved"


def test_a_slip_in_the_translation_is_met_by_a_real_run(monkeypatch):
    monkeypatch.setitem(translation._ENTRYWISE, "clip", lambda value: 0 * value)
    p = Play(DOMINATED, pd.GDA(ETA))
    proof = prove_by_invariants(p, [Stage("s", [])], conclusion=p.x[0] == 0)
    assert (proof.verdict, "in a real run" in proof.reason) == ("undecided", True)


@pytest.mark.parametrize("is_last", [True, False])
def test_a_slip_in_the_induction_is_met_by_a_real_run(monkeypatch, is_last):
    monkeypatch.setattr(induction, "_check_step", lambda *_: None)
    p = Play(DOMINATED, pd.GDA(ETA))
    ending = () if is_last else (p.t >= 3, 3 - p.t, 1)
    still = p.x[0] == on_entry("s", p.x[0])
    given = [ETA > 1, ETA < 2]
    proof = prove_by_invariants(p, [Stage("s", [still], *ending)], given=given, conclusion=still)
    assert (proof.verdict, "fails in round 2" in proof.reason) == ("undecided", True)


# Rules whose rounds are exact for the solver, and then others.
PIECEWISE_LINEAR = [pd.GDA, pd.OGDA, pd.Extragradient, Descent, Capped]
RULES = [
    *PIECEWISE_LINEAR,
    pd.OMWU,
    pd.MWU,
    Replicator,
    Mixture,
    pd.SmoothPredictiveRegretMatchingPlus,
]
RULES += [
    lambda eta: pd.OFTRL("log", pd.Decaying(eta)),
    lambda eta: pd.OOMD("entropy", pd.Adaptive(eta)),
]


def random_case(seed, rules):
    draw = random.Random(seed)
    shape = draw.choice([(2, 2), (2, 2), (2, 3), (3, 2)])

    def matrix():
        return [[draw.randint(-2, 2) for _ in range(shape[1])] for _ in range(shape[0])]

    def start(actions):
        weights = [draw.randint(1, 3) for _ in range(actions)]
        return draw.choice([None, [Q(weight, sum(weights)) for weight in weights]])

    is_general = draw.random() < 0.3
    game = (
        NormalFormGame.from_losses([matrix(), matrix()])
        if is_general
        else MatrixGame.from_losses(matrix())
    )
    kinds = [rules[seed % len(rules)], draw.choice(rules)]
    options = {"starts": list(map(start, shape))}
    options["alternate"] = draw.random() < 0.4 and pd.Extragradient not in kinds
    return game, kinds, options, Q(draw.randint(1, 6), 12), draw


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.usefixtures("without_shrinking")
def test_lemmas_never_contradict_a_concrete_run(seed):
    game, kinds, options, eta, draw = random_case(seed, RULES)
    steps, name = draw.randint(1, 8), draw.choice(["gap", "best", "average"])
    options["measures"] = [name] * (name != "gap")

    def measured(run_of, eta, **more):
        last = run_of(game, [kind(eta) for kind in kinds], steps, **options, **more).last
        return last.measures.get(name, last.gap)

    truth, reach = to_fraction(measured(simulate, eta, digits=30)), Q(1, 10**5)
    # The true claim holds near this η too, and the false one fails at it, if only just.
    for bound, right in ((truth + Q(1, 100), "true"), (truth - Q(1, 10**20), "false")):

        def lemma(eta, bound=bound):
            return measured(play, eta) <= bound

        verdicts = (
            check_lemma(lemma, eta=rationals(eta, eta + reach), examples=2).verdict,
            prove_lemma(lemma, eta=(eta - reach, eta + 2 * reach), time_limit=3).verdict,
        )
        assert verdicts == {"true": ("tested", "proved"), "false": ("refuted", "refuted")}[right]


@pytest.mark.parametrize("seed", range(10))
def test_invariants_never_contradict_a_concrete_run(seed):
    """The invariant pins the state in round 1, and the claims are about the gap in round 2."""
    game, kinds, options, eta, _ = random_case(seed, PIECEWISE_LINEAR)
    truth = to_fraction(
        simulate(game, [kind(eta) for kind in kinds], 2, digits=30, **options).last.gap
    )
    p = Play(game, [kind(ETA.traced) for kind in kinds], **options)
    first = Stage("first", [part == value for part, value in p.first.items()], p.t == 1, 0, 1)
    for error, verdict in ((0, "proved"), (Q(1, 10**9), "undecided")):
        claim = abs(p.next(p.gap) - truth - error) < Q(1, 10**20)
        proof = prove_by_invariants(p, [first], given=[eta == ETA], conclusion=claim)
        assert proof.verdict == verdict
