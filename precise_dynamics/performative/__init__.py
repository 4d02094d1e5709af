"""Decision-dependent games, and online performative gradient descent (OPGD) to solve them.

The methods are stochastic. They run in float64, and their results carry standard errors.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
