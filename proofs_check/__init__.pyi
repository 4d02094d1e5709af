# ruff: noqa: I001  Each `as` marks a name as public, and sorting would give it a statement.

from .assumptions.constants import Constants as Constants
from .assumptions.deciding import Assumptions as Assumptions, check_assumptions as check_assumptions
from .assumptions.derivation import Derivation as Derivation, derive as derive
from .auditing import Audit as Audit, audit as audit
from .claim import Claim as Claim
from .forgetful.claims import static_claims as static_claims
from .forgetful.claims.side_conditions import side_conditions as side_conditions
from .forgetful.properties import Lemmas as Lemmas, check_lemmas as check_lemmas
from .forgetful.theorem import Theorem as Theorem, check_theorem as check_theorem
from .lemmas.enclosed_runs import play as play, weight as weight
from .lemmas.ranges.proving import RangeCheck as RangeCheck, prove_lemma as prove_lemma
from .lemmas.reals import Ball as Ball
from .lemmas.sampling import check_lemma as check_lemma
from .verdicts import Check as Check, Verdict as Verdict, Witness as Witness
