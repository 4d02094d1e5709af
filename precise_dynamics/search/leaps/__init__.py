"""When and how to leap. Nothing here can make a result wrong, only slow."""

from precise_dynamics.search.leaps.forecast import GuardForecast
from precise_dynamics.search.leaps.pilot import Pilot
from precise_dynamics.search.leaps.samples import sample_leap
from precise_dynamics.search.leaps.shearing import MOST_SHEARED, next_sheared_length

__all__ = ["MOST_SHEARED", "GuardForecast", "Pilot", "next_sheared_length", "sample_leap"]
