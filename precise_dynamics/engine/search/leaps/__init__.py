"""When and how to leap. Nothing here can make a result wrong, only slow."""

from precise_dynamics.engine.search.leaps.forecast import GuardForecast
from precise_dynamics.engine.search.leaps.pilot import Pilot
from precise_dynamics.engine.search.leaps.samples import sample_leap

__all__ = ["GuardForecast", "Pilot", "sample_leap"]
