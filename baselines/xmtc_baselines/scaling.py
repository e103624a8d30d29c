"""This module preprocesses features: it scales rows to unit length and appends a bias feature."""

from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array, hstack

from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.sparse import Rows, indicator, span

Scaling = Literal["none", "unit"]
SCALINGS = get_args(Scaling)


def scale(X: csr_array, scaling: Scaling) -> csr_array:
    """Return X with rows of unit length if `scaling` is "unit", and unchanged if it is "none"."""
    return unit_rows(X) if scaling == "unit" else X


def unit_rows(X: csr_array) -> csr_array:
    """Return X with each row divided by its Euclidean length. Rows of zeros stay zero."""
    rows = Rows.of(X)
    return rows._replace(data=_unit_data(rows, squared_lengths(rows))).to_scipy()


def with_bias(X: csr_array) -> csr_array:
    """Return X with a column of ones appended, whose weight is a linear model's intercept."""
    n = X.shape[0]
    return hstack([X, indicator(np.arange(n + 1), np.zeros(n), 1)], format="csr")


@kernel(fastmath=VECTORISE)
def squared_lengths(X: Rows) -> np.ndarray:
    """Return each row's squared Euclidean length, in float64 because float32 could overflow."""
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
