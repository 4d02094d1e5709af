"""Users' lemmas, proved for every real parameter in a box. docs/ranges.md has the argument."""

from proofs_check.lemmas.ranges.proving import RangeCheck, prove_lemma

__all__ = ["RangeCheck", "prove_lemma"]
