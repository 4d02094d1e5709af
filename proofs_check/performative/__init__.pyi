# ruff: noqa: I001  Each `as` marks a name as public, and sorting would give it a statement.

from .analysis import Analysis as Analysis, Point as Point, analyse as analyse
from .bound import Bound as Bound, theorem1_bound as theorem1_bound
from .conditions import (
    Conditions as Conditions,
    Exploration as Exploration,
    check_theorem1 as check_theorem1,
    check_theorem2 as check_theorem2,
    exploration_constants as exploration_constants,
)
from .findings import opgd_claims as opgd_claims
