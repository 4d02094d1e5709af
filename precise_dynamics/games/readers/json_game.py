"""Games in JSON: a list of rows, or the object that a game's `to_dict` gives."""

import json
import re
from typing import Any

from precise_dynamics.errors import InputError
from precise_dynamics.games.matrix import MatrixGame
from precise_dynamics.games.normal_form import Game, game_from_dict
from precise_dynamics.text import abbreviate


def parse_json(text: str, meaning: str) -> Game:
    """Read a game whose matrix holds `meaning`, which is "losses" or "payoffs"."""
    try:
        # Numbers stay text, so that they keep every digit.
        data = json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to be a matrix") from None
    if not isinstance(data, dict):
        if re.match(r"\s*+\[\s*+\[\s*+\[", text):
            # In a 2×2 game, rows of pairs and a matrix for each player look the same.
            raise InputError(f'give an array for each player as {{"{meaning}": [A, B, …]}}')
        return MatrixGame.from_dict({meaning: data})
    keys = [key for key in ("losses", "payoffs", "matrix") if key in data]
    if len(keys) != 1:
        raise InputError(f'give a list of rows, or an object with one matrix, under "{meaning}"')
    if keys[0] not in (meaning, "matrix"):
        raise InputError(f"the file holds {keys[0]}; give it with --{keys[0]} or read_{keys[0]}")
    return game_from_dict({**data, meaning: data[keys[0]]})


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise InputError(f"the key {abbreviate(key)!r} appears twice")
        data[key] = value
    return data
