"""The forgetfulness paper's claims, decided afresh on each call."""

from proofs_check.claim import Claim
from proofs_check.forgetful.claims import algebraic, stated_constants, tsallis


def static_claims() -> list[Claim]:
    """Decide Lemmas 1, 2 and 4 to 8 and both propositions of Cai et al., in the paper's order.

    These are the claims of `audit` that involve no run.
    """
    return [
        algebraic.lemma_1(),
        algebraic.proposition_1(),
        algebraic.proposition_2(),
        algebraic.lemma_2(),
        algebraic.lemma_4(),
        stated_constants.lemma_5(),
        stated_constants.lemma_6(),
        stated_constants.lemma_7(),
        stated_constants.lemma_7_printed(),
        tsallis.lemma_8(),
    ]
