"""The trusted core: it turns a System and hints into enclosures, or declines.

Only this package makes a `Proved`. Any hint at all may be given: a bad one raises `Undecided`, or
gives a wide enclosure, but never a wrong one. docs/proofs.md lists the lemmas.
"""

from precise_dynamics.engine.checker.enclosure import Checker, Enclosure, Stretch
from precise_dynamics.engine.checker.proved import Proved
from precise_dynamics.engine.checker.replay import Replay
from precise_dynamics.engine.checker.scan import Scan

__all__ = ["Checker", "Enclosure", "Proved", "Replay", "Scan", "Stretch"]
