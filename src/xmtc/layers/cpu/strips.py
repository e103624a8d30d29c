"""This module gives kernels the *strip*, a run of `WIDTH` floats that stays in vector registers.

numba keeps no array in registers, however short it is. A strip is LLVM's portable vector type, so
the same source compiles for any processor. Strips take `+`, `-`, `*` and `/`, with each other and
with numbers, and each operation acts on every one of their floats.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Seven strips must fit in the registers. numba's cache is keyed by these same features.
_FEATURES = numba.config.CPU_FEATURES
WIDTH = 64 if "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 16

_INTEGER = ir.IntType(32)
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(_INTEGER, WIDTH)


class _StripType(types.Type):
    """This is numba's type for a strip."""


_STRIP = _StripType("Strip")


@register_model(_StripType)
class _StripModel(models.PrimitiveModel):
    """This tells numba to represent a strip as an LLVM vector."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _on_strips(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Return a code generator that calls `emit(builder, *strips)`. Numbers fill a strip each."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        strips = []
        for kind, value in zip(signature.args, arguments, strict=True):
            if kind != _STRIP:
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(_FLOATS(None), number, _INTEGER(0))
                value = builder.shuffle_vector(first, first, _INTEGERS(None))
            strips.append(value)
        return emit(builder, *strips)

    return generate


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """Make an arithmetic operator work on strips."""
    type_callable(symbol)(lambda _: lambda a, b: _STRIP if _STRIP in (a, b) else None)
    generate = _on_strips(
        lambda builder, a, b: getattr(builder, instruction)(a, b, "", ["contract"])
    )
    for operands in [(_STRIP, _STRIP), (_STRIP, types.Number), (types.Number, _STRIP)]:
        lower_builtin(symbol, *operands)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, arguments: Any, to: Any) -> Any:
    """Emit a pointer to `matrix[row, column]`, which are the first three of the arguments."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    item = cgutils.get_item_pointer(context, builder, kind, matrix, arguments[1:3])
    return builder.bitcast(item, to.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return the strip `matrix[row, column : column + WIDTH]`, which must be contiguous."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _FLOATS), align=4)

    return _STRIP(matrix, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, strip: Any) -> Any:
    """Write a strip to where `load` reads it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, _FLOATS)
        builder.store(arguments[3], address, align=4)

    return types.void(matrix, types.intp, types.intp, _STRIP), emit


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Ask the processor to bring `matrix[row, column]` into its cache. It need not exist."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[_INTEGER] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0i8")
        builder.call(function, [address, *map(_INTEGER, (0, 2, 1))])  # to read, into L2, as data

    return types.void(matrix, types.intp, types.intp), emit


@intrinsic
def filled(_: Any, number: Any) -> Any:
    """Return a strip in which every float is `number`."""
    return _STRIP(number), _on_strips(lambda _, strip: strip)


@intrinsic
def if_above(_: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """Return `then` where `value` is above `limit` or one is NaN, and `otherwise` elsewhere."""

    def emit(builder: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_unordered(">", value, limit), then, otherwise)

    return _STRIP(value, limit, then, otherwise), _on_strips(emit)


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """Return 2 ** exponent, for whole exponents from -126 to 127."""

    def emit(builder: Any, exponent: Any) -> Any:
        # Adding 2 ** 23 moves a whole number to the lowest bits of a float.
        biased = builder.bitcast(builder.fadd(exponent, _FLOATS(2.0**23 + 127)), _INTEGERS)
        return builder.bitcast(builder.shl(biased, _INTEGERS(23)), _FLOATS)

    return _STRIP(_STRIP), _on_strips(emit)
