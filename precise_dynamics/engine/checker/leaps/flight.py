"""First rounds, least values and sums over a tube, by halving it down to single rounds."""

import bisect
import heapq
from collections.abc import Iterator
from contextlib import suppress

from flint import arb, arb_poly

from precise_dynamics.base.errors import Undecided
from precise_dynamics.engine.checker.balls import require_finite
from precise_dynamics.engine.checker.hints import Leap
from precise_dynamics.engine.checker.leaps.models import Model, ahead, constant, size
from precise_dynamics.engine.checker.leaps.tube import Leaper, place
from precise_dynamics.engine.checker.parallelepiped import Parallelepiped
from precise_dynamics.engine.checker.proved import Trail
from precise_dynamics.engine.guesses import curves_series, curves_sweep
from precise_dynamics.engine.programs import stepping
from precise_dynamics.engine.programs.values import Value, Watch

_MAX_PARTS = 10_000


class Flight:
    """A proved leap: the numbers of every round of its tube, given those of round t.

    The hint's accuracy only says when to stop halving. The leaper's precision must be in force.
    """

    def __init__(
        self,
        leaper: Leaper,
        hint: Leap,
        t: int,
        numbers: list[arb],
        start: Parallelepiped | None,
        trail: Trail | None,
    ) -> None:
        self.system, self.models, self.hint, self.trail = leaper.system, leaper.models, hint, trail
        self.tube = leaper.tube(t, numbers[: self.system.dimension], hint)
        self.landing = start and leaper.carry(self.tube, start, hint)
        self.accuracy, self._opening = hint.accuracy, numbers[self.system.dimension :]
        self._entries = [
            (tally, tally.term if tally.term.size is None else tally.term[index])
            for tally in self.system.tallies
            for index in range(tally.term.size or 1)
        ]
        self._sums: dict[int, list[tuple[int, int, Model]]] = {}

    def numbers(self, t: int) -> list[arb]:
        """Enclose the state and the tallies of round t."""
        return [*self.tube.state(t), *(self.tally(i, t) for i in range(len(self._entries)))]

    def tally(self, index: int, t: int) -> arb:
        (tally, term), opening = self._entries[index], self._opening[index]
        first = max(tally.since, self.tube.origin)
        if t <= first:
            return opening
        if tally.kind == "least":
            return self.least(term, first, t - 1, opening if tally.since < first else None)
        if index not in self._sums:
            self._sums[index] = list(self._running_sum(term, first, opening))
        parts = self._sums[index]
        low, high, total = parts[bisect.bisect_left(parts, t, key=lambda part: part[1])]
        return total.polynomial(place(t, low, high))

    def value(self, quantity: Value, t: int) -> arb:
        tallies = [self.tally(i, t) if is_used else arb(0) for i, is_used in self._used(quantity)]
        numbers = [*self.tube.state(t), *tallies]
        (ball,) = stepping.evaluate(self.models.balls, self.system, t, numbers, [quantity])
        require_finite([ball])
        return arb(ball)

    def first(self, watch: Watch, first: int, last: int) -> int | None:
        """Halve, earliest part first. A part is dropped only if all of it fails the watch."""
        pending = [(first, last)]
        for _ in range(_MAX_PARTS):
            if not pending:
                return None
            low, high = pending.pop()
            if low == high:
                if stepping.is_met(self.models.balls, watch, self.value(watch.quantity, low)):
                    return low
            elif not self._fails_throughout(watch, low, high):
                middle = (low + high) // 2
                pending += [(middle + 1, high), (low, middle)]
        raise Undecided("a watched quantity stays too near its threshold")

    def _fails_throughout(self, watch: Watch, low: int, high: int) -> bool:
        for model, slack in self._models(watch.quantity, low, high):
            top = model.ends()[1]
            if model.sign() < 0 or (watch.strict and top <= 0):
                return True
            if top > 4 * slack:
                break
        return False

    def least(self, quantity: Value, first: int, last: int, earlier: arb | None = None) -> arb:
        """The least value is at most any round's, and at least the lowest bound of any part."""
        best = self.value(quantity, first) if earlier is None else earlier
        parts = [(arb.neg_inf(), first, last)]
        for _ in range(_MAX_PARTS):
            if not parts or parts[0][0] >= best - self._tolerance(best):
                return best.union(best.min(parts[0][0])) if parts else best
            _, low, high = heapq.heappop(parts)
            best = best.min(self.value(quantity, low)).min(self.value(quantity, high))
            if high - low < 2:
                continue
            bound, enough = arb.neg_inf(), best - self._tolerance(best)
            for model, slack in self._models(quantity, low, high):
                bound = model.ends()[0]
                if not bound < enough <= bound + 4 * slack:
                    break
            middle = (low + high) // 2
            for part in [(low, high)] if bound >= enough else [(low, middle), (middle, high)]:
                heapq.heappush(parts, (bound, *part))
        raise Undecided("a quantity has too many troughs in one leap")

    def _running_sum(self, term: Value, first: int, total: arb) -> Iterator[tuple[int, int, Model]]:
        """Yield parts from `first` to the end, each with a model of the total before each round."""
        pending = [(first, self.tube.end)]
        for _ in range(_MAX_PARTS):
            if not pending:
                return
            low, high = pending.pop()
            ends = [self.value(term, t) for t in (low, high)]
            found = [(constant(ends[0]), arb(0))] if high == low + 1 else []
            found = found or list(self._models(term, low, high))
            if found and found[-1][1] <= sum(map(self._tolerance, ends)):
                running = _summed(found[-1][0], high - low) + constant(total)
                total = running.polynomial(arb(1))
                yield low, high, running
            else:
                pending += [((low + high) // 2, high), (low, (low + high) // 2)]
        raise Undecided("a sum has too many kinks in one leap")

    def _tolerance(self, ball: arb) -> arb:
        return (64 * ball.rad() + (1 + abs(ball)) * arb((1, -self.accuracy))).upper()

    def _models(self, quantity: Value, low: int, high: int) -> Iterator[tuple[Model, arb]]:
        """Yield models on these rounds and their radii, of rising degree while that helps."""
        terms, before = 6, arb.pos_inf()
        with suppress(Undecided):
            # The degree is what bounds a leap's memory.
            while terms <= min(2 * self.accuracy, 8 * self.hint.degree) + 6:
                with curves_series.terms(terms):
                    model = self._model(quantity, low, high)
                    slack = model.polynomial(arb(1)).rad()
                require_finite([slack])
                yield model, slack
                if not arb((1, -self.accuracy)) < slack < before / 4:
                    return
                terms, before = 2 * terms, slack

    def _model(self, quantity: Value, low: int, high: int) -> Model:
        tallies = [
            self._tally_model(index, low, high) if is_used else self.models.zero
            for index, is_used in self._used(quantity)
        ]
        clock = Model(arb_poly([arb(low + high) / 2, arb(high - low) / 2]))
        run = self.models.compile(self.system.program([quantity]))
        model: Model = run([*self.tube.states(low, high), *tallies, clock])[0][0]
        return model

    def _tally_model(self, index: int, low: int, high: int) -> Model:
        """Once it has begun, a least value only falls, so it stays between its ends."""
        (tally, term), start = self._entries[index], constant(self.tally(index, low))
        if high <= tally.since:
            return start
        if low <= tally.since:
            raise Undecided("the tally begins within these rounds")
        if tally.kind == "least":
            return constant(start.polynomial[0].union(self.tally(index, high)))
        return start + _summed(self._model(term, low, high), high - low)

    def _used(self, quantity: Value) -> list[tuple[int, bool]]:
        needed = set(self.system.program([quantity]).nodes)
        return [(index, tally.variable in needed) for index, (tally, _) in enumerate(self._entries)]


def _summed(term: Model, rounds: int) -> Model:
    """For any S, the terms before τ add up to S(τ) − S(−1), give or take each round's defect."""
    total = curves_sweep.summed(term.polynomial, rounds)
    defect = size(ahead(total, rounds) - total - term.polynomial)
    return Model(total - total(arb(-1))).widened(rounds * defect)
