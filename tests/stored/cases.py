"""What the stored files hold. A release wrote each folder: never write its files again."""

from precise_dynamics import (
    OFTRL,
    OGDA,
    OMWU,
    OOMD,
    Entropy,
    Extragradient,
    MatrixGame,
    RegretMatchingPlus,
    a_delta,
    jordan_game,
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

PRODUCT = {"product": "x1*y1", "loss": lambda r: r.x @ r.losses[0]}
TIES = MatrixGame.from_payoffs([[1, -1, 0], [-1, 1, 0], [0, 0, 0]])
THREE_STARTS = [["3/5", "2/5"], ["1/2", "1/2"], ["1/3", "2/3"]]

RUNS_OF_VERSION_2 = RUNS | {
    "own_measures": (GAME, OMWU(), 99, {"digits": 30, "measures": [PRODUCT], "until": "x1 > 0.6"}),
    "three_players": (jordan_game(), Extragradient(), 40, {"digits": 30, "starts": THREE_STARTS}),
}
CERTIFIED_RUNS = {
    **{name: case for name, case in RUNS_OF_VERSION_2.items() if "arithmetic" not in case[3]},
    "ties": (TIES, OGDA(), 3000, {"digits": 20, "start_x": ["1/2", "1/4", "1/4"]}),
    "cycles": (a_delta("1e-6"), OMWU(), 4 * 10**8, {"digits": 10}),
}
