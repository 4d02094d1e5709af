"""General-sum games against plain loops and peers: `python -m tests.benchmarks.general_games`."""

import math
import time
from functools import partial

import gmpy2
import numpy as np

from precise_dynamics import OMWU, FictitiousPlay, random_general_game, simulate
from tests.benchmarks.baselines import cpu_seconds


def arrays_of(game, number):
    return [np.reshape(list(map(number, own)), game.shape) for own in game.profile_losses]


def omwu_loop(arrays, steps, exp):
    """OMWU with η = 1/10, as `matrix_mpfr` plays it, for any number of players."""
    own_axis_first = [np.moveaxis(array, player, 0) / 10 for player, array in enumerate(arrays)]
    totals = losses = [0 * array.reshape(len(array), -1)[:, 0] for array in own_axis_first]
    for _ in range(steps):
        scores = [total + latest for total, latest in zip(totals, losses, strict=True)]
        weights = [exp(own.min() - own) for own in scores]
        strategies = [own / own.sum() for own in weights]
        losses = list(own_axis_first)
        for player in range(len(arrays)):
            for other in reversed(strategies[:player] + strategies[player + 1 :]):
                losses[player] = losses[player] @ other
        totals = [total + latest for total, latest in zip(totals, losses, strict=True)]
    return strategies[0]


def mpfr_loop(game, steps):
    with gmpy2.context(precision=3340):
        return omwu_loop(arrays_of(game, gmpy2.mpfr), steps, np.frompyfunc(gmpy2.exp, 1, 1))


def report(work, ours, theirs):
    print(f"{work:56}{ours * 1e6:9.2f} µs a round{theirs / ours:8.1f}× (target 2×)")


def proved():
    for shape, steps in (((10, 10), 3000), ((10, 10, 10), 1000)):
        game = random_general_game(shape, 1)
        assert abs(simulate(game, OMWU(), 20).last.x[0] - float(mpfr_loop(game, 20)[0])) < 1e-15
        ours = cpu_seconds(partial(simulate, game, OMWU(), steps)) / steps
        theirs = cpu_seconds(partial(mpfr_loop, game, steps // 10)) / (steps // 10)
        report(f"OMWU on {game}, 1000 digits, MPFR", ours, theirs)


def float64_seconds(game, rule, steps=200_000):
    return cpu_seconds(lambda: simulate(game, rule, steps, arithmetic="float64").gaps) / steps


def in_float64(steps=500):
    for shape in ((10, 10), (10, 10, 10)):
        game = random_general_game(shape, 1)
        theirs = cpu_seconds(partial(omwu_loop, arrays_of(game, float), steps, np.exp)) / steps
        report(f"OMWU on {game}, float64, NumPy", float64_seconds(game, OMWU()), theirs)


def against_nashpy(steps=2000):
    try:
        import nashpy
    except ImportError:
        print("nashpy is not installed, so it is left out; `pip install nashpy` adds it")
        return
    game = random_general_game((10, 10), 1)
    peer = nashpy.Game(*(-array for array in arrays_of(game, float)))
    theirs = cpu_seconds(lambda: list(peer.fictitious_play(steps))) / steps
    report(f"FP on {game}, float64, Nashpy", float64_seconds(game, FictitiousPlay()), theirs)


def first_rounds():
    """Tracing and compiling should take time in proportion to a game's entries, or less."""
    for shape in ((10,) * 3, (30,) * 3, (60,) * 3, (300, 300), (2,) * 8, (2,) * 12):
        game, times = random_general_game(shape), []
        for options in ({"digits": 20}, {"arithmetic": "float64"}):
            started = time.process_time()
            simulate(game, OMWU(), 2, **options)
            times.append(time.process_time() - started)
        entries = len(shape) * math.prod(shape)
        print(f"{entries:9,} entries, {len(shape):2} players: two rounds take", end=" ")
        print("{:.2f} s proved, and {:.2f} s in float64".format(*times), flush=True)


if __name__ == "__main__":
    proved()
    in_float64()
    against_nashpy()
    first_rounds()
