"""Functions that multiply by 0 what may be undefined. Release 0.2.0 wrote their files."""

from precise_dynamics import OMWU, Entropy, MatrixGame
from precise_dynamics.tracing import log, sqrt


class Momentum:
    def __init__(self, momentum, eta="1/2"):
        self.momentum, self.eta = momentum, eta

    def start(self, strategy):
        return 0 * strategy, 0 * strategy

    def play(self, state):
        return Entropy().choose(state[0] + state[1])

    def update(self, state, strategy, losses):
        total, push = state
        return total + losses * self.eta, push + self.momentum * (losses / sqrt(strategy))


GAME = MatrixGame.from_payoffs([[3, -1, 0], [-2, 4, 1]])
# `profiles` has since become an option, which must not take the name from a stored measure.
MEASURES = {"profiles": lambda r: r.gap + 0 * log(r.x[0])}
RUNS = {
    "rule": (Momentum(0), {}),
    "step_size": (OMWU(lambda t: log(t + 1) ** 0 / 10), {}),
    "measure": (OMWU(), {"measures": [MEASURES], "until": lambda r: r.gap + 0 / r.t > 9}),
}
