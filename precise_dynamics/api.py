"""The names that `precise_dynamics` exports."""

from precise_dynamics.base.budget import Limits
from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.figures.reproduction import reproduce
from precise_dynamics.games import (
    Equilibrium,
    MatrixGame,
    NormalFormGame,
    a_delta,
    a_delta_xy,
    congestion_game,
    duplicate,
    jordan_game,
    matching_pennies,
    named_game,
    random_game,
    random_general_game,
    read_losses,
    read_payoffs,
    regret_matching_game,
    rock_paper_scissors,
    shapley_game,
)
from precise_dynamics.learners import (
    FTRL,
    GDA,
    MWU,
    OFTRL,
    OGDA,
    OMD,
    OMWU,
    OOMD,
    Adaptive,
    Decaying,
    Extragradient,
    ExtragradientRegretMatchingPlus,
    FictitiousPlay,
    MirrorProx,
    PredictiveRegretMatchingPlus,
    RegretMatching,
    RegretMatchingPlus,
    Rule,
    SmoothPredictiveRegretMatchingPlus,
)
from precise_dynamics.play.quantities import Round
from precise_dynamics.regularizers import (
    Entropy,
    Euclidean,
    Formula,
    LogBarrier,
    Regularizer,
    Tsallis,
)
from precise_dynamics.runs.certificates.verifying import Verification, verify
from precise_dynamics.runs.certificates.writing import save_certificate
from precise_dynamics.runs.iterate import Iterate
from precise_dynamics.runs.questions import Extreme
from precise_dynamics.runs.stages import StageTimes, stage_times
from precise_dynamics.runs.storage.exports import save_run
from precise_dynamics.runs.storage.long_runs import simulate_to_file
from precise_dynamics.runs.storage.saved_runs import load_run
from precise_dynamics.runs.sweeps.sweeping import sweep
from precise_dynamics.runs.trajectory import Trajectory, simulate

__all__ = [
    "FTRL",
    "GDA",
    "MWU",
    "OFTRL",
    "OGDA",
    "OMD",
    "OMWU",
    "OOMD",
    "Adaptive",
    "Decaying",
    "Entropy",
    "Equilibrium",
    "Euclidean",
    "Extragradient",
    "ExtragradientRegretMatchingPlus",
    "Extreme",
    "FictitiousPlay",
    "Formula",
    "InputError",
    "Iterate",
    "LimitError",
    "Limits",
    "LogBarrier",
    "MatrixGame",
    "MirrorProx",
    "NormalFormGame",
    "PredictiveRegretMatchingPlus",
    "RegretMatching",
    "RegretMatchingPlus",
    "Regularizer",
    "Round",
    "Rule",
    "SmoothPredictiveRegretMatchingPlus",
    "StageTimes",
    "Trajectory",
    "Tsallis",
    "Verification",
    "a_delta",
    "a_delta_xy",
    "congestion_game",
    "duplicate",
    "jordan_game",
    "load_run",
    "matching_pennies",
    "named_game",
    "random_game",
    "random_general_game",
    "read_losses",
    "read_payoffs",
    "regret_matching_game",
    "reproduce",
    "rock_paper_scissors",
    "save_certificate",
    "save_run",
    "shapley_game",
    "simulate",
    "simulate_to_file",
    "stage_times",
    "sweep",
    "verify",
]
