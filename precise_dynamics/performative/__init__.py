"""Decision-dependent games, and online performative gradient descent (OPGD) to solve them.

The methods are stochastic. They run in float64, and their results carry standard errors.
"""

from precise_dynamics.performative.draws import Draws
from precise_dynamics.performative.estimators import Affine, Expansion, Fourier, Linear, Nystrom
from precise_dynamics.performative.examples import Example, example
from precise_dynamics.performative.game import Game
from precise_dynamics.performative.kernels import Gaussian, Matern, Periodic
from precise_dynamics.performative.methods import OPGD, Adaptive, DerivativeFree, Oracle, Repeated
from precise_dynamics.performative.players import Loss, Normal, Player, Simulator
from precise_dynamics.performative.result import Result
from precise_dynamics.performative.schedules import Decay, Schedule
from precise_dynamics.performative.session import Request, Session
from precise_dynamics.performative.sets import Ball, Box, Simplex
from precise_dynamics.performative.simulation import simulate

__all__ = [
    "OPGD",
    "Adaptive",
    "Affine",
    "Ball",
    "Box",
    "Decay",
    "DerivativeFree",
    "Draws",
    "Example",
    "Expansion",
    "Fourier",
    "Game",
    "Gaussian",
    "Linear",
    "Loss",
    "Matern",
    "Normal",
    "Nystrom",
    "Oracle",
    "Periodic",
    "Player",
    "Repeated",
    "Request",
    "Result",
    "Schedule",
    "Session",
    "Simplex",
    "Simulator",
    "example",
    "simulate",
]
