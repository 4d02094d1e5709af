"""Stored programs as formulas for people."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from precise_dynamics.base.text import printable
from precise_dynamics.engine.programs.operations import OPERATIONS
from precise_dynamics.engine.programs.storage import Stored

_LONGEST_INLINE = 60


def formulas(program: Stored, inputs: Sequence[str], outputs: Sequence[str]) -> list[str]:
    """Return a line for each output, after a line for each part that is long or is used twice."""
    uses = Counter(place for _, places, *_ in program["operations"] for place in places)
    uses.update(program["outputs"])
    texts, is_compound = list(inputs), [False] * len(inputs)
    lines: list[str] = []
    for name, places, *details in program["operations"]:
        symbol = OPERATIONS[name].symbol
        needs_brackets = symbol is not None or name == "element"
        operands = [
            f"({texts[at]})" if needs_brackets and is_compound[at] else texts[at] for at in places
        ]
        text = symbol.format(*operands) if symbol else _call(name, operands, details)
        compound = symbol is not None or (name == "constant" and not text.isdigit())
        if places and (uses[len(texts)] > 1 or len(text) > _LONGEST_INLINE):
            lines.append(f"v{len(lines) + 1} = {text}")
            text, compound = f"v{len(lines)}", False
        texts.append(text)
        is_compound.append(compound)
    results = zip(outputs, program["outputs"], strict=True)
    return list(map(printable, [*lines, *(f"{name} = {texts[at]}" for name, at in results)]))


def _call(name: str, operands: list[str], details: list[Any]) -> str:
    match name, details:
        case "constant", [text, size]:
            return str(text) if size is None else f"constant({text}, size={size})"
        case "element", [index]:
            return f"{operands[0]}[{index}]"
        case "stack", _:
            return f"[{', '.join(operands)}]"
        case "named", [method, regularizer, entry]:
            arguments = operands if regularizer is None else [repr(regularizer), *operands]
            return f"{method}({', '.join(arguments)})" + ("" if entry is None else f"[{entry}]")
    return f"{name}({', '.join([*operands, *map(str, details)])})"
