"""The ways in which a request can end without an answer."""


class InputError(ValueError):
    """The input is wrong. The message names the value and the remedy. Exit status 2."""


class Undefined(InputError):
    """A user's formula has no value in some round, as log(0) has none."""


class LimitError(RuntimeError):
    """A stated limit was reached before the answer was proved. Exit status 3."""


class Undecided(ArithmeticError):
    """Balls at this precision are too wide to settle a question; narrower ones may."""
