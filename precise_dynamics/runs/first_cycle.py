"""The stage times of Cai et al. on A_δ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from precise_dynamics.base.budget import MAX_STEPS, Limits, Progress
from precise_dynamics.base.display import STAGE_DIGITS, Cell, Displayed
from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.base.numbers.digits import to_text
from precise_dynamics.base.numbers.exact import Exact, count_text
from precise_dynamics.engine.checker import Proved
from precise_dynamics.engine.checker.hints import Hint
from precise_dynamics.engine.programs.values import Watch
from precise_dynamics.games import a_delta
from precise_dynamics.learners import Rule
from precise_dynamics.learners.step_sizes import Adaptive, Constant, Decaying, nominal_eta
from precise_dynamics.play.setup import Setup, Start
from precise_dynamics.play.stages import STAGE_MEANINGS, delta_of, stage_rounds
from precise_dynamics.runs.game_orbit import GameOrbit

# The search for T2 must fit within the most rounds that a run may have.
SMALLEST_DELTA = Fraction(1, 10**80)
# OMWU reaches T3 after about 5/(ηδ) rounds. A search gives up after this many times as long.
_PATIENCE = 10**12


@dataclass(frozen=True, repr=False)
class StageTimes(Displayed):
    """The rounds that divide the first cycle on A_δ (Cai et al., arXiv 2406.10631).

    Let x and y be the weights on the first actions. Ts is the first round with x ≥ 3/4, and T1 the
    first with x ≥ 1/(1+δ). T2 is the first after T1 with y ≥ 1/(2+2δ). T3 ends the unbroken run
    from T2 on with x ≥ 1/(1+δ), and is T2 − 1 if that run is empty. The gap is that of round T3.

    >>> from precise_dynamics import OMWU
    >>> stage_times(0.1, OMWU()).T2
    306
    """

    Ts: int
    T1: int
    T2: int
    T3: int
    gap: Any
    digits: int
    certified: bool
    parameters: dict[str, Any] = field(compare=False)
    """The game and the rules, as in a saved run."""
    proof: tuple[int, list[Hint]] | None = field(compare=False)
    """The precision and the hints from which the checker proved it."""

    @property
    def times(self) -> dict[str, int]:
        return {"Ts": self.Ts, "T1": self.T1, "T2": self.T2, "T3": self.T3}

    def as_text(self) -> dict[str, Any]:
        return {**self.times, "gap": to_text(self.gap), "certified": self.certified}

    def table_rows(self) -> list[list[Cell]]:
        rows = [[name, getattr(self, name), meaning] for name, meaning in STAGE_MEANINGS.items()]
        return [["", "value", "meaning"], *rows]

    def _caption(self) -> str:
        return f"stage times, {'proved' if self.certified else 'not proved'}"

    def __repr__(self) -> str:
        return f"<StageTimes {', '.join(f'{k}={getattr(self, k)}' for k in self.as_text())}>"


def stage_times(
    delta: Exact,
    rule: Rule | Sequence[Rule],
    *,
    digits: Exact = STAGE_DIGITS,
    arithmetic: str = "arb",
    rule_y: Rule | None = None,
    start_x: Start = None,
    start_y: Start = None,
    starts: Iterable[Start] | None = None,
    alternate: bool | None = None,
    limits: Limits | None = None,
    progress: Progress | None = None,
) -> StageTimes:
    """Find the rounds that divide the first cycle on A_δ (Cai et al., Section 3).

    The options are those of `simulate`. With "arb", every round before a stage time is proved not
    to be it.

    >>> from precise_dynamics import OMWU
    >>> stage_times("0.01", OMWU(eta=0.1)).T2
    2633
    """
    setup = Setup.checked(
        a_delta(delta),
        rule,
        rule_y=rule_y,
        start_x=start_x,
        start_y=start_y,
        starts=starts,
        alternate=alternate,
    )
    orbit = stage_orbit(setup, digits, arithmetic=arithmetic, limits=limits, progress=progress)
    return find_stages(orbit)


def stage_orbit(setup: Setup, digits: Exact = STAGE_DIGITS, **options: Any) -> GameOrbit:
    """Return an orbit on A_δ that is sized for the first cycle."""
    if (delta := delta_of(setup.game)) < SMALLEST_DELTA:
        raise InputError(f"for stage times, delta must be at least {float(SMALLEST_DELTA)}")
    etas = [nominal_eta(rule) or Fraction(1, 10) for rule in setup.rules]
    steps = [getattr(rule, "step_size", None) for rule in setup.rules]
    # Steps that shrink like 1/√t may square the time that y takes to creep back.
    may_shrink = any(isinstance(step, Adaptive | Decaying) for step in steps) or any(
        getattr(rule, "has_step_function", False) for rule in setup.rules
    )
    horizon = int(5 / delta ** (1 + may_shrink) / min(*etas, Fraction(1)))
    orbit = GameOrbit(setup, digits, min(horizon, MAX_STEPS), **options)
    # From uniform starts, round 1 alone sets y back by 1/4, and it regains at most δ a round.
    is_usual = all(isinstance(step, Constant) for step in steps) and not setup.alternate
    fewest, limit = int(1 / (4 * delta * max(*etas, Fraction(1)))), orbit.limits.search_rounds
    if (
        is_usual
        and len({*sum(setup.starts, ())}) == 1
        and fewest > limit
        and not orbit.front.can_leap
    ):
        raise LimitError(
            f"T2 is some {count_text(fewest)} rounds away or more, and a search plays at most "
            f"{limit:,} one by one; --arithmetic arb can leap over them"
        )
    return orbit


def find_stages(orbit: GameOrbit) -> StageTimes:
    last, proofs = orbit.horizon * _PATIENCE, []

    def first(name: str, watch: Watch, start: int) -> int:
        try:
            found = orbit.find(watch, start, last)
        except LimitError as error:
            raise LimitError(f"{name} was not found: {error}") from None
        if not found:
            raise LimitError(f"{name} does not come by round {count_text(last)}, the limit")
        proofs.append(isinstance(found, Proved))
        return found[0]

    with orbit.request():
        times = stage_rounds(orbit.dynamics, first)
        final = orbit.iterate(times["T3"])
        # The search for T3 ends one round after it.
        trail = getattr(orbit.numbers(times["T3"] + 1), "trail", None)
    certified = final.certified and all(proofs)
    parameters = {key: value for key, value in orbit.parameters().items() if key != "steps"}
    proof = trail and (trail.bits, trail.hints())
    return StageTimes(
        **times,
        gap=final.gap,
        digits=orbit.digits,
        certified=certified,
        parameters=parameters,
        proof=proof,
    )
