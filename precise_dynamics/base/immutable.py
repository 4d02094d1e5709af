"""Objects that never change: a base class for them, and properties that are computed once."""

import functools
from typing import TYPE_CHECKING

# functools' own is needed to recognise such a property in a user's class.
AnyCachedProperty = functools.cached_property  # noqa: TID251

if TYPE_CHECKING:
    from functools import cached_property as cached_property  # noqa: TID251
else:

    class cached_property(AnyCachedProperty):
        """Takes no lock. That of Python 3.11 would deadlock with the lock on flint's precision.

        Two threads may both compute the value, and then both get the one that was stored first.
        """

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


class Immutable:
    """Built-in subclasses get attributes from `_initialise` alone. Users' subclasses stay free."""

    def _initialise(self, **attributes: object) -> None:
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: object) -> None:
        self._refuse_change(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self._refuse_change(name)
        super().__delattr__(name)

    def _refuse_change(self, name: str) -> None:
        if type(self).__module__.startswith("precise_dynamics."):
            kind = type(self).__name__
            raise AttributeError(f"cannot change {name}: {kind} is immutable; make a new one")
