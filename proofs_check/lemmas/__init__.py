"""Statements as Hypothesis properties: the paper's, and users' own."""

from proofs_check.lemmas.balls import Ball
from proofs_check.lemmas.catalogue import Lemmas, check_lemmas
from proofs_check.lemmas.enclosures import play, weight
from proofs_check.lemmas.sampling import check_lemma

__all__ = ["Ball", "Lemmas", "check_lemma", "check_lemmas", "play", "weight"]
