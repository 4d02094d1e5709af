"""The dynamics as the papers state them, in plain mpmath. Nothing here comes from the product.

A learner is a generator: it yields a strategy and is sent the losses. Precision is the caller's.
"""

from fractions import Fraction
from functools import partial

from mpmath import mp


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


def plus(first, second):
    return [a + b for a, b in zip(first, second, strict=True)]


def positive(vector):
    return [max(entry, 0) for entry in vector]


def learner(algorithm, regularizer=None, eta=None):
    """Return a function from a start to a learner."""
    if regularizer is None:
        return partial(regret_matching, algorithm)
    return partial(regularized, algorithm, regularizer, eta)


def play(losses, row, steps, column=None, start_x=None, start_y=None, alternate=False, scale=1):
    """Return each round's x, y, gap, and measures over the rounds so far."""
    matrix = [[real(entry) * scale for entry in line] for line in losses]
    columns = list(zip(*matrix, strict=True))

    def to_x(y):
        return [mp.fdot(line, y) for line in matrix]

    def to_y(x):
        return [-mp.fdot(line, x) for line in columns]

    def gap(x, y):
        return -min(to_y(x)) - min(to_x(y))

    def opening(start, actions):
        return [real(p) for p in start or [Fraction(1, actions)] * actions]

    first = row(opening(start_x, len(matrix)))
    second = (column or row)(opening(start_y, len(columns)))
    x, y, rounds, gaps = next(first), next(second), [], []
    sum_x, sum_y, regret_x, regret_y = [0] * len(x), [0] * len(y), [0] * len(x), [0] * len(y)
    for t in range(1, steps + 1):
        next_x = first.send(losses_x := to_x(y))
        next_y = second.send(losses_y := to_y(next_x if alternate else x))
        sum_x, sum_y = plus(sum_x, x), plus(sum_y, y)
        regret_x = plus(regret_x, [mp.fdot(x, losses_x) - loss for loss in losses_x])
        regret_y = plus(regret_y, [mp.fdot(y, losses_y) - loss for loss in losses_y])
        gaps.append(gap(x, y))
        measures = {"best": min(gaps), "random": mp.fsum(gaps) / t}
        measures |= {"average": gap([p / t for p in sum_x], [p / t for p in sum_y])}
        measures |= {"regret_x": max(regret_x), "regret_y": max(regret_y)}
        rounds.append({"x": x, "y": y, "gap": gaps[-1], **measures})
        x, y = next_x, next_y
    return rounds
