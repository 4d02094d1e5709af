"""Games, rules, traced rounds, orbits and the checker."""

from precise_dynamics.checker import Checker
from precise_dynamics.checker.balls import RealBalls
from precise_dynamics.checker.enclosure import MAX_TRACKED
from precise_dynamics.checker.sloped import Sloped, SlopedRound, image
from precise_dynamics.games import Game, MatrixGame, NormalFormGame, a_delta, duplicate
from precise_dynamics.games.scale import Scale
from precise_dynamics.learners import ALGORITHMS, FTRL, OFTRL, OOMD, Rule, rule_name
from precise_dynamics.learners.mirror import RegularizedRule
from precise_dynamics.learners.step_sizes import SteppedRule
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.rounds import Player, Profile, Slot, TracedRound, trace_round
from precise_dynamics.play.setup import Setup
from precise_dynamics.programs.compiler import Compiled
from precise_dynamics.programs.derivatives import Differential
from precise_dynamics.programs.operations import OPERATIONS
from precise_dynamics.programs.primitives import Equation, invert
from precise_dynamics.programs.program import Program, ordered, substitute
from precise_dynamics.programs.system import System, Tally
from precise_dynamics.programs.values import LinearMap, Watch, lift, variable
from precise_dynamics.regularizers import (
    Entropy,
    Euclidean,
    LogBarrier,
    Regularizer,
    Tsallis,
    to_regularizer,
)
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.stages import SMALLEST_DELTA, StageTimes, find_stages, stage_orbit

__all__ = [
    "ALGORITHMS",
    "FTRL",
    "MAX_TRACKED",
    "OFTRL",
    "OOMD",
    "OPERATIONS",
    "SMALLEST_DELTA",
    "Checker",
    "Compiled",
    "Differential",
    "Dynamics",
    "Entropy",
    "Equation",
    "Euclidean",
    "Game",
    "GameOrbit",
    "LinearMap",
    "LogBarrier",
    "MatrixGame",
    "NormalFormGame",
    "Player",
    "Profile",
    "Program",
    "RealBalls",
    "RegularizedRule",
    "Regularizer",
    "Rule",
    "Scale",
    "Setup",
    "Sloped",
    "SlopedRound",
    "Slot",
    "StageTimes",
    "SteppedRule",
    "System",
    "Tally",
    "TracedRound",
    "Tsallis",
    "Watch",
    "a_delta",
    "duplicate",
    "find_stages",
    "image",
    "invert",
    "lift",
    "ordered",
    "rule_name",
    "stage_orbit",
    "substitute",
    "to_regularizer",
    "trace_round",
    "variable",
]
