"""Proofs by invariants, on z3, about every game of a family and every regularizer."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
