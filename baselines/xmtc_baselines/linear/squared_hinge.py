"""This module trains linear SVMs with the squared hinge loss and an L2 penalty.

    minimise  |w|^2 / 2 + cost * sum_i max(0, 1 - t_i w . x_i)^2,    t_i = +1 or -1

The algorithm is dual coordinate descent (Hsieh et al., 2008). Up to sixteen classifiers on the same
documents are trained together, in the same passes over the data.
"""

import numpy as np

from xmtc_baselines import lanes, rng
from xmtc_baselines.jit import VECTORISE, Float, kernel, subroutine
from xmtc_baselines.lanes import LANES
from xmtc_baselines.scaling import squared_lengths
from xmtc_baselines.sparse import Rows

# Each step goes this many times as far as the minimum along its coordinate (over-relaxation). The
# optimum is the same, and it takes about a tenth fewer epochs.
_OVERSHOOT = 1.2


@kernel()
def solve(
    X: Rows,
    targets: np.ndarray,
    cost: float,
    tolerance: float,
    epochs: int,
    state: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """Return the weights, of shape (features, LANES), with one column for each classifier.

    `targets` is an int8 array of +1 and -1, of shape (documents, classifiers). The unused columns
    of the result are zero. The solver stops after `epochs` epochs, or as soon as the range of every
    classifier's projected gradients within an epoch is at most `tolerance`.
    """
    n, n_classifiers = targets.shape
    weights = lanes.zeros(X.width)
    duals = np.zeros((n, n_classifiers), np.float32)
    ridge = np.float32(1 / (2 * cost))
    squares = squared_lengths(X)
    margins, steps = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)
    order = np.arange(n).astype(np.uint32)
    for _ in range(epochs):
        rng.shuffle(state, order)
        extremes = np.zeros((2, LANES), np.float32)
        for place, i in enumerate(order):
            if stop[0]:
                return weights
            lanes.fetch_row(X, np.int64(order[min(place + 1, n - 1)]))
            lanes.dot(X, np.int64(i), weights, margins)
            rate = np.float32(_OVERSHOOT / (squares[i] + ridge))
            if _step(margins, targets[i], duals[i], ridge, rate, steps, extremes):
                lanes.add_row(X, np.int64(i), steps, weights)
        widest = 0.0
        for lane in range(n_classifiers):
            widest = max(widest, extremes[1, lane] - extremes[0, lane])
        if widest <= tolerance:
            break
    return weights


@subroutine(fastmath=VECTORISE, _nrt=False)
def _step(
    margins: np.ndarray,
    targets: np.ndarray,
    duals: np.ndarray,
    ridge: Float,
    rate: Float,
    steps: np.ndarray,
    extremes: np.ndarray,
) -> bool:
    """Minimise over one document's dual variables, and return whether any of them changed.

    `steps` receives the multiple of the document that each classifier must add to its weights.
    `extremes` tracks each classifier's lowest and highest projected gradient.
    """
    zero, one = np.float32(0), np.float32(1)
    moved = False
    for lane in range(len(targets)):
        target, old = np.float32(targets[lane]), duals[lane]
        gradient = target * margins[lane] - one + ridge * old
        projected = gradient if old > 0 else min(gradient, zero)
        extremes[0, lane] = min(extremes[0, lane], projected)
        extremes[1, lane] = max(extremes[1, lane], projected)
        new = max(old - rate * gradient, zero)
        duals[lane], steps[lane] = new, (new - old) * target
        moved |= new != old
    return moved
