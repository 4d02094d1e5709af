"""The loops that a researcher would write, which the speed targets are ratios to."""

import time

import gmpy2
import mpmath
import numpy as np


def cpu_seconds(function, repeats=3):
    """Return the least CPU time of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def textbook_mpmath(steps, digits=1000):
    """OMWU on A_0.01 with mpmath's matrices."""
    with mpmath.workdps(digits):
        eta = mpmath.mpf("0.1")
        game = mpmath.matrix([["0.51", "0.5"], [0, 1]])
        sum_x, sum_y, loss_x, loss_y = (mpmath.zeros(2, 1) for _ in range(4))
        for _ in range(steps):
            weights_x = (sum_x + loss_x).apply(lambda loss: mpmath.exp(-eta * loss))
            weights_y = (sum_y + loss_y).apply(lambda loss: mpmath.exp(-eta * loss))
            loss_x = game * (weights_y / sum(weights_y))
            loss_y = -game.T * (weights_x / sum(weights_x))
            sum_x, sum_y = sum_x + loss_x, sum_y + loss_y
            gap = max(-loss_y) - min(loss_x)
        return gap


def tuned_mpfr(steps, digits=1000):
    """The same run in MPFR, on loss differences: two exponentials a round."""
    with _mpfr_digits(digits):
        eta = 1 / gmpy2.mpfr(10)
        slope, offset = eta * 101 / 100, eta / 2
        sum_x = sum_y = lead_x = lead_y = gmpy2.mpfr(0)
        for _ in range(steps):
            x = 1 / (1 + gmpy2.exp(sum_x + lead_x))
            y = 1 / (1 + gmpy2.exp(sum_y + lead_y))
            lead_x, lead_y = slope * y - offset, eta - slope * x
            sum_x, sum_y = sum_x + lead_x, sum_y + lead_y
        return y


def matrix_mpfr(losses, steps, digits=1000):
    """OMWU with η = 1/10 on any game of Fractions, in NumPy arrays of MPFR numbers."""
    exp = np.frompyfunc(gmpy2.exp, 1, 1)

    def softmin(scores):
        weights = exp(scores.min() - scores)
        return weights / weights.sum()

    with _mpfr_digits(digits):
        game = np.array([[gmpy2.mpfr(entry) for entry in row] for row in losses]) / 10
        sum_x = loss_x = 0 * game[:, 0]
        sum_y = loss_y = 0 * game[0]
        for _ in range(steps):
            x, y = softmin(sum_x + loss_x), softmin(sum_y + loss_y)
            loss_x, loss_y = game @ y, -(x @ game)
            sum_x, sum_y = sum_x + loss_x, sum_y + loss_y
        return y[0]


def _mpfr_digits(digits):
    return gmpy2.context(precision=int(digits * 3.33) + 10)
