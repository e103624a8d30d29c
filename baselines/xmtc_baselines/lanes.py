"""This module evaluates and updates sixteen linear models at once, with SIMD instructions.

Each model takes one lane, that is, one column of a float32 weight matrix of shape (features, 16).
The weights of one feature then fill one cache line and take one or two vector instructions, so
sixteen models cost little more than one. numba does not keep such a short row in a register by
itself, so three intrinsics express the operations in LLVM's portable vector type.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, models, register_model

from xmtc_baselines.jit import Int, kernel
from xmtc_baselines.sparse import Rows, span

LANES = 16

_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):
    """This is numba's type for a vector of sixteen float32 values that is held in registers."""


_VECTOR = _VectorType("Lanes")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    """This tells numba to represent a `_VectorType` as an LLVM vector."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit the code that computes a pointer to one row of a contiguous float32 array.

    The array and the row's index are the first two arguments of the calling intrinsic.
    """
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, _LLVM_VECTOR.as_pointer()), [arguments[1]])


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


@intrinsic
def _add_scaled(typing_context: Any, total: Any, scale: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, scale, vector = arguments
        scales = ir.Constant(_LLVM_VECTOR, None)
        for lane in range(LANES):
            scales = builder.insert_element(scales, scale, ir.IntType(32)(lane))
        product = builder.fmul(scales, vector, flags=["contract"])
        return builder.fadd(total, product, flags=["contract"])

    return _VECTOR(_VECTOR, types.float32, _VECTOR), emit


@kernel()
def zeros(n_features: int) -> np.ndarray:
    """Return zero weights of shape (features, LANES), with each row aligned to a cache line."""
    memory = np.zeros((n_features + 1) * LANES, np.float32)
    start = -np.int64(memory.ctypes.data // 4) % LANES
    return memory[start : start + n_features * LANES].reshape(n_features, LANES)


@kernel()
def dot(X: Rows, row: Int, weights: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to X[row] @ weights."""
    out[:] = 0
    total = _load(out, 0)
    for p in span(X.indptr, row):
        total = _add_scaled(total, X.data[p], _load(weights, X.indices[p]))
    _store(out, 0, total)


@kernel()
def add_row(X: Rows, row: Int, scales: np.ndarray, weights: np.ndarray) -> None:
    """Add outer(X[row], scales) to `weights`."""
    vector = _load(scales, 0)
    for p in span(X.indptr, row):
        feature = X.indices[p]
        _store(weights, feature, _add_scaled(_load(weights, feature), X.data[p], vector))
