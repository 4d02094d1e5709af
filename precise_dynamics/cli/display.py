"""Results as short cells for people."""

from collections.abc import Sequence
from typing import Any

from precise_dynamics.text import abbreviate, counted, printable

_MOST_ACTIONS = 10


def short_cell(value: Any, width: int = 44) -> str:
    """Abbreviate, keeping a number's exponent."""
    if type(value) is int:
        return abbreviate(f"{value:,}", max(width, 60))
    text = printable(str(value))
    mantissa, e, exponent = text.rpartition("e")
    if mantissa[-1:].isdigit() and exponent.lstrip("+-").isdigit():
        return abbreviate(mantissa, width - 5) + e + exponent
    return abbreviate(text, width)


def strategy_rows(
    player: str, strategy: Sequence[str], labels: Sequence[str] | None
) -> list[tuple[str, str]]:
    names = [f" {short_cell(label, 24)}" for label in labels] if labels else [""] * len(strategy)
    rows = [
        (f"{player}[{action}]{name}", short_cell(probability))
        for action, (name, probability) in enumerate(zip(names, strategy, strict=True), 1)
    ]
    if len(rows) > _MOST_ACTIONS:
        rows[_MOST_ACTIONS - 2 : -1] = [("…", "--json lists them all")]
    return rows


def proof_text(arithmetic: str, digits: int) -> str:
    if arithmetic == "float64":
        return "in float64, not proved"
    count = counted(digits, "digit")
    return f"{count}, proved" if arithmetic == "arb" else f"{count} in mpmath, not proved"
