"""Results as short cells for people."""

from collections.abc import Mapping, Sequence
from typing import Any

from precise_dynamics.text import abbreviate_number, counted, printable

_MOST_ACTIONS = 10
_LONGEST_COUNT = 10**45


def short_cell(value: Any, width: int = 44) -> str:
    """Abbreviate, keeping a number's size."""
    if type(value) is int and abs(value) < _LONGEST_COUNT:
        return f"{value:,}"
    return abbreviate_number(printable(str(value)), width)


def result_cell(name: str, value: Any, digits: int, width: int = 44) -> str:
    """A result that is 0 to so many places may not be 0, so show the bound that is known."""
    if value != "0":
        return short_cell(value, width)
    is_never_negative = name in ("gap", "best", "random", "average", "distance", "kl", "weight")
    return f"{'<' if is_never_negative else '0 ±'} 1e-{digits}"


def strategy_rows(
    player: str, strategy: Sequence[str], labels: Sequence[str] | None, digits: int
) -> list[tuple[str, str]]:
    names = [f" {short_cell(label, 24)}" for label in labels] if labels else [""] * len(strategy)
    rows = [
        (f"{player}[{action}]{name}", result_cell("weight", probability, digits))
        for action, (name, probability) in enumerate(zip(names, strategy, strict=True), 1)
    ]
    if len(rows) > _MOST_ACTIONS:
        rows[_MOST_ACTIONS - 2 : -1] = [("…", "--json lists them all")]
    return rows


def claim_rows(claim: Mapping[str, Any], digits: int) -> list[tuple[str, str]]:
    """Show a result as its JSON has it. A false claim may hold anything."""
    from precise_dynamics.play.quantities import player_name

    strategies = claim.get("strategies") or [claim[name] for name in "xy" if name in claim]
    rows = [
        (short_cell(name, 60), result_cell(name, value, digits))
        for name, value in claim.items()
        if not isinstance(value, list) and name not in ("digits", "certified")
    ]
    for player, strategy in enumerate(strategies if isinstance(strategies, list) else []):
        if isinstance(strategy, list):
            rows += strategy_rows(player_name(player), strategy, None, digits)
    return rows


def proof_text(certified: bool, arithmetic: str, digits: int) -> str:
    if arithmetic == "float64":
        return "in float64, not proved"
    count = counted(digits, "digit")
    return f"{count}, proved" if certified else f"{count} in {arithmetic}, not proved"
