"""This module implements the bi-simplex projection, PD-Sparse's exact step for one document."""

import numpy as np

from xmtc_baselines.jit import kernel, subroutine


@kernel()
def project(b: np.ndarray, c: np.ndarray, limit: float, scratch: np.ndarray) -> None:
    """Project b and c, in place, onto the non-negative vectors with equal sums of at most `limit`.

    For a fixed sum, each vector is projected onto a simplex: a threshold is subtracted from it, and
    negative entries are clipped to zero. The optimal sum is the one at which the two thresholds add
    up to zero. Both thresholds are piecewise linear in the sum, so the loop walks through the
    pieces in order.

    Neither b nor c may be empty, and `scratch` must have at least len(b) + len(c) elements.
    """
    sorted_b, sorted_c = scratch[: len(b)], scratch[len(b) : len(b) + len(c)]
    _sort_descending(b, sorted_b)
    _sort_descending(c, sorted_c)
    i = j = 1  # how many entries of b and of c stay above zero
    sum_b, sum_c = sorted_b[0], sorted_c[0]
    while True:
        mass = min((j * sum_b + i * sum_c) / (i + j), limit)
        # The sums at which one more entry would rise above zero.
        next_b = sum_b - i * sorted_b[i] if i < len(b) else np.inf
        next_c = sum_c - j * sorted_c[j] if j < len(c) else np.inf
        if next_b < mass and next_b <= next_c:
            sum_b, i = sum_b + sorted_b[i], i + 1
        elif next_c < mass:
            sum_c, j = sum_c + sorted_c[j], j + 1
        else:
            break
    for p in range(len(b)):
        b[p] = max(b[p] - (sum_b - mass) / i, 0.0) if mass > 0 else 0.0
    for p in range(len(c)):
        c[p] = max(c[p] - (sum_c - mass) / j, 0.0) if mass > 0 else 0.0


@subroutine()
def _sort_descending(values: np.ndarray, out: np.ndarray) -> None:
    """Sort `values` into `out`. Insertion sort is enough, as a document has few active labels."""
    for end, value in enumerate(values):
        hole = end
        while hole > 0 and out[hole - 1] < value:
            out[hole] = out[hole - 1]
            hole -= 1
        out[hole] = value
