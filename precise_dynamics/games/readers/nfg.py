"""Gambit's `.nfg` files, in the payoff form and the outcome form."""

import itertools
import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import to_count
from precise_dynamics.base.text import abbreviate
from precise_dynamics.games.entries import MAX_ENTRIES, EntryReader, check_profiles
from precise_dynamics.games.normal_form import NormalFormGame

Item = TypeVar("Item")
Outcome = tuple[Fraction, ...]

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)


def parse_nfg(text: str) -> NormalFormGame:
    parser = _Parser(text)
    try:
        actions = parser.header()
        shape = list(map(len, actions))
        outcomes = parser.body(math.prod(shape))
    except InputError as error:
        line = text.count("\n", 0, parser.position) + 1
        raise InputError(f"line {line}: {error}") from None
    # In the file the first player's action varies fastest, and in the game the last one's.
    offsets = (range(0, math.prod(shape[: k + 1]), math.prod(shape[:k])) for k in range(len(shape)))
    ordered = (outcomes[sum(profile)] for profile in itertools.product(*offsets))
    labels = [names if any(names) else None for names in actions]
    return NormalFormGame.from_profiles(shape, zip(*ordered, strict=True), "payoffs", labels)


class _Parser:
    """Each method checks the current token before it moves on, so errors name the right line."""

    def __init__(self, text: str) -> None:
        self._matches = _TOKEN.finditer(text)
        self._entry, self._players = EntryReader(), 0
        self._token, self.position = "", 0
        self._advance()

    def header(self) -> list[list[str]]:
        """Return the names of each player's actions, which may be empty."""
        self._expect("NFG")
        self._expect("1")
        self._expect("R", "D")
        self._string()
        self._players = len(self._list(self._string))
        check_profiles([1] * self._players)
        self._expect("{")
        actions = [self._actions() for _ in range(self._players)]
        self._expect("}")
        check_profiles(list(map(len, actions)))
        if self._token.startswith('"'):
            self._string()
        return actions

    def body(self, count: int) -> list[Outcome]:
        """Return the players' payoffs for each profile of actions."""
        table = None
        if self._token == "{":
            table = [(Fraction(0),) * self._players, *self._list(self._outcome)]
        outcomes: list[Outcome] = []
        while self._token and len(outcomes) < count:
            if table:
                outcomes.append(table[self._number(to_count, "an outcome", len(table) - 1, 0)])
            else:
                outcomes.append(self._payoffs())
        if self._token or len(outcomes) < count:
            amount = "many" if self._token else "few"
            raise InputError(f"there are too {amount} payoffs for {count:,} profiles of actions")
        return outcomes

    def _actions(self) -> list[str]:
        if self._token == "{":
            return self._list(self._string)
        return [""] * self._number(to_count, "a number of actions", MAX_ENTRIES, 1)

    def _outcome(self) -> Outcome:
        self._expect("{")
        self._string()
        payoffs = self._payoffs()
        self._expect("}")
        return payoffs

    def _payoffs(self) -> Outcome:
        return tuple(self._number(self._entry) for _ in range(self._players))

    def _number(self, convert: Callable[..., Item], *details: object) -> Item:
        if self._token in ("", "}"):
            raise InputError("there are too few numbers for the players")
        number = convert(self._token, *details)
        self._advance()
        return number

    def _list(self, read: Callable[[], Item]) -> list[Item]:
        self._expect("{")
        items: list[Item] = []
        while self._token != "}":
            if len(items) == MAX_ENTRIES:
                raise InputError(f"a list has more than {MAX_ENTRIES:,} items, the limit")
            items.append(read())
        self._advance()
        return items

    def _string(self) -> str:
        if self._token == '"':
            raise InputError("a quotation mark is never closed")
        if not self._token.startswith('"'):
            raise self._unexpected("a name in quotation marks")
        return re.sub(r'\\(["\\])', r"\1", self._advance()[1:-1])

    def _expect(self, *tokens: str) -> None:
        if self._token not in tokens:
            raise self._unexpected(" or ".join(tokens))
        self._advance()

    def _unexpected(self, wanted: str) -> InputError:
        found = repr(abbreviate(self._token)) if self._token else "the end of the file"
        return InputError(f"expected {wanted}, but found {found}")

    def _advance(self) -> str:
        token, match = self._token, next(self._matches, None)
        self._token, self.position = (match[0], match.start()) if match else ("", self.position)
        return token
