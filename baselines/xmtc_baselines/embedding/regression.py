"""From features to a given embedding, by SLEEC's ADMM.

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
    """V. With the authors' small `rho` and two rounds, this is close to ridge regression."""
    X = Rows.of(cluster.X)
    sparse, offset = np.zeros_like(Z), np.zeros_like(Z)  # the copy of X V under l1, and its dual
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
    """Starts from `duals`, and leaves them at the solution."""
    V = np.empty((X.width, targets.shape[1]), np.float32)
    seed = rng.below(cluster.state, 2**31)

    def solve(columns: slice) -> None:
        state, stop = rng.stream(seed, columns.start), cluster.workers.stop
        own = duals[:, columns].copy()
        weights = least_squares.solve(X, targets[:, columns].copy(), penalty, own, state, stop)
        V[:, columns], duals[:, columns] = weights[:, : own.shape[1]], own

    cluster.workers.run(solve, blocks(targets.shape[1], LANES))
    return V
