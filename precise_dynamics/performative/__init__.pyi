# ruff: noqa: I001  Each `as` marks a name as public, and sorting would give it a statement.

from .draws import Draws as Draws
from .estimators import (
    Affine as Affine,
    Expansion as Expansion,
    Fourier as Fourier,
    Linear as Linear,
    Nystrom as Nystrom,
)
from .examples import Example as Example, example as example
from .game import Game as Game
from .kernels import Gaussian as Gaussian, Matern as Matern, Periodic as Periodic
from .methods import (
    OPGD as OPGD,
    Adaptive as Adaptive,
    DerivativeFree as DerivativeFree,
    Oracle as Oracle,
    Repeated as Repeated,
)
from .players import Loss as Loss, Normal as Normal, Player as Player, Simulator as Simulator
from .result import Result as Result
from .schedules import Decay as Decay, Schedule as Schedule
from .session import Request as Request, Session as Session
from .sets import Ball as Ball, Box as Box, Simplex as Simplex
from .simulation import simulate as simulate
