"""This module solves ridge regression by dual coordinate descent.

The algorithm is that of Shalev-Shwartz and Zhang (2013):

    minimise  |t - X w|^2 + penalty * |w|^2,    where w = X' a and (X X' + penalty) a = t

Each epoch shrinks the error by a factor that depends only on penalty / |x|^2. Documents of unit
length therefore need few epochs, whereas conjugate gradients are slowed down by frequent words.
"""

import numpy as np

from xmtc_baselines import lanes, rng
from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.lanes import LANES
from xmtc_baselines.scaling import squared_lengths
from xmtc_baselines.sparse import Rows

# The solver stops when the norm of an epoch's dual residuals is at most this fraction of the norm
# of the targets, in every column.
_TOLERANCE = 0.01
_EPOCHS = 1000


@kernel(fastmath=VECTORISE)
def solve(
    X: Rows,
    targets: np.ndarray,
    penalty: float,
    duals: np.ndarray,
    state: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """Return the weights, of shape (features, LANES), for up to LANES columns of targets.

    The solver starts from `duals` and updates them in place.
    """
    n, n_lanes = targets.shape
    weights, squares = lanes.zeros(X.width), squared_lengths(X)
    outputs, steps = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)
    ridge, sizes = np.float32(penalty), np.zeros(n_lanes, np.float32)
    for i in range(n):
        is_zero = True
        for lane in range(n_lanes):
            steps[lane] = duals[i, lane]
            sizes[lane] += targets[i, lane] ** 2
            is_zero &= steps[lane] == 0
        if not is_zero:
            lanes.add_row(X, i, steps, weights)

    order = np.arange(n).astype(np.uint32)
    for _ in range(_EPOCHS):
        rng.shuffle(state, order)
        errors = np.zeros(n_lanes, np.float32)
        for place in range(n):
            i = order[place]
            lanes.dot(X, np.int64(i), weights, outputs)
            rate = np.float32(1 / (squares[i] + ridge))
            for lane in range(n_lanes):
                residual = targets[i, lane] - outputs[lane] - ridge * duals[i, lane]
                steps[lane] = rate * residual
                duals[i, lane] += steps[lane]
                errors[lane] += residual * residual
            lanes.add_row(X, np.int64(i), steps, weights)
        if stop[0] or (errors <= _TOLERANCE**2 * sizes).all():
            break
    return weights
