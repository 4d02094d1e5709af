"""A base for objects that results and saved runs know by their parameters."""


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
