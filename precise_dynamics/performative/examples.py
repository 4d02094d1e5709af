"""The paper's two games, `linear` and `kernel`, and two that show what those cannot."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from precise_dynamics.base.errors import InputError
from precise_dynamics.performative.estimators import Linear
from precise_dynamics.performative.game import Game
from precise_dynamics.performative.kernels import Periodic
from precise_dynamics.performative.methods import (
    OPGD,
    Adaptive,
    DerivativeFree,
    Method,
    Oracle,
    Repeated,
)
from precise_dynamics.performative.players import Normal, Player
from precise_dynamics.performative.schedules import Decay, Schedule
from precise_dynamics.performative.sets import Box


@dataclass(frozen=True)
class Example:
    """A game with settings for every method, its usual number of seeds, and the theorem's rate."""

    game: Game
    methods: Mapping[str, Method]
    seeds: int
    rate: float

    @property
    def opgd(self) -> OPGD:
        method = self.methods["opgd"]
        assert isinstance(method, OPGD)
        return method


def example(name: str) -> Example:
    """Return the game and the methods of `linear`, `kernel`, `kernel-offset` or `pricing`.

    The first two are the experiments of Zhu, Fang and Yang (NeurIPS 2023).

    >>> list(example("linear").methods)
    ['opgd', 'repeated', 'oracle', 'adaptive', 'derivative-free']
    """
    if name not in _EXAMPLES:
        raise InputError(f"there is no example {name!r}; choose from {', '.join(_EXAMPLES)}")
    return _EXAMPLES[name]()


def _linear() -> Example:
    game = _on_the_square(lambda x, i: (i + 1) * x[i], lambda x, i: x[i] ** 2, ["1/2", 1])
    opgd = OPGD(Linear(), Schedule(Decay(6), Decay(6), t0=10))
    return Example(game, _with_baselines(opgd, radius="1/2"), seeds=20, rate=-1)


def _kernel() -> Example:
    return _cosine_example(lambda own: own**2 - own, "1/2", eta=6)


def _kernel_offset() -> Example:
    return _cosine_example(lambda own: 10 * (8 * own - 3) ** 2 / 64, "3/8", eta="1/10")


def _pricing() -> Example:
    prices = [sympy.Matrix(sympy.symbols(f"x{i}(1:3)", real=True)) for i in (1, 2, 3)]
    sensitivity = sympy.Matrix([[8, -3], [-1, 8]]) / 4
    base_demand = sympy.Matrix([[84, 35], [3, 74], [60, 15]]) / 32
    z = sympy.Matrix(sympy.symbols("z1:3", real=True))
    players = []
    for i, own in enumerate(prices):
        mean = -sensitivity * own + prices[(i + 1) % 3] / 2 + prices[(i + 2) % 3] / 4
        loss = own.dot(own) - (sympy.ones(2, 1) + own).dot(base_demand[i, :].T + z)
        players.append(Player(Box([-1, -1], 1), loss, Normal(mean, "1/2"), action=own, data=z))
    game = Game(players, equilibrium=["1/8", 0, "-1/4", "1/8", 0, "-1/8"])
    eta = Decay("8/17")
    methods = _with_baselines(OPGD(Linear(), Schedule(eta, Decay(6), t0=10)), radius=1) | {
        "repeated": Repeated(Schedule(Decay("8/11"), t0=82)),
        "derivative-free": DerivativeFree(Schedule(eta, radius=Decay(1, "1/4"), t0=82)),
    }
    return Example(game, methods, seeds=400, rate=-1)


def _cosine_example(cost: Callable[[Any], Any], equilibrium: str, eta: int | str) -> Example:
    def response(x: Any, i: int) -> Any:
        return sympy.cos(2 * sympy.pi * x[0]) * sympy.cos(2 * sympy.pi * x[1])

    game = _on_the_square(response, lambda x, i: response(x, i) + cost(x[i]), [equilibrium] * 2)
    schedule = Schedule(Decay(eta), Decay(7, "3/4"), Decay("1/7", "1/4"), t0=10)
    opgd = OPGD(Periodic(1, constant=0), schedule)
    return Example(game, _with_baselines(opgd, radius="1/2"), seeds=400, rate=-1 / 2)


def _on_the_square(
    response: Callable[[Any, int], Any], cost: Callable[[Any, int], Any], equilibrium: Any
) -> Game:
    """Return two players on [0, 1] with the losses cost − z, and noise of deviation 1/5."""
    x, z = sympy.symbols("x1:3", real=True), sympy.Symbol("z", real=True)
    players = [
        Player(Box(0, 1), cost(x, i) - z, Normal(response(x, i), "1/5"), action=x[i], data=z)
        for i in range(2)
    ]
    return Game(players, equilibrium)


def _with_baselines(opgd: OPGD, radius: int | str) -> dict[str, Method]:
    """Return all five methods, with OPGD's η and t0."""
    eta, t0 = opgd.schedule.eta, opgd.schedule.t0
    methods = [
        opgd,
        Repeated(Schedule(eta, t0=t0)),
        Oracle(Schedule(eta, t0=t0)),
        Adaptive(Schedule(eta, Decay(8), t0=t0), deviation="1/2"),
        DerivativeFree(Schedule(eta, radius=Decay(radius, "1/4"), t0=t0)),
    ]
    return {method.name: method for method in methods}


_EXAMPLES = {
    "linear": _linear,
    "kernel": _kernel,
    "kernel-offset": _kernel_offset,
    "pricing": _pricing,
}
