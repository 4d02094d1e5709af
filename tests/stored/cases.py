"""What the stored files hold. Commit 2276766 wrote those in version1/: never write them again."""

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    OOMD,
    Entropy,
    MatrixGame,
    RegretMatchingPlus,
    a_delta,
)
from precise_dynamics.tracing import constant, differences, log


class Forgetful:
    def __init__(self, eta, memory):
        self.eta, self.memory = constant(eta), constant(memory)

    def start(self, strategy):
        return (Entropy().scores_of(strategy),)

    def play(self, state):
        return Entropy().choose(state[0])

    def update(self, state, strategy, losses):
        return (self.memory * state[0] + self.eta * differences(losses),)


GAME = MatrixGame.from_payoffs([[3, -1, 0], [-2, 4, 1]], row_labels=["up", "down"])
MEASURES = ["best", "random", "average", "regret", "distance"]
OWN = Forgetful("1/2", "99/100")

RUNS = {
    "own_rule": (GAME, OWN, 40, {"digits": 30}),
    "own_rule_in_float64": (GAME, OWN, 40, {"arithmetic": "float64"}),
    "own_schedule": (GAME, OMWU(lambda t: 1 / log(t + 9)), 40, {"digits": 30, "rule_y": OGDA()}),
    "formula": (GAME, OOMD("x*log(x) + x^2"), 40, {"digits": 30}),
    "measures": (GAME, OGDA(), 40, {"digits": 30, "measures": MEASURES, "alternate": True}),
    "regret_matching": (GAME, RegretMatchingPlus(), 40, {"digits": 30}),
    "leap": (a_delta("1e-6"), OFTRL("euclidean"), 10**6, {"digits": 20}),
    "mpmath": (GAME, OFTRL("tsallis:1/3"), 40, {"digits": 30, "arithmetic": "mpmath"}),
    "float64": (GAME, OMWU(), 40, {"arithmetic": "float64", "measures": ["best"]}),
}
CHECKPOINTS = {
    "measures": (GAME, OMWU(), 300, {"digits": 30, "measures": MEASURES}),
    "own_rule": (GAME, OWN, 300, {"digits": 30}),
}
