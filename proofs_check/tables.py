"""Results that print as tables, at a prompt and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeAlias

from precise_dynamics.for_proofs.basics import aligned, html_table

Table: TypeAlias = Sequence[Sequence[str]]


class Tabular(ABC):
    """A dataclass that derives from this needs `repr=False`."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """Return the tables to show, each a list of equally long rows."""

    def __repr__(self) -> str:
        return "\n\n".join("\n".join(aligned(table)) for table in self.tables() if table)

    def _repr_html_(self) -> str:
        return "\n".join(html_table(table) for table in self.tables() if table)
