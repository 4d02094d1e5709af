"""Rules from the names and numbers that the command line and saved runs use, and back."""

from typing import Any

from precise_dynamics.errors import InputError
from precise_dynamics.learners import mirror, regret_matching
from precise_dynamics.learners.rule import Rule
from precise_dynamics.learners.step_sizes import Adaptive, Constant, Decaying
from precise_dynamics.numbers.exact import Exact, fraction_text
from precise_dynamics.regularizers import to_regularizer
from precise_dynamics.text import abbreviate

_WITH_OWN_REGULARIZER = (mirror.OMWU, mirror.OGDA, mirror.MWU, mirror.GDA)
_WITH_ANY_REGULARIZER = (mirror.OFTRL, mirror.OOMD, mirror.FTRL, mirror.OMD)
_WITHOUT_STEPS = (
    regret_matching.RegretMatching,
    regret_matching.RegretMatchingPlus,
    regret_matching.PredictiveRegretMatchingPlus,
)
ALGORITHMS: dict[str, Any] = {
    **{kind.__name__.lower(): kind for kind in _WITH_OWN_REGULARIZER + _WITH_ANY_REGULARIZER},
    **{kind.name.lower(): kind for kind in _WITHOUT_STEPS},
}


def named_rule(
    algorithm: str | None = None,
    regularizer: Any = None,
    eta: Exact = None,
    adaptive: Exact = None,
    decay: Exact = None,
) -> Rule:
    """Build a rule. The default is OMWU, or OFTRL once there is a regularizer."""
    name = (algorithm or ("omwu" if regularizer is None else "oftrl")).lower()
    if name not in ALGORITHMS:
        raise InputError(f"unknown algorithm {abbreviate(name)!r}; use {', '.join(ALGORITHMS)}")
    kind = ALGORITHMS[name]
    rule: Rule
    if kind in _WITHOUT_STEPS:
        if any(option is not None for option in (regularizer, eta, adaptive, decay)):
            raise InputError(f"{name} has no regularizer and no step size; leave them out")
        rule = kind()
    elif kind in _WITH_ANY_REGULARIZER:
        chosen = "entropy" if regularizer is None else regularizer
        rule = kind(chosen, _step_size(eta, adaptive, decay))
    else:
        own: mirror.FTRL | mirror.OMD = kind(_step_size(eta, adaptive, decay))
        rule = own
        if regularizer is not None and to_regularizer(regularizer) != own.regularizer:
            raise InputError(
                f"{name} always uses the {own.regularizer.name} regularizer; "
                f"for another one, use the algorithm {own.algorithm}"
            )
    return rule


def rule_options(rule: Any) -> dict[str, str] | None:
    """Return the exact arguments of `named_rule` that rebuild the rule, if there are such."""
    if type(rule) in _WITHOUT_STEPS:
        return {"algorithm": rule.name.lower()}
    step = rule.step_size if type(rule) in ALGORITHMS.values() else None
    if isinstance(step, Adaptive):
        texts = {"adaptive": fraction_text(step.epsilon)}
    elif isinstance(step, Decaying):
        texts = {"eta": step.eta.text, "decay": fraction_text(step.power)}
    elif isinstance(step, Constant):
        texts = {"eta": step.eta.text}
    else:
        return None
    return {"algorithm": rule.algorithm, "regularizer": rule.regularizer.name, **texts}


def _step_size(eta: Exact, adaptive: Exact, decay: Exact) -> Exact:
    if adaptive is not None:
        if eta is not None or decay is not None:
            raise InputError("adaptive steps take the place of eta and decay; give one kind only")
        return Adaptive(adaptive)
    eta = mirror.DEFAULT_ETA if eta is None else eta
    return eta if decay is None else Decaying(eta, decay)
