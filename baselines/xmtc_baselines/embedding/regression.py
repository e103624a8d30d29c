"""This module regresses given embeddings Z on the features X, by ADMM as in SLEEC.

minimise  |Z - X V|^2 + penalty * |V|^2 + l1 * |X V|_1
"""

import numpy as np

from xmtc_baselines import rng
from xmtc_baselines.embedding.cluster import Cluster
from xmtc_baselines.embedding.products import times
from xmtc_baselines.lanes import LANES
from xmtc_baselines.linear import least_squares
from xmtc_baselines.parallel import blocks
from xmtc_baselines.sparse import Rows


def regress(
    cluster: Cluster, Z: np.ndarray, penalty: float, l1: float, rho: float, rounds: int
) -> np.ndarray:
    """Return the regressor V, of shape (features, dim), after `rounds` iterations of ADMM.

    With the small `rho` and the two rounds that SLEEC's authors use, the result is close to that of
    ridge regression.
    """
    X = Rows.of(cluster.X)
    # `sparse` is ADMM's copy of X V, which bears the L1 penalty. `offset` is its scaled dual.
    sparse, offset = np.zeros_like(Z), np.zeros_like(Z)
    duals = np.zeros_like(Z)
    for _ in range(rounds):
        targets = (Z + rho * (sparse - offset)) / (1 + rho)
        V = _ridge(X, targets, penalty / (1 + rho), duals, cluster)
        offset += times(X, V, cluster.workers)
        sparse = np.sign(offset) * np.maximum(np.abs(offset) - l1 / (2 * rho), 0)
        offset -= sparse
    return V


def _ridge(
    X: Rows, targets: np.ndarray, penalty: float, duals: np.ndarray, cluster: Cluster
) -> np.ndarray:
    """Return the ridge regression weights for all columns of `targets`.

    The solver is warm-started from `duals`, which it overwrites with the solution's dual variables.
    """
    V = np.empty((X.width, targets.shape[1]), np.float32)
    seed = rng.below(cluster.state, 2**31)

    def solve(columns: slice) -> None:
        state, stop = rng.stream(seed, columns.start), cluster.workers.stop
        block_duals = duals[:, columns].copy()
        weights = least_squares.solve(
            X, targets[:, columns].copy(), penalty, block_duals, state, stop
        )
        V[:, columns], duals[:, columns] = weights[:, : block_duals.shape[1]], block_duals

    cluster.workers.run(solve, blocks(targets.shape[1], LANES))
    return V
