"""Gambit's `.nfg` files, in the payoff form and the outcome form."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from precise_dynamics.errors import InputError
from precise_dynamics.games.entries import (
    MAX_ENTRIES,
    EntryReader,
    Matrix,
    check_constant_sum,
    check_shape,
)
from precise_dynamics.games.matrix import MatrixGame
from precise_dynamics.numbers.exact import to_count
from precise_dynamics.text import abbreviate

Item = TypeVar("Item")
Outcome = tuple[Fraction, Fraction]

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)


def parse_nfg(text: str) -> MatrixGame:
    parser = _Parser(text)
    try:
        rows, columns = parser.header()
        m, n = len(rows), len(columns)
        outcomes = parser.body(m * n)
    except InputError as error:
        raise InputError(f"line {parser.line}: {error}") from None

    def payoffs(player: int) -> Matrix:
        # The row player's action varies fastest.
        return tuple(tuple(outcome[player] for outcome in outcomes[i::m]) for i in range(m))

    first, second = ([-v for row in payoffs(k) for v in row] for k in (0, 1))
    check_constant_sum(first, second, n, True)
    return MatrixGame.from_payoffs(
        payoffs(0),
        row_labels=rows if any(rows) else None,
        column_labels=columns if any(columns) else None,
    )


class _Parser:
    """Each method checks the current token before it moves on, so errors name the right line."""

    def __init__(self, text: str) -> None:
        self._text, self._matches = text, _TOKEN.finditer(text)
        self._entries = EntryReader(), EntryReader()
        self._token, self._position = "", 0
        self._advance()

    @property
    def line(self) -> int:
        return self._text.count("\n", 0, self._position) + 1

    def header(self) -> tuple[list[str], list[str]]:
        """Return the names of both players' actions, which may be empty."""
        self._expect("NFG")
        self._expect("1")
        self._expect("R", "D")
        self._string()
        if (players := len(self._list(self._string))) != 2:
            raise InputError(f"the game must have two players, not {players}")
        self._expect("{")
        rows, columns = self._actions(), self._actions()
        self._expect("}")
        check_shape(len(rows), len(columns))
        if self._token.startswith('"'):
            self._string()
        return rows, columns

    def body(self, count: int) -> list[Outcome]:
        """Return both players' payoffs for each pair of actions."""
        table = None
        if self._token == "{":
            table = [(Fraction(0), Fraction(0)), *self._list(self._outcome)]
        outcomes: list[Outcome] = []
        while self._token and len(outcomes) < count:
            if table:
                outcomes.append(table[self._count("an outcome's number", len(table) - 1, 0)])
            else:
                outcomes.append(self._payoffs())
        if self._token or len(outcomes) < count:
            amount = "many" if self._token else "few"
            raise InputError(f"there are too {amount} payoffs for {count:,} pairs of actions")
        return outcomes

    def _actions(self) -> list[str]:
        if self._token == "{":
            return self._list(self._string)
        return [""] * self._count("a number of actions", MAX_ENTRIES, 1)

    def _outcome(self) -> Outcome:
        self._expect("{")
        self._string()
        payoffs = self._payoffs()
        self._expect("}")
        return payoffs

    def _payoffs(self) -> Outcome:
        return self._payoff(0), self._payoff(1)

    def _payoff(self, player: int) -> Fraction:
        if self._token in ("", "}"):
            raise InputError("there are too few payoffs: each player needs one")
        number = self._entries[player](self._token)
        self._advance()
        return number

    def _count(self, name: str, most: int, least: int) -> int:
        count = to_count(self._token, name, most, least)
        self._advance()
        return count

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
        self._token, self._position = (match[0], match.start()) if match else ("", self._position)
        return token
