"""The stage times of Cai et al. on A_δ."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from precise_dynamics.engine.dynamics import Watch
from precise_dynamics.engine.iterate import iterate_at
from precise_dynamics.engine.orbit import Limits, Orbit
from precise_dynamics.engine.pace import Progress
from precise_dynamics.engine.setup import Setup
from precise_dynamics.errors import InputError, LimitError
from precise_dynamics.forgetfulness import X_AT_TS, x_star, y_star
from precise_dynamics.games import a_delta
from precise_dynamics.learners import Rule
from precise_dynamics.learners.mirror import RegularizedRule
from precise_dynamics.learners.step_sizes import Constant, nominal_eta
from precise_dynamics.numbers.digits import MAX_DIGITS, decimal_text
from precise_dynamics.numbers.exact import Exact, count_text, to_count

SMALLEST_DELTA = Fraction(1, 10**80)
# A search gives up after this many times 1/(ηδ) rounds.
_PATIENCE = 10**12


@dataclass(frozen=True, repr=False)
class StageTimes:
    """With x and y the weights on the first actions:

    Ts is the first round with x ≥ 3/4, and T1 the first with x ≥ 1/(1+δ). T2 is the first
    after T1 with y ≥ 1/(2+2δ). T3 ends the unbroken run from T2 on with x ≥ 1/(1+δ), and is
    T2 − 1 if that run is empty. The gap is that of round T3.
    """

    Ts: int
    T1: int
    T2: int
    T3: int
    gap: Any
    digits: int
    certified: bool

    def as_text(self) -> dict[str, Any]:
        gap = decimal_text(self.gap, self.digits, significant=False)
        times = {"Ts": self.Ts, "T1": self.T1, "T2": self.T2, "T3": self.T3}
        return {**times, "gap": gap, "certified": self.certified}

    def __repr__(self) -> str:
        return f"<StageTimes {', '.join(f'{k}={v}' for k, v in self.as_text().items())}>"


def stage_times(
    delta: Exact,
    rule: Rule,
    *,
    digits: Exact = 20,
    arithmetic: str = "arb",
    limits: Limits | None = None,
    progress: Progress | None = None,
) -> StageTimes:
    """Find the stage times on A_δ. With `arb`, every round before each is proved not to be it."""
    orbit = stage_orbit(
        delta, rule, digits, arithmetic=arithmetic, limits=limits, progress=progress
    )
    return find_stages(orbit)


def stage_orbit(delta: Exact, rule: Rule, digits: Exact = 20, **options: Any) -> Orbit:
    """Return an orbit on A_δ that is sized for the first cycle."""
    setup = Setup.checked(a_delta(delta), rule)
    exact_delta = setup.game.delta
    assert exact_delta is not None
    if exact_delta < SMALLEST_DELTA:
        raise InputError(f"for stage times, delta must be at least {float(SMALLEST_DELTA)}")
    step = rule.step_size if isinstance(rule, RegularizedRule) else None
    eta: Fraction = nominal_eta(rule) or Fraction(1, 10)
    # Steps that shrink like 1/√t may square the time that y takes to creep back.
    creep = 1 / exact_delta if isinstance(step, Constant | None) else 1 / exact_delta**2
    horizon = min(int(5 * creep / min(eta, Fraction(1))), 10**100)
    orbit = Orbit(setup, to_count(digits, "digits", MAX_DIGITS), horizon, **options)
    # Round 1 alone sets y back by 1/4, or to its clip, and it regains at most δ a round.
    fewest = int(1 / (4 * exact_delta * max(eta, Fraction(1))))
    limit = orbit.limits.search_rounds
    if isinstance(step, Constant) and not orbit.front.can_leap and fewest > limit:
        raise LimitError(
            f"T2 is some {count_text(fewest)} rounds away or more, and a search plays at most "
            f"{limit:,} one by one; --arithmetic arb with --digits 20 can leap over them"
        )
    return orbit


def find_stages(orbit: Orbit) -> StageTimes:
    delta = orbit.dynamics.setup.game.delta
    if delta is None:
        raise InputError("stage times are defined only on the game A_δ")
    x, y = orbit.round.x[0], orbit.round.y[0]
    last = orbit.horizon * _PATIENCE

    def first(name: str, watch: Watch, start: int) -> int:
        try:
            found = orbit.first_round(watch, start, last)
        except LimitError as error:
            raise LimitError(f"{name} was not found: {error}") from None
        if found is None:
            raise LimitError(f"{name} does not come by round {count_text(last)}, the limit")
        return found

    # The lower threshold is passed first, so the other search can start there.
    thresholds = {"Ts": X_AT_TS, "T1": x_star(delta)}
    times, t = {}, 1
    for name in sorted(thresholds, key=thresholds.__getitem__):
        times[name] = t = first(name, Watch(x - thresholds[name]), t)
    t2 = first("T2", Watch(y - y_star(delta)), times["T1"] + 1)
    t3 = first("T3", Watch(thresholds["T1"] - x, strict=True), t2) - 1
    gap = iterate_at(orbit, t3).gap
    return StageTimes(times["Ts"], times["T1"], t2, t3, gap, orbit.digits, orbit.is_proved)
