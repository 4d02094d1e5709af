"""A game with unequal dimensions and all three kinds of set, written in each of three styles."""

import numpy as np
import sympy

from precise_dynamics.performative import (
    Ball,
    Box,
    Decay,
    Game,
    Loss,
    Normal,
    Player,
    Schedule,
    Simplex,
    Simulator,
)

SETS = [Box(-1, 2), Ball([0, 1], 2), Simplex(3)]
BLOCKS = [slice(0, 1), slice(1, 3), slice(3, 6)]
SLOPES = [
    np.array([[1, 2, 0, 1, 0, 0], [-2, 0, 1, 0, 0, 1]]) / 4,
    np.array([[1, 2, -1, 0, 1, 0]]) / 4,
    np.array([[0, 1, 0, 2, 0, -1], [1, 0, 0, 0, 1, 0]]) / 4,
]
SCHEDULE = Schedule(Decay(1), Decay(2), radius=Decay("1/2", "1/4"), t0=10)


def symbolic_game(deviation=0.25):
    """Player i's loss is ‖x_i‖² + ‖z_i‖²/2, with z_i = 1 + SLOPES[i]·x + noise."""
    x = sympy.Matrix(sympy.symbols("x:6"))
    players = []
    for action_set, block, slope in zip(SETS, BLOCKS, SLOPES, strict=True):
        own, z = x[block, :], sympy.Matrix(sympy.symbols(f"z:{len(slope)}"))
        response = Normal(sympy.Matrix(slope) * x + sympy.ones(len(slope), 1), deviation)
        players.append(
            Player(action_set, own.dot(own) + z.dot(z) / 2, response, action=own, data=z)
        )
    return Game(players)


def function_game(vectorized, deviation=0.25):
    def player(action_set, block, slope):
        def sample(x, rng):
            noise = rng.normal(len(slope)) if vectorized else rng.normal(size=len(slope))
            return 1 + slope @ x + deviation * noise

        def jacobian(x):
            return np.multiply.outer(slope[:, block], np.ones(x.shape[1:]))

        loss = Loss(
            lambda x, z: (x[block] ** 2).sum(axis=0) + (z**2).sum(axis=0) / 2,
            lambda x, z: 2 * x[block],
            lambda x, z: z,
            vectorized=vectorized,
        )
        response = Simulator(sample, jacobian, vectorized=vectorized)
        return Player(action_set, loss, response, data=len(slope))

    return Game(map(player, SETS, BLOCKS, SLOPES))


def nash():
    """The equilibrium is interior, so it solves H = 0 up to a multiplier for the simplex."""
    system, right = np.zeros((7, 7)), np.zeros(7)
    for block, slope in zip(BLOCKS, SLOPES, strict=True):
        system[block, :6] = 2 * np.eye(6)[block] + slope[:, block].T @ slope
        right[block] = -slope[:, block].sum(axis=0)
    system[6, 3:6] = system[3:6, 6] = right[6] = 1
    return np.linalg.solve(system, right)[:6]
