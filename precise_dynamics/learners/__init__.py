"""Update rules, free of any number type."""

from precise_dynamics.learners.fictitious_play import FictitiousPlay
from precise_dynamics.learners.mirror import (
    FTRL,
    GDA,
    MWU,
    OFTRL,
    OGDA,
    OMD,
    OMWU,
    OOMD,
    Extragradient,
    MirrorProx,
)
from precise_dynamics.learners.named import ALGORITHMS, is_built_in, named_rule, rule_options
from precise_dynamics.learners.regret_matching import (
    PredictiveRegretMatchingPlus,
    RegretMatching,
    RegretMatchingPlus,
)
from precise_dynamics.learners.rule import Rule, State, rule_name
from precise_dynamics.learners.smooth_regret_matching import (
    ExtragradientRegretMatchingPlus,
    SmoothPredictiveRegretMatchingPlus,
)
from precise_dynamics.learners.step_sizes import Adaptive, Decaying

__all__ = [
    "ALGORITHMS",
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
    "Extragradient",
    "ExtragradientRegretMatchingPlus",
    "FictitiousPlay",
    "MirrorProx",
    "PredictiveRegretMatchingPlus",
    "RegretMatching",
    "RegretMatchingPlus",
    "Rule",
    "SmoothPredictiveRegretMatchingPlus",
    "State",
    "is_built_in",
    "named_rule",
    "rule_name",
    "rule_options",
]
