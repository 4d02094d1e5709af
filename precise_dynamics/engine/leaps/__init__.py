"""Leaps: one polynomial in t stands for a long stretch of rounds, with a proved error.

docs/leaps.md gives the argument.
"""

from precise_dynamics.engine.leaps.fit import LeapFitter
from precise_dynamics.engine.leaps.leap import Leap
from precise_dynamics.engine.leaps.schedule import LeapSchedule
from precise_dynamics.engine.leaps.shadow import Shadow

__all__ = ["Leap", "LeapFitter", "LeapSchedule", "Shadow"]
