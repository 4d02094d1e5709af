"""One point of a sweep: checked, named by its exact parameters, and computed."""

from dataclasses import dataclass
from typing import Any, Self

from precise_dynamics.base.budget import Limits
from precise_dynamics.base.errors import InputError, LimitError
from precise_dynamics.games import Game
from precise_dynamics.play.dynamics import Dynamics
from precise_dynamics.play.setup import Setup
from precise_dynamics.runs import migrations
from precise_dynamics.runs.choices import Options, chosen_precision, chosen_setup, chosen_steps
from precise_dynamics.runs.game_orbit import GameOrbit
from precise_dynamics.runs.result_keys import refuse_taken_names
from precise_dynamics.runs.stages import find_stages, stage_orbit
from precise_dynamics.runs.storage.documents import checksum
from precise_dynamics.runs.trajectory import play_to_end, result_text

Result = dict[str, Any]

STAGE_DIGITS = 20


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
        steps, digits = (chosen_steps(options), 1000) if kind == "run" else (None, STAGE_DIGITS)
        precision = chosen_precision(options, digits)
        setup = chosen_setup(game, options)
        refuse_taken_names(setup, [*options, "read", "error"])  # The table's other columns.
        return cls(setup, steps, limits=limits, **precision)

    def key(self) -> str:
        """Hash what the result depends on, however it was spelt."""
        return self._hash(self.setup.to_json())

    def version1_key(self) -> str:
        """Return the key that release 0.1.0 gave it, which differs for a user's own rule."""
        described = self.setup.to_json()
        if own := [name for name in ("rule", "rule_y") if "own" in described.get(name, ())]:
            described |= {name: {"own": described[name]["own"]} for name in own}
            described["program"] = migrations.fingerprint(Dynamics(self.setup))
        return self._hash(described)

    def _hash(self, described: dict[str, Any]) -> str:
        return checksum([described, self.steps, self.digits, self.arithmetic])

    def result(self) -> Result:
        """Compute the point. A failure is a result too, so that it stops no other point."""
        options: dict[str, Any] = {"arithmetic": self.arithmetic, "limits": self.limits}
        try:
            if self.steps is None:
                return find_stages(stage_orbit(self.setup, self.digits, **options)).as_text()
            orbit = GameOrbit(self.setup, self.digits, self.steps, **options)
            return result_text(orbit, play_to_end(orbit))
        except Exception as error:
            return failure(error)


def failure(error: Exception) -> Result:
    return {"error": str(error) if isinstance(error, InputError | LimitError) else repr(error)}
