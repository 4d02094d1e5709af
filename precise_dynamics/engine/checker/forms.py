"""Exact linear forms in opaque atoms. Two numbers that have the same form are equal."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache, lru_cache
from weakref import WeakValueDictionary

from flint import fmpq, fmpq_mat

from precise_dynamics.base.immutable import cached_property

MAX_TERMS, MAX_BITS = 128, 2**16
"""A form with more terms, or with more bits in all, becomes an atom."""
# Relations with longer coefficients than this are usually accidents of one round.
_SHORT_BITS = 128
# A run that rests on a tie computes the same forms in every round.
_remembered = lru_cache(maxsize=2**14)


class Atom:
    """A number that its definition determines: the name of an operation, and the operands."""

    def __init__(self, definition: tuple[Hashable, ...]) -> None:
        self.definition, self.rank = definition, _rank(definition)


def _rank(part: Hashable) -> int:
    """Order the atoms alike in every process, so that a replay finds the same forms."""
    if isinstance(part, tuple | frozenset):
        return hash((tuple if isinstance(part, tuple) else frozenset)(map(_rank, part)))
    if isinstance(part, int | fmpq):
        return hash((part < 0, abs(part)))  # Python gives −1 and −2 the same hash.
    return int.from_bytes(part.encode()) if isinstance(part, str) else getattr(part, "rank", 0)


class Form(frozenset[tuple[Atom, fmpq]]):
    """A sum of atoms, each with a coefficient that is not zero."""

    @cached_property
    def constant(self) -> fmpq | None:
        return dict(self).get(_UNIT, fmpq(0)) if all(a is _UNIT for a, _ in self) else None

    @cached_property
    def bits(self) -> int:
        return max((coefficient.height_bits() for _, coefficient in self), default=0)


Relations = tuple[Form, ...]
"""Each number of a state, as a form in those that are free. A free one is its own `entry`."""

_ATOMS: WeakValueDictionary[Hashable, Atom] = WeakValueDictionary()


@_remembered
def atom(*definition: Hashable) -> Form:
    return Form([(_ATOMS.setdefault(definition, Atom(definition)), fmpq(1))])


@cache
def entry(place: int) -> Form:
    """Stand for a round's number in this place, counted from 1. Entry 0 is the number 1."""
    return atom("entry", place)


ZERO, ONE = Form(), entry(0)
((_UNIT, _),) = ONE


def combination(parts: Iterable[tuple[Form, fmpq | int]]) -> Form:
    terms: dict[Atom, fmpq] = {}
    for part, factor in parts:
        for name, coefficient in part:
            terms[name] = coefficient * factor + terms.get(name, 0)
    form = Form(term for term in terms.items() if term[1] != 0)
    is_small = len(form) <= MAX_TERMS and len(form) * form.bits <= MAX_BITS
    return form if is_small else atom("sum", form)


@_remembered
def constant(number: fmpq | int) -> Form:
    return combination([(ONE, number)])


@_remembered
def plus(first: Form, second: Form, sign: int) -> Form:
    return combination([(first, 1), (second, sign)])


@_remembered
def inverse(form: Form) -> Form:
    return constant(1 / form.constant) if form.constant else atom("inverse", form)


@_remembered
def times(first: Form, second: Form) -> Form:
    """Lemma (quotients): f/m = c + (f − cm)/m for any c.

    Here c is chosen to cancel one atom of m. The shares fᵢ/Σf then add up to the constant 1.
    """
    if len(first) * len(second) > MAX_TERMS:
        return atom("times", first, second)
    whole = ZERO
    match [(name.definition, coefficient) for name, coefficient in second]:
        case [(("inverse", Form() as divisor), scale)] if divisor:
            pivot, weight = max(divisor, key=lambda term: (term[0] is not _UNIT, term[0].rank))
            share = dict(first).get(pivot, 0) / weight
            whole = constant(share * scale)
            first = combination([(first, 1), (divisor, -share)])
    products = [(_product(a, b), p * q) for a, p in first for b, q in second]
    return combination([(whole, 1), *products])


def _product(first: Atom, second: Atom) -> Form:
    if _UNIT in (first, second):
        return Form([(second if first is _UNIT else first, fmpq(1))])
    return atom("product", frozenset([first, second]))


def coefficients(relations: Relations) -> list[list[fmpq]]:
    """Return the matrix M with state = M·(1, state). Only the free numbers have columns in it."""
    names = [name for place in range(len(relations) + 1) for name, _ in entry(place)]
    return [[terms.get(name, fmpq(0)) for name in names] for terms in map(dict, relations)]


def relations_of(state: Sequence[object]) -> Relations:
    """A rational is known exactly, and a ball is free."""
    known = (constant(n) if isinstance(n, fmpq) else entry(i) for i, n in enumerate(state, 1))
    return _shared_relations(tuple(known))


@lru_cache(maxsize=256)
def relations_after(before: Relations, forms: tuple[Form, ...]) -> Relations:
    """Return the relations among the next state's forms.

    If their coefficients are long, keep only those that also held in the round before.
    """
    found = _shared_relations(forms)
    if all(form.bits <= _SHORT_BITS for form in found):
        return found
    lasting = _shared_relations(forms, before)
    return found if lasting == before else lasting


def _shared_relations(*states: tuple[Form, ...]) -> Relations:
    """Lemma (elimination): row operations keep every linear relation among the columns."""
    rows = []
    for forms in states:
        columns = [dict(form) for form in (ONE, *forms)]
        rows += [[column.get(name, 0) for column in columns] for name in set().union(*columns)]
    reduced, rank = fmpq_mat(rows).rref()
    echelon = reduced.tolist()[:rank]
    free = [entry(next(place for place, v in enumerate(row) if v != 0)) for row in echelon]
    return tuple(
        Form((name, v) for ((name, _),), v in zip(free, column, strict=True) if v != 0)
        for column in list(zip(*echelon, strict=True))[1:]
    )
