"""Numba operations on a number, or on `LANES` numbers at once.

Left to itself, LLVM vectorises short loops badly, and sums only in an order of its choosing.
Here the order is fixed, so that all kernels for one dynamics give the same bits.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from precise_dynamics.engine.arithmetics.float64.source import LANES
from precise_dynamics.engine.programs.operations import ELEMENTARY

Emitter = Callable[..., Any]
"""Takes an LLVM builder and operands of one type, and returns the result."""

_DOUBLE, _INDEX, _WORD = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
_VECTOR, _WORDS = ir.VectorType(_DOUBLE, LANES), ir.VectorType(_WORD, LANES)
_LOG_2_HEAD, _LOG_2_TAIL = float.fromhex("0x1.62e42feep-1"), float.fromhex("0x1.a39ef35793c76p-33")
# Adding this rounds to an integer, and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2.0**52


class _LanesType(types.Type):
    """Numba's name for an LLVM vector."""


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _like(value: Any, number: float) -> Any:
    is_vector = isinstance(value.type, ir.VectorType)
    return ir.Constant(value.type, [number] * LANES if is_vector else number)


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _spread(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    return _shuffled(builder, builder.insert_element(empty, value, _INDEX(0)), [0] * LANES)


def _call(name: str, builder: Any, *args: Any) -> Any:
    kind = ir.FunctionType(args[0].type, [arg.type for arg in args])
    declared = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(declared, args)


def _instruction(name: str, builder: Any, *args: Any) -> Any:
    suffix = f"v{LANES}f64" if args[0].type == _VECTOR else "f64"
    return _call(f"llvm.{name}.{suffix}", builder, *args)


def _from_libm(name: str, builder: Any, *args: Any) -> Any:
    if args[0].type != _VECTOR:
        return _call(name, builder, *args)
    result = args[0]
    for lane in map(_INDEX, range(LANES)):
        entry = _call(name, builder, *(builder.extract_element(arg, lane) for arg in args))
        result = builder.insert_element(result, entry, lane)
    return result


def _extreme(comparison: str, builder: Any, first: Any, second: Any) -> Any:
    """A NaN on either side wins, so that no fault is hidden."""
    chosen = builder.select(builder.fcmp_ordered(comparison, first, second), first, second)
    return builder.select(builder.fcmp_unordered("uno", first, first), first, chosen)


_minimum, _maximum = partial(_extreme, "<"), partial(_extreme, ">")


def _clip(builder: Any, value: Any, low: float = 0.0, high: float = 1.0) -> Any:
    return _minimum(builder, _like(value, high), _maximum(builder, _like(value, low), value))


def _where(builder: Any, test: Any, if_positive: Any, otherwise: Any) -> Any:
    zero = _like(test, 0.0)
    otherwise_or_nan = builder.select(builder.fcmp_ordered("<=", test, zero), otherwise, test)
    return builder.select(builder.fcmp_ordered(">", test, zero), if_positive, otherwise_or_nan)


def _exp(builder: Any, x: Any) -> Any:
    """Return 2ᵏ·exp(r), where x = k log 2 + r, to within an ulp."""
    if x.type != _VECTOR:
        return _call("exp", builder, x)
    fused, number = partial(_instruction, "fmuladd", builder), partial(_like, x)
    x = _clip(builder, x, -746.0, 710.0)
    rounded = fused(x, number(1 / math.log(2)), number(_ROUNDER))
    k = builder.fsub(rounded, number(_ROUNDER))
    r = fused(k, number(-_LOG_2_TAIL), fused(k, number(-_LOG_2_HEAD), x))

    # Taylor's terms are paired off, as Estrin did, because a round waits for this result.
    terms = [number(1 / math.factorial(degree)) for degree in range(2, 14)]
    power = r
    while len(terms) > 1:
        pairs = [fused(terms[i + 1], power, terms[i]) for i in range(0, len(terms) - 1, 2)]
        terms, power = pairs + terms[2 * len(pairs) :], builder.fmul(power, power)
    result = builder.fadd(fused(builder.fmul(r, r), terms[0], r), number(1.0))

    # 2ᵏ may be out of range, so it comes as two factors.
    whole = builder.sub(*(builder.bitcast(v, _WORDS) for v in (rounded, number(_ROUNDER))))
    half = builder.ashr(whole, _like(whole, 1))
    for exponent in (half, builder.sub(whole, half)):
        bits = builder.shl(builder.add(exponent, _like(whole, 1023)), _like(whole, 52))
        result = builder.fmul(result, builder.bitcast(bits, _VECTOR))
    return result


def _entrywise(emit: Emitter, arity: int) -> Any:
    """Make an operation whose result has lanes if any operand does."""

    def typed(*kinds: Any) -> Any:
        result = _lanes if _lanes in kinds else types.float64

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, *(_spread(builder, a) if result == _lanes else a for a in args))

        return result(*(kind if kind == _lanes else types.float64 for kind in kinds)), generate

    # Numba reads the number of operands from the function's parameters.
    by_arity = (
        lambda _, a: typed(a),
        lambda _, a, b: typed(a, b),
        lambda _, a, b, c: typed(a, b, c),
    )
    return intrinsic(by_arity[arity - 1])


def _across(combine: Emitter) -> Any:
    """Make an operation that folds the lanes into one number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (vector,) = args
        while half := vector.type.count // 2:
            parts = (_shuffled(builder, vector, list(range(i, i + half))) for i in (0, half))
            vector = combine(builder, *parts)
        return builder.extract_element(vector, _INDEX(0))

    return intrinsic(lambda _, vector: (types.float64(_lanes), generate))


def _address(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), _VECTOR.as_pointer())


def _pointer(_: Any, address: Any) -> Any:
    """Take `array.ctypes.data`. An array would test each index for being negative."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], _DOUBLE.as_pointer())

    return types.CPointer(types.float64)(address), generate


def _load(_: Any, pointer: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(builder, *args), align=8, typ=_VECTOR)

    return _lanes(pointer, types.int64), generate


def _store(_: Any, pointer: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(builder, *args[:2]), align=8)

    return types.void(pointer, types.int64, _lanes), generate


def _filled(_: Any, number: Any) -> Any:
    return _lanes(types.float64), lambda context, builder, signature, args: _spread(builder, *args)


def _first(_: Any, count: Any, vector: Any, filler: Any) -> Any:
    """Keep the first lanes, and fill the rest: those past a vector's end hold anything."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kept = builder.icmp_signed("<", _WORDS(list(range(LANES))), _spread(builder, args[0]))
        return builder.select(kept, args[1], _spread(builder, args[2]))

    return _lanes(types.int64, _lanes, types.float64), generate


def _is_finite(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = _instruction("fabs", builder, *args)
        finite = builder.fcmp_ordered("<", size, _like(size, math.inf))
        if value != _lanes:
            return finite
        mask = ir.IntType(LANES)
        return builder.icmp_signed("==", builder.bitcast(finite, mask), mask(-1))

    return types.boolean(value), generate


pointer_to = intrinsic(_pointer)
load, store, filled, first, is_finite = map(intrinsic, (_load, _store, _filled, _first, _is_finite))
add, sub = _entrywise(ir.IRBuilder.fadd, 2), _entrywise(ir.IRBuilder.fsub, 2)
mul, truediv = _entrywise(ir.IRBuilder.fmul, 2), _entrywise(ir.IRBuilder.fdiv, 2)
minimum, maximum = _entrywise(_minimum, 2), _entrywise(_maximum, 2)
neg, clip, where = _entrywise(ir.IRBuilder.fneg, 1), _entrywise(_clip, 1), _entrywise(_where, 3)
power = _entrywise(partial(_from_libm, "pow"), 2)
multiply_add = _entrywise(partial(_instruction, "fmuladd"), 3)
total, least = _across(ir.IRBuilder.fadd), _across(_minimum)
FUNCTIONS = {name: _entrywise(partial(_from_libm, name), 1) for name in ELEMENTARY}
FUNCTIONS.update(exp=_entrywise(_exp, 1), sqrt=_entrywise(partial(_instruction, "sqrt"), 1))
