"""Derivations for decision-dependent games, and checks of the OPGD paper's theorems."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
