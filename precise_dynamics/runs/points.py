"""One point of a sweep: checked, named by its exact parameters, and computed."""

from dataclasses import dataclass
from typing import Any, Self

from precise_dynamics.engine.dynamics import Dynamics
from precise_dynamics.engine.fingerprint import fingerprint
from precise_dynamics.engine.iterate import iterate_at
from precise_dynamics.engine.orbit import Limits, Orbit
from precise_dynamics.engine.setup import Setup
from precise_dynamics.engine.trajectory import result_text
from precise_dynamics.errors import InputError, LimitError
from precise_dynamics.games import Game
from precise_dynamics.runs.choices import Options, chosen_precision, chosen_setup, chosen_steps
from precise_dynamics.runs.documents import checksum
from precise_dynamics.runs.saved_runs import describe_setup
from precise_dynamics.runs.stages import stage_times

Result = dict[str, Any]


@dataclass(frozen=True)
class Point:
    """A run of so many steps or, without them, a search for the stage times."""

    setup: Setup
    steps: int | None
    digits: int
    arithmetic: str
    limits: Limits | None

    @classmethod
    def checked(cls, kind: str, game: Game, options: Options, limits: Limits | None) -> Self:
        steps, digits = (chosen_steps(options), 1000) if kind == "run" else (None, 20)
        precision = chosen_precision(options, digits)
        return cls(chosen_setup(game, options), steps, limits=limits, **precision)

    def key(self) -> str:
        """Hash what the result depends on, however it was spelt."""
        described = describe_setup(self.setup)
        if "own" in described["rule"] | described["rule_y"]:
            described["program"] = fingerprint(Dynamics(self.setup))
        return checksum([described, self.steps, self.digits, self.arithmetic])

    def result(self) -> Result:
        """Compute the point. A failure is a result too, so that it stops no other point."""
        options: dict[str, Any] = {"arithmetic": self.arithmetic, "limits": self.limits}
        try:
            if self.steps is None:
                delta, rule = self.setup.game.delta, self.setup.rules[0]
                return stage_times(delta, rule, digits=self.digits, **options).as_text()
            orbit = Orbit(self.setup, self.digits, self.steps, **options)
            return result_text(orbit, iterate_at(orbit, self.steps))
        except Exception as error:
            return failure(error)


def failure(error: Exception) -> Result:
    return {"error": str(error) if isinstance(error, InputError | LimitError) else repr(error)}
