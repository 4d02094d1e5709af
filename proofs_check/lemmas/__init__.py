"""Users' own lemmas: tried on examples, or proved on whole ranges."""

from proofs_check.lemmas.balls import Ball
from proofs_check.lemmas.enclosures import play, weight
from proofs_check.lemmas.sampling import check_lemma

__all__ = ["Ball", "check_lemma", "play", "weight"]
