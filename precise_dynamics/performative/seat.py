"""One player of a game, whose loss and response are evaluated on batches."""

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from precise_dynamics.base.errors import InputError
from precise_dynamics.base.numbers.exact import to_count
from precise_dynamics.base.numbers.floats import Floats
from precise_dynamics.base.text import abbreviate
from precise_dynamics.performative import loops
from precise_dynamics.performative.arrays import (
    call,
    column,
    entries,
    not_finite,
    point_text,
    positive_number,
)
from precise_dynamics.performative.draws import Draws
from precise_dynamics.performative.players import Loss, Normal, Player, Simulator
from precise_dynamics.performative.sets import MAX_DIMENSION

if TYPE_CHECKING:
    from precise_dynamics.performative.formulas import BatchFormula


class Seat:
    """A player within a game. Every result is checked, and every error names the player."""

    def __init__(self, label: str, player: Player, block: slice, symbols: Sequence[Any]) -> None:
        self.label, self.block, self.size = label, block, block.stop - block.start
        self.action_set, self._rows = player.action_set, range(block.start, block.stop)
        counted = isinstance(player.data, Integral)
        self.data_size = to_count(
            player.data if counted else len(entries(player.data)), "the data's size", MAX_DIMENSION
        )
        self._read_loss(player, symbols)
        self._read_response(player.response, symbols)

    def _read_loss(self, player: Player, symbols: Sequence[Any]) -> None:
        self.loss: Loss | BatchFormula
        if isinstance(player.loss, Loss):
            self.loss = player.loss
            self._watches_value = player.loss.value is not None
        elif callable(player.loss) and not hasattr(player.loss, "free_symbols"):
            raise InputError("give a function as Loss(value, action_gradient, data_gradient)")
        elif isinstance(player.data, Integral):
            raise InputError("a symbolic loss needs the symbols of the data, as in data=[z1, z2]")
        else:
            from precise_dynamics.performative.formulas import read_formula

            self.loss = read_formula(player.loss, "the loss", 1, symbols, player.data)
            rows = [*self._rows, *range(len(symbols), len(self.loss.symbols))]
            self._gradient = self.loss.derivatives(rows)
            self._watches_value = self.loss.may_be_undefined()

    def _read_response(self, response: Any, symbols: Sequence[Any]) -> None:
        self.response: Simulator | BatchFormula | None
        if isinstance(response, Normal):
            from precise_dynamics.performative.formulas import read_formula

            self.response = read_formula(
                response.mean, "the mean response", self.data_size, symbols
            )
            self._jacobian = self.response.derivatives(self._rows)
            self.deviations = [
                positive_number(value, "the noise's deviation", or_zero=True)
                for value in entries(response.deviation)
            ]
            if len(self.deviations) == 1:
                self.deviations *= self.data_size
            if len(self.deviations) != self.data_size:
                raise InputError(
                    f"there are {len(self.deviations)} deviations for data of size {self.data_size}"
                )
            self._noise = column(self.deviations)
        elif response is None or isinstance(response, Simulator):
            self.response = response
        elif callable(response) and not hasattr(response, "free_symbols"):
            self.response = Simulator(response)
        else:
            raise InputError("the response must be a function, a Simulator or Normal(mean, noise)")

    def observe(self, x: Floats, draws: Draws) -> Floats:
        """Return a sample of the data at x."""
        response = self.response
        if response is None:
            raise InputError(f"{self.label}: there is no response; give one, or use a Session")
        if isinstance(response, Simulator):
            name, shape = f"{self.label}: the simulator's result", (self.data_size,)
            return call(response.sample, response.vectorized, shape, name, x, draws=draws)
        mean = self._evaluate(response, x, "the mean response")
        mean += self._noise * draws.normal(self.data_size)
        return mean

    def jacobian(self, x: Floats) -> Floats:
        """Return the mean response's derivative in the player's own action."""
        response, shape = self.response, (self.data_size, self.size)
        if response is not None and not isinstance(response, Simulator):
            return self._evaluate(self._jacobian, x, "the Jacobian").reshape(*shape, -1)
        if response is None or response.jacobian is None:
            raise InputError(f"{self.label}: the oracle needs Simulator(sample, jacobian)")
        return call(response.jacobian, response.vectorized, shape, f"{self.label}: the Jacobian", x)

    def value(self, x: Floats, z: Floats) -> Floats:
        if isinstance(self.loss, Loss):
            return self._call_loss(self.loss, "value", 1, x, z)
        return self._evaluate(self.loss, np.concatenate((x, z)), "the loss")

    def gradients(self, x: Floats, z: Floats) -> tuple[Floats, Floats]:
        """Return the loss's gradients in the player's own action and in the data."""
        if self._watches_value:
            # A gradient can be finite where its loss is not, as 1/x is for log x.
            self.value(x, z)
        if isinstance(self.loss, Loss):
            return (
                self._call_loss(self.loss, "action_gradient", self.size, x, z),
                self._call_loss(self.loss, "data_gradient", self.data_size, x, z),
            )
        both = self._evaluate(self._gradient, np.concatenate((x, z)), "the loss's gradient")
        return both[: self.size], both[self.size :]

    def _call_loss(self, loss: Loss, part: str, size: int, x: Floats, z: Floats) -> Floats:
        function = getattr(loss, part)
        if function is None:
            raise InputError(f"{self.label}: this method needs the loss's {part}")
        return call(function, loss.vectorized, (size,), f"{self.label}: the loss's {part}", x, z)

    def _evaluate(self, formula: "BatchFormula", batch: Floats, name: str) -> Floats:
        try:
            values = formula(batch)
        except (ArithmeticError, NameError, NotImplementedError, TypeError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"{self.label}: NumPy cannot evaluate {name}: {reason}") from error
        if not loops.all_finite(values):
            run = np.isfinite(values).all(axis=0).argmin()
            names = abbreviate(", ".join(map(str, formula.symbols)))
            place = f"{name} at ({names}) = {point_text(batch[:, run])}"
            raise not_finite(values[:, run], f"{self.label}: {place}")
        return values
