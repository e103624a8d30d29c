"""This module takes Adam's step on a matrix whose gradient is never stored as a whole."""

from typing import NamedTuple

import numpy as np
from numba import prange

from xmtc.layers.cpu.panels import TILE, empty, multiply
from xmtc.layers.cpu.strips import WIDTH
from xmtc.layers.cpu.tasks import queue, share, take
from xmtc_baselines.jit import VECTORISE, kernel, subroutine

_N_TASKS = 64
_ROWS = 4 * TILE  # This many rows of a product's gradient are computed at a time.


class Rule(NamedTuple):
    """A `Rule` holds the numbers of one step. `rate` and `eps` include any bias correction."""

    rate: np.float32
    beta1: np.float32
    beta2: np.float32
    eps: np.float32


@kernel(parallel=True, fastmath=VECTORISE)
def step_rows(
    weight: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rule: Rule,
    rows: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Take a step in place on some distinct rows. `gradient` has one row for each."""
    tasks = queue(_N_TASKS)
    for _ in prange(_N_TASKS):
        for task in take(tasks):
            first, end = share(task, _N_TASKS, len(rows))
            for i in range(first, end):
                _step(weight[rows[i]], mean[rows[i]], square[rows[i]], gradient[i], rule)


def step_product(
    weight: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rule: Rule,
    left: np.ndarray,
    panels: np.ndarray,
) -> None:
    """Take a step in place. The gradient is `left` times the matrix that has these panels."""
    scratch = empty(_N_TASKS, _ROWS, len(panels) * WIDTH)
    _step_product(weight, mean, square, rule, left, panels, scratch)


@kernel(parallel=True, fastmath=VECTORISE)
def _step_product(
    weight: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rule: Rule,
    left: np.ndarray,
    panels: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Compute the gradient a few rows at a time, while those rows arrive from memory."""
    tasks = queue(_N_TASKS)
    for _ in prange(_N_TASKS):
        for task in take(tasks):
            start, stop = share(task, _N_TASKS, len(weight))
            for first in range(start, stop, _ROWS):
                end, gradient = min(first + _ROWS, stop), scratch[task]
                later = weight[first:end], mean[first:end], square[first:end]
                for panel in range(len(panels)):
                    out = gradient[:, panel * WIDTH :]
                    multiply(left[first:end], panels[panel], out, False, later, panel, len(panels))
                for row in range(first, end):
                    _step(weight[row], mean[row], square[row], gradient[row - first], rule)


@subroutine(fastmath=VECTORISE)
def _step(w: np.ndarray, m: np.ndarray, v: np.ndarray, g: np.ndarray, rule: Rule) -> None:
    for d in range(len(w)):
        mean = g[d] + rule.beta1 * (m[d] - g[d])
        square = g[d] * g[d] + rule.beta2 * (v[d] - g[d] * g[d])
        m[d], v[d] = mean, square
        w[d] -= rule.rate * mean / (np.sqrt(square) + rule.eps)
