"""Users' own rules, in a module so that they pickle."""

from precise_dynamics.tracing import exp


class Hedge:
    def __init__(self, eta="1/10"):
        self.eta = eta

    def start(self, strategy):
        return (0 * strategy,)

    def play(self, state):
        weights = exp(-state[0] * self.eta)
        return weights / weights.sum()

    def update(self, state, strategy, losses):
        return (state[0] + losses,)


class Broken(Hedge):
    def update(self, state, strategy, losses):
        return (state[0] + losses,) * 2
