"""What is done to features before a method sees them."""

from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array, hstack

from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.sparse import Rows, indicator, span

Scaling = Literal["none", "unit"]
SCALINGS = get_args(Scaling)


def scale(X: csr_array, scaling: Scaling) -> csr_array:
    return unit_rows(X) if scaling == "unit" else X


def unit_rows(X: csr_array) -> csr_array:
    """Each row divided by its Euclidean length. Rows of zeros stay as they are."""
    rows = Rows.of(X)
    return rows._replace(data=_unit_data(rows, squared_lengths(rows))).to_scipy()


def with_bias(X: csr_array) -> csr_array:
    """X with a last column of ones, whose weight is a linear model's intercept."""
    n = X.shape[0]
    return hstack([X, indicator(np.arange(n + 1), np.zeros(n), 1)], format="csr")


@kernel(fastmath=VECTORISE)
def squared_lengths(X: Rows) -> np.ndarray:
    """Of each row, in float64: the square of a float32 may not fit in one."""
    squares = np.empty(len(X.indptr) - 1)
    for row in range(len(squares)):
        total = 0.0
        for p in span(X.indptr, row):
            total += np.float64(X.data[p]) ** 2
        squares[row] = total
    return squares


@kernel()
def _unit_data(X: Rows, squares: np.ndarray) -> np.ndarray:
    data = np.empty(len(X.data), np.float32)
    for row, square in enumerate(squares):
        factor = 1 / np.sqrt(square) if square > 0 else 0.0
        for p in span(X.indptr, row):
            data[p] = factor * X.data[p]
    return data
