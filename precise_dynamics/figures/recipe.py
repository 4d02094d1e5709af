"""What `reproduce` needs to know of a figure.

The module that `reproduction.FIGURES` names for a figure has a function
`recipe(name: str, digits: int) -> Recipe`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Panel(Protocol):
    """Work for one process, as a frozen dataclass. Equal panels are computed once."""

    @property
    def cost(self) -> float:
        """Roughly its seconds of CPU. The dearest panels start first."""

    def compute(self) -> Any:
        """Return data that pickles. Long work calls `parallel.report_progress` now and then."""


@dataclass(frozen=True)
class Recipe:
    """Both functions get the panels' data, in the panels' order."""

    panels: Sequence[Panel]
    draw: Callable[[Sequence[Any]], "Figure"]
    table: Callable[[Sequence[Any]], Iterable[Sequence[object]]]
    """The rows of the CSV file, the header first."""
