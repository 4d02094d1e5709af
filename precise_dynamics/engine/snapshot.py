"""An orbit's states, a record and an iterate, exactly, in JSON's types.

The readers raise KeyError, TypeError or ValueError for anything that the writers cannot give.
"""

import base64
import re
from typing import Any

import mpmath
import numpy as np
from flint import arb, fmpq
from mpmath import libmp

from precise_dynamics.arithmetics.multiprecision import Multiprecision
from precise_dynamics.engine.fingerprint import fingerprint
from precise_dynamics.engine.iterate import Iterate
from precise_dynamics.engine.orbit import Orbit
from precise_dynamics.engine.record import Record, round_numbers
from precise_dynamics.engine.walker import Checkpoint
from precise_dynamics.numbers.balls import digits_to_bits
from precise_dynamics.numbers.digits import MAX_DIGITS
from precise_dynamics.numbers.exact import to_count
from precise_dynamics.programs.arithmetic import Number
from precise_dynamics.programs.program import width

Json = dict[str, Any]

MAX_GUARD_BITS = 4 * digits_to_bits(MAX_DIGITS)
# With these, a replay to any round costs a small part of the run, and the file stays small.
_MAX_STATES, _MAX_STATE_BITS = 64, 2**23
_BINARY = re.compile(r"(-?0x[0-9a-f]+)p(-?[0-9]+)")


def dump_orbit(orbit: Orbit) -> Json:
    """Return the furthest state, after a few earlier ones."""
    front = orbit.front.checkpoint()
    earlier = [point for point in orbit.checkpoints if 1 < point.t < front.t]
    size = width(orbit.dynamics.state) * (orbit.front.bits + 64) + 1
    stride = len(earlier) // min(_MAX_STATES, _MAX_STATE_BITS // size + 1) + 1
    states = [
        {"t": point.t, "numbers": [_dump_number(number) for number in point.state]}
        for point in (*earlier[stride - 1 :: stride], front)
    ]
    program = fingerprint(orbit.dynamics)
    return {"program": program, "guard": orbit.guard, "exact": orbit.exact, "states": states}


def restore_orbit(orbit: Orbit, data: Json) -> bool:
    """Put the states back, unless they belong to another program. Return whether they fitted."""
    if data["program"] != fingerprint(orbit.dynamics):
        return False
    guard = to_count(data["guard"], "the guard", MAX_GUARD_BITS, least=0)
    points: list[Checkpoint] = []
    for state in data["states"]:
        t = to_count(state["t"], "a state's round", orbit.horizon, points[-1].t if points else 1)
        points.append(Checkpoint(t, _load_state(orbit, state["numbers"])))
    *earlier, front = points
    orbit.restart(guard, exact=bool(data["exact"]), front=front)
    orbit.checkpoints[1:1] = earlier
    if isinstance(numbers := orbit.front.arithmetic, Multiprecision):
        # An mpf computes at its own context's precision, and the restart made a new context.
        for point in points:
            point.state[:] = [numbers.context.make_mpf(number._mpf_) for number in point.state]
    return True


def dump_record(record: Record) -> Json:
    rounds, rows = record.table()
    floats = base64.b64encode(rows.astype("<f8", copy=False).tobytes()).decode()
    is_whole = not len(rounds) or rounds[-1] == len(rounds)
    return {"rounds": None if is_whole else rounds.tolist(), "group": record.group, "rows": floats}


def load_record(orbit: Orbit, data: Json) -> Record:
    columns = width(orbit.dynamics.recorded)
    floats = np.frombuffer(base64.b64decode(data["rows"], validate=True), "<f8")
    rows, listed = floats.reshape(-1, columns), data["rounds"]
    if listed is not None and not all(type(t) is int and t > 0 for t in listed):
        raise ValueError("the plot's rounds are not whole numbers")
    rounds = np.arange(1, len(rows) + 1) if listed is None else round_numbers(listed)
    if len(rounds) != len(rows) or (np.diff(np.append(rounds, orbit.horizon)) < 0).any():
        raise ValueError("the plot's rounds do not match its rows")
    record = Record(columns)
    record.group = to_count(data["group"], "the plot's group", 2**1000)
    record.add_samples(rounds, rows)
    return record


def dump_iterate(iterate: Iterate) -> list[str]:
    numbers = (iterate.gap, *iterate.x, *iterate.y, *iterate.measures.values())
    return [_dump_point(number) for number in numbers]


def load_iterate(orbit: Orbit, t: int, texts: list[str]) -> Iterate:
    setup = orbit.dynamics.setup
    numbers = [_load_point(orbit, text) for text in texts]
    names = (*orbit.dynamics.measure_names, *({"distance"} & set(setup.measures)))
    if len(numbers) != 1 + sum(setup.game.shape) + len(names):
        raise ValueError("the last round does not fit the game")
    gap, x, y, values = orbit.dynamics.split_shown(numbers)
    measures = dict(zip(names, values, strict=True))
    return Iterate(t, x, y, gap, measures, orbit.digits, setup.steep)


def _dump_number(number: Number) -> Any:
    if isinstance(number, fmpq):
        return str(number)
    if isinstance(number, arb):
        return [
            "{:#x}p{}".format(*map(int, part.man_exp())) for part in (number.mid(), number.rad())
        ]
    return _dump_point(number)


def _dump_point(number: Number) -> str:
    if isinstance(number, float):
        return number.hex()
    negative, mantissa, exponent, _ = number._mpf_
    if exponent and not mantissa:
        return str(float(number))
    return f"{'-' * negative}{int(mantissa):#x}p{exponent}"


def _load_state(orbit: Orbit, numbers: list[Any]) -> list[Number]:
    if len(numbers) != width(orbit.dynamics.state):
        raise ValueError("a state does not fit the game")
    if not orbit.is_proved:
        return [_load_point(orbit, text) for text in numbers]
    if all(isinstance(text, str) for text in numbers):
        return [fmpq(text) for text in numbers]
    # Arb keeps the midpoint exactly, and can only round the radius up.
    return [arb(_parts(middle), _parts(radius)) for middle, radius in numbers]


def _load_point(orbit: Orbit, text: str) -> Any:
    if orbit.arithmetic == "float64":
        return float.fromhex(text)
    if text in ("inf", "-inf", "nan"):
        return mpmath.mpf(text)
    return mpmath.mp.make_mpf(libmp.from_man_exp(*_parts(text)))


def _parts(text: str) -> tuple[int, int]:
    if not (match := _BINARY.fullmatch(text)):
        raise ValueError("a binary number is misspelt")
    return int(match[1], 16), int(match[2])
