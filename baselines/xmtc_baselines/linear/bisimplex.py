"""The exact solution of PD-Sparse's problem for one document."""

import numpy as np

from xmtc_baselines.jit import kernel


@kernel()
def project(b: np.ndarray, c: np.ndarray, limit: float, scratch: np.ndarray) -> None:
    """Replace b and c by the nearest non-negative vectors whose sums are equal and at most `limit`.

    For a given sum, each is a projection on a simplex: it is lowered by a threshold and cut off at
    zero. The best sum is the one at which the two thresholds cancel. Both are piecewise linear in
    it, so the pieces are walked in order. `scratch` needs room for b and c; neither may be empty.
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


@kernel()
def _sort_descending(values: np.ndarray, out: np.ndarray) -> None:
    """By insertion, since a document has few active labels."""
    for end, value in enumerate(values):
        hole = end
        while hole > 0 and out[hole - 1] < value:
            out[hole] = out[hole - 1]
            hole -= 1
        out[hole] = value
