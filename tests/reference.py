"""The dynamics as the papers state them, in plain mpmath. Nothing here comes from the product.

A learner is a generator: it yields a strategy and is sent the losses. One that looks ahead does so
twice a round. Precision is the caller's.
"""

from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
from mpmath import mp

NAMES = ("x", "y", "z", "p4", "p5")


def real(number):
    exact = Fraction(number)
    return mp.mpf(exact.numerator) / exact.denominator


def slope_and_inverse(regularizer):
    """Return r′, and its inverse clipped at x = 0."""
    if regularizer.startswith("tsallis:"):
        b = real(regularizer[8:])
        return lambda x: b / (b - 1) * x ** (b - 1), lambda s: (s * (b - 1) / b) ** (1 / (b - 1))
    return {
        "entropy": (mp.log, mp.exp),
        "euclidean": (lambda x: x, lambda s: max(s, 0)),
        "log": (lambda x: -1 / x, lambda s: -1 / s),
        "x*log(x) + x**2": (lambda x: mp.log(x) + 2 * x, lambda s: mp.lambertw(2 * mp.exp(s)) / 2),
        "x**4": (lambda x: 4 * x**3, lambda s: mp.cbrt(max(s, 0) / 4)),
        "x**(3/2)": (lambda x: 1.5 * mp.sqrt(x), lambda s: (max(s, 0) / 1.5) ** 2),
        "cosh(x)": (mp.sinh, lambda s: mp.asinh(max(s, 0))),
    }[regularizer]


def root(f, low, high):
    """The Illinois method, for an increasing f."""
    (a, fa), (b, fb) = (low, f(low)), (high, f(high))
    if fa >= 0 or fb <= 0:
        return a if fa >= 0 else b
    while fb and abs(b - a) > 16 * mp.eps * (1 + abs(b)):
        c = b - fb * (b - a) / (fb - fa)
        fc = f(c)
        a, fa = (b, fb) if fc * fb < 0 else (a, fa / 2)
        b, fb = c, fc
    return b


def argmin(regularizer, costs):
    """Minimise ⟨x, costs⟩ + Σ r(xᵢ) on the simplex: r′(xᵢ) = λ − costᵢ wherever xᵢ > 0."""
    slope, inverse = slope_and_inverse(regularizer)
    costs = [cost - min(costs) for cost in costs]
    if regularizer == "entropy":
        return normalised([mp.exp(-cost) for cost in costs])
    bracket = slope(mp.one / len(costs)), slope(mp.one)
    multiplier = root(lambda m: sum(inverse(m - cost) for cost in costs) - 1, *bracket)
    return [mp.mpf(inverse(multiplier - cost)) for cost in costs]


def normalised(weights):
    return [weight / sum(weights) for weight in weights]


def constant(eta):
    return lambda seen: real(eta)


def decaying(eta, power):
    return lambda seen: real(eta) / mp.mpf(len(seen) + 1) ** real(power)


def adaptive(epsilon):
    return lambda seen: 1 / mp.sqrt(real(epsilon) + sum(mp.fdot(loss, loss) for loss in seen))


def regularized(algorithm, regularizer, eta, x):
    slope = slope_and_inverse(regularizer)[0]

    def proximal(point, losses):
        pairs = zip(point, losses, strict=True)
        return argmin(regularizer, [eta(seen) * loss - slope(p) for p, loss in pairs])

    seen, total, anchor = [], [0] * len(x), x
    while True:
        seen.append((yield x))
        total = plus(total, seen[-1])
        if algorithm in ("ftrl", "oftrl"):
            x = proximal(anchor, plus(total, seen[-1]) if algorithm == "oftrl" else total)
        else:
            anchor = proximal(anchor, seen[-1])
            x = proximal(anchor, seen[-1]) if algorithm == "oomd" else anchor


def regret_matching(algorithm, start):
    x, total = start, [0] * len(start)
    while True:
        losses = yield x
        regrets = [sum(p * (other - loss) for p, other in zip(x, losses)) for loss in losses]  # noqa: B905
        total = plus(total, regrets) if algorithm == "rm" else positive(plus(total, regrets))
        weights = positive(plus(total, regrets) if algorithm == "prm+" else total)
        x = normalised(weights) if any(weights) else start


def mirror_prox(regularizer, eta, x):
    slope, seen = slope_and_inverse(regularizer)[0], []

    def step(losses):
        pairs = zip(x, losses, strict=True)
        return argmin(regularizer, [eta(seen) * loss - slope(p) for p, loss in pairs])

    while True:
        later = yield step((yield x))
        x = step(later)
        seen.append(later)


def clipped_step(w, size, x, losses):
    """Project w − size·f on {w ≥ 0, Σw ≥ 1}, where f = ℓ − ⟨x, ℓ⟩."""
    moved = [v - size * (loss - mp.fdot(x, losses)) for v, loss in zip(w, losses, strict=True)]
    is_inside = sum(positive(moved)) >= 1
    return positive(moved) if is_inside else argmin("euclidean", [-v for v in moved])


def extragradient_rm(eta, w):
    seen = []
    while True:
        losses = yield (x := normalised(w))
        half = normalised(clipped_step(w, eta(seen), x, losses))
        later = yield half
        w = clipped_step(w, eta(seen), half, later)
        seen.append(later)


def smooth_predictive_rm(eta, w):
    x, seen = w, []
    while True:
        losses = yield x
        w = clipped_step(w, eta(seen), x, losses)
        seen.append(losses)
        x = normalised(clipped_step(w, eta(seen), x, losses))


def fictitious_play(x):
    """Totals that agree to all but the last few digits count as a tie."""
    total = [0] * len(x)
    while True:
        total = plus(total, (yield x))
        best = [entry - min(total) < 10**6 * mp.eps for entry in total].index(True)
        x = [mp.mpf(action == best) for action in range(len(x))]


def plus(first, second):
    return [a + b for a, b in zip(first, second, strict=True)]


def positive(vector):
    return [max(entry, 0) for entry in vector]


def learner(algorithm, regularizer=None, eta=None):
    """Return a function from a start to a learner."""
    if algorithm == "mirror-prox":
        return partial(mirror_prox, regularizer, eta)
    if algorithm in ("exrm+", "sprm+"):
        return partial(extragradient_rm if algorithm == "exrm+" else smooth_predictive_rm, eta)
    if regularizer is None:
        return fictitious_play if algorithm == "fp" else partial(regret_matching, algorithm)
    return partial(regularized, algorithm, regularizer, eta)


def play(losses, row, steps, column=None, start_x=None, start_y=None, alternate=False, scale=1):
    """Play the zero-sum game with this matrix of losses, as `play_general` does."""
    matrix = np.array([[real(entry) * scale for entry in line] for line in losses])
    return play_general(
        [matrix, -matrix], [row, column or row], steps, [start_x, start_y], alternate
    )


def play_general(arrays, learners, steps, starts=None, alternate=False):
    """Return each round's strategies, gap, and measures over the rounds so far.

    `arrays` has each player's losses, in NumPy arrays of mpmath numbers with an axis a player.
    """
    shape, players = arrays[0].shape, range(len(arrays))

    def losses_of(i, profile):
        terms = [[] for _ in range(shape[i])]
        for actions in product(*map(range, shape)):
            chance = mp.fprod(profile[j][actions[j]] for j in players if j != i)
            terms[actions[i]].append((chance, arrays[i][actions]))
        return list(map(mp.fdot, terms))

    def gains(strategy, losses):
        return [mp.fdot(strategy, losses) - loss for loss in losses]

    def gap(profile):
        return mp.fsum(max(gains(profile[i], losses_of(i, profile))) for i in players)

    def opening(i):
        return [real(p) for p in (starts and starts[i]) or [Fraction(1, shape[i])] * shape[i]]

    minds = [learners[i](opening(i)) for i in players]
    looks_ahead = [mind.__name__ in ("mirror_prox", "extragradient_rm") for mind in minds]
    profile, rounds, gaps = list(map(next, minds)), [], []
    sums, regrets = [[0] * n for n in shape], [[0] * n for n in shape]
    for t in range(1, steps + 1):
        probes = [
            minds[i].send(losses_of(i, profile)) if looks_ahead[i] else profile[i] for i in players
        ]
        following = []
        for i in players:
            losses = losses_of(i, following + probes[i:] if alternate else probes)
            following.append(minds[i].send(losses))
            sums[i], regrets[i] = (
                plus(sums[i], probes[i]),
                plus(regrets[i], gains(probes[i], losses)),
            )
        gaps.append(gap(profile))
        measures = {"best": min(gaps), "random": mp.fsum(gaps) / t}
        measures["average"] = gap([[p / t for p in total] for total in sums])
        measures |= {f"regret_{NAMES[i]}": max(regrets[i]) for i in players}
        named = dict(zip("xy", profile, strict=False))
        rounds.append({"strategies": profile, **named, "gap": gaps[-1], **measures})
        profile = following
    return rounds
