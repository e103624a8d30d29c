"""This module evaluates and updates sixteen linear models at once, with SIMD instructions.

Each model takes one lane, that is, one column of a float32 weight matrix of shape (features, 16).
The weights of one feature then fill one cache line and take one or two vector instructions, so
sixteen models cost little more than one. numba does not keep such a short row in a register by
itself, so intrinsics express the operations in LLVM's portable vector type.

A wider model, such as an embedding, takes several blocks of sixteen lanes side by side.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from xmtc_baselines.jit import Int, kernel
from xmtc_baselines.sparse import Rows, span

LANES = 16
_AHEAD = 8  # A wide model's weights are fetched from memory this many features before their use.

_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_BYTES = ir.IntType(8).as_pointer()


class _VectorType(types.Type):
    """This is numba's type for a vector of sixteen float32 values that is held in registers."""


_VECTOR = _VectorType("Lanes")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    """This tells numba to represent a `_VectorType` as an LLVM vector."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit the code that computes a pointer to one block of a contiguous float32 array.

    Blocks are counted through the whole array, so with sixteen columns a block is a row. The array
    and the block's index are the first two arguments of the calling intrinsic.
    """
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, _LLVM_VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def _zero(typing_context: Any) -> Any:
    return _VECTOR(), lambda *_: ir.Constant(_LLVM_VECTOR, None)


@intrinsic
def _load(typing_context: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _VECTOR(array, types.intp), emit


@intrinsic
def _store(typing_context: Any, array: Any, row: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _VECTOR), emit


def _times(builder: Any, scale: Any, vector: Any) -> Any:
    """Emit the code that multiplies each lane of a vector by one number."""
    scales = ir.Constant(_LLVM_VECTOR, None)
    for lane in range(LANES):
        scales = builder.insert_element(scales, scale, ir.IntType(32)(lane))
    return builder.fmul(scales, vector, flags=["contract"])


@intrinsic
def _scaled(typing_context: Any, scale: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _times(builder, *arguments)

    return _VECTOR(types.float32, _VECTOR), emit


@intrinsic
def _add_scaled(typing_context: Any, total: Any, scale: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, scale, vector = arguments
        return builder.fadd(total, _times(builder, scale, vector), flags=["contract"])

    return _VECTOR(_VECTOR, types.float32, _VECTOR), emit


@intrinsic
def _add_square(typing_context: Any, total: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, vector = arguments
        square = builder.fmul(vector, vector, flags=["contract"])
        return builder.fadd(total, square, flags=["contract"])

    return _VECTOR(_VECTOR, _VECTOR), emit


@intrinsic
def _over_root(typing_context: Any, vector: Any, positive: Any) -> Any:
    """Return vector / sqrt(positive).

    The flag "fast" lets LLVM refine the processor's estimate of the inverse root. That is right to
    about 22 bits, and several times as fast as a root and a division.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_LLVM_VECTOR, [_LLVM_VECTOR])
        sqrt = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
        root = builder.call(sqrt, [arguments[1]], fastmath=["fast"])
        return builder.fdiv(arguments[0], root, flags=["fast"])

    return _VECTOR(_VECTOR, _VECTOR), emit


@intrinsic
def any_exceeds(typing_context: Any, array: Any, row: Any, limit: Any) -> Any:
    """Tell whether the magnitude of any lane in a block is above `limit`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_address(context, builder, signature, arguments), align=4)
        limits = _times(builder, arguments[2], ir.Constant(_LLVM_VECTOR, [1.0] * LANES))
        above = builder.fcmp_ordered(">", vector, limits)
        below = builder.fcmp_ordered(">", builder.fneg(vector), limits)
        bits = builder.bitcast(builder.or_(above, below), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(array, types.intp, types.float32), emit


@intrinsic
def _prefetch(typing_context: Any, array: Any, row: Any) -> Any:
    """Ask the processor to start loading a block into its cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), _BYTES)
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0i8")
        builder.call(prefetch, [address, number(0), number(2), number(1)])  # read, L2 cache, data

    return types.void(array, types.intp), emit


@kernel()
def zeros(n_features: int, blocks: int = 1) -> np.ndarray:
    """Return zero weights of shape (features, blocks * LANES), aligned to cache lines."""
    size = n_features * blocks * LANES
    memory = np.zeros(size + LANES, np.float32)
    start = -np.int64(memory.ctypes.data // 4) % LANES
    return memory[start : start + size].reshape(n_features, blocks * LANES)


@kernel(_nrt=False)
def dot(X: Rows, row: Int, weights: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to X[row] @ weights. Two sums run side by side, so that neither has to wait."""
    even = odd = _zero()
    p, end, one = np.uint64(X.indptr[row]), np.uint64(X.indptr[row + 1]), np.uint64(1)
    while p + one < end:
        even = _add_scaled(even, X.data[p], _load(weights, X.indices[p]))
        odd = _add_scaled(odd, X.data[p + one], _load(weights, X.indices[p + one]))
        p += one + one
    if p < end:
        even = _add_scaled(even, X.data[p], _load(weights, X.indices[p]))
    _store(out, 0, _add_scaled(even, np.float32(1), odd))


@kernel(_nrt=False)
def fetch_row(X: Rows, row: Int) -> None:
    """Start loading X[row] into the cache, for a use that comes soon."""
    for block in range(X.indptr[row] // LANES, X.indptr[row + 1] // LANES + 1):
        _prefetch(X.indices, block)
        _prefetch(X.data, block)


@kernel(_nrt=False)
def add_row(X: Rows, row: Int, scales: np.ndarray, weights: np.ndarray) -> None:
    """Add outer(X[row], scales) to `weights`."""
    vector = _load(scales, 0)
    for p in span(X.indptr, row):
        feature = X.indices[p]
        _store(weights, feature, _add_scaled(_load(weights, feature), X.data[p], vector))


@kernel(_nrt=False)
def wide_dot(X: Rows, row: Int, weights: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to X[row] @ weights, for weights of any number of blocks."""
    blocks = len(out) // LANES
    for block in range(blocks):
        _store(out, block, _zero())
    for p in span(X.indptr, row):
        first, x = X.indices[p] * blocks, X.data[p]
        later = X.indices[np.minimum(np.int64(p) + _AHEAD, len(X.indices) - 1)] * blocks
        for block in range(blocks):
            _prefetch(weights, later + block)
            _store(out, block, _add_scaled(_load(out, block), x, _load(weights, first + block)))


@kernel(_nrt=False)
def adagrad_step(
    X: Rows,
    row: Int,
    gradient: np.ndarray,
    rate: np.float32,
    weights: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Take an AdaGrad step, given the gradient with respect to X[row] @ weights.

    `squares` accumulates the squared gradients of the weights, and must be positive.
    """
    blocks = len(gradient) // LANES
    for p in span(X.indptr, row):
        first, x = X.indices[p] * blocks, X.data[p]
        later = X.indices[np.minimum(np.int64(p) + _AHEAD, len(X.indices) - 1)] * blocks
        for block in range(blocks):
            _prefetch(squares, later + block)
            _prefetch(weights, later + block)
            place, slope = first + block, _scaled(x, _load(gradient, block))
            square = _add_square(_load(squares, place), slope)
            stepped = _add_scaled(_load(weights, place), -rate, _over_root(slope, square))
            _store(squares, place, square)
            _store(weights, place, stepped)
