"""The forgetfulness paper's claims that need no trajectory, decided afresh on each call."""

from proofs_check.claim import Claim
from proofs_check.forgetful.claims.algebraic import (
    lemma_1,
    lemma_2,
    lemma_4,
    proposition_1,
    proposition_2,
)
from proofs_check.forgetful.claims.proof_steps import side_conditions
from proofs_check.forgetful.claims.stated_constants import (
    lemma_5,
    lemma_6,
    lemma_7,
    lemma_7_printed,
)
from proofs_check.forgetful.claims.tsallis import lemma_8

__all__ = ["Claim", "side_conditions", "static_claims"]


def static_claims() -> list[Claim]:
    """Decide Lemmas 1, 2 and 4 to 8 and both propositions of Cai et al., in the paper's order.

    These are the claims of `audit` that involve no run.
    """
    algebraic = (lemma_1, proposition_1, proposition_2, lemma_2, lemma_4)
    return [claim() for claim in (*algebraic, lemma_5, lemma_6, lemma_7, lemma_7_printed, lemma_8)]
