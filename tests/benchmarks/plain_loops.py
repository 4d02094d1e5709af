"""The loop that a capable user would write for each rule, in mpmath or in NumPy."""

import mpmath
import numpy as np


def plain_loop(losses, algorithm, regularizer, steps, digits):
    """Play with η = 1/10 and return every round's gap. `digits=None` means float64."""
    if digits is None:
        return _play(np.array(losses, dtype=float), algorithm, regularizer, steps, _Floats)
    with mpmath.workdps(digits):
        rows = [[mpmath.mpf(v.numerator) / v.denominator for v in row] for row in losses]
        return _play(np.array(rows), algorithm, regularizer, steps, _Mpmath)


class _Floats:
    number, exp, sqrt = float, np.exp, np.sqrt

    @staticmethod
    def epsilon():
        return 1e-15


class _Mpmath:
    number = mpmath.mpf
    exp, sqrt = np.frompyfunc(mpmath.exp, 1, 1), np.frompyfunc(mpmath.sqrt, 1, 1)

    @staticmethod
    def epsilon():
        return mpmath.mp.eps * 16


def _play(game, algorithm, regularizer, steps, kind):
    eta, choose = kind.number(1) / 10, _chooser(regularizer, kind)
    is_optimistic = algorithm in ("oftrl", "oomd", "prm+")
    totals = [0 * game[:, 0], 0 * game[0]]
    latest, gaps = list(totals), []
    for _ in range(steps):
        ahead = (
            [t + last for t, last in zip(totals, latest, strict=True)] if is_optimistic else totals
        )
        x, y = map(choose, ahead)
        losses = [game @ y, -(x @ game)]
        gaps.append(-losses[1].min() - losses[0].min())
        for player, (strategy, loss) in enumerate(zip((x, y), losses, strict=True)):
            latest[player] = loss * eta if regularizer else -loss + strategy @ loss
            total = totals[player] + latest[player]
            if algorithm in ("rm+", "prm+"):
                total = np.maximum(total, 0)
            elif algorithm in ("omd", "oomd") and regularizer == "euclidean":
                total = -choose(total)
            totals[player] = total
    return gaps


def _chooser(regularizer, kind):
    def matching(regrets):
        weights = np.maximum(regrets, 0)
        return (
            weights / weights.sum() if weights.any() else (weights + kind.number(1)) / len(weights)
        )

    def softmin(scores):
        weights = kind.exp(-scores + scores.min())
        return weights / weights.sum()

    def project(scores):
        levels = (np.cumsum(-np.sort(scores)) - 1) / np.arange(1, len(scores) + 1).astype(
            scores.dtype
        )
        return np.maximum(-scores - levels.max(), 0)

    def power_law(scores):
        offsets, level = (scores - scores.min()) / weight, kind.number(1)
        while True:
            shares = (offsets + level) ** -power
            step = (shares.sum() - 1) / (power * (shares / (offsets + level)).sum())
            level += step
            if abs(step) < level * kind.epsilon():
                return shares

    named = {None: matching, "entropy": softmin, "euclidean": project}
    if regularizer in named:
        return named[regularizer]
    weight, power = {"log": (1, 1), "tsallis:1/2": (1, 2), "tsallis:1/3": (0.5, 1.5)}[regularizer]
    return power_law
