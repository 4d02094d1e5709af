# ruff: noqa: I001  Each `as` marks a name as public, and sorting would give it a statement.

from .functions import (
    Function as Function,
    Law as Law,
    exp as exp,
    floor as floor,
    log as log,
    sqrt as sqrt,
)
from .induction import prove_by_invariants as prove_by_invariants
from .outline import Stage as Stage, on_entry as on_entry
from .proofs import Obligation as Obligation, Proof as Proof
from .recurrences import Play as Play
from .terms import (
    Condition as Condition,
    Term as Term,
    greatest as greatest,
    least as least,
    parameters as parameters,
    varying_step as varying_step,
)
from .unknown_regularizer import AnyChoiceMap as AnyChoiceMap
