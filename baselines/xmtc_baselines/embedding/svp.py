"""SLEEC's embedding, by singular value projection (Jain, Meka and Dhillon, 2010).

minimise  sum over neighbours (i, j) of (cos(y_i, y_j) - M_ij)^2,    M = Z Z' of low rank
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import rng
from xmtc_baselines.callbacks import Step
from xmtc_baselines.embedding import label_neighbours
from xmtc_baselines.embedding.cluster import Cluster
from xmtc_baselines.embedding.eigen import eigenpairs
from xmtc_baselines.embedding.products import sampled_gram, times
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.sparse import Rows, indicator, paired_dots

# Products for the first projection, from random vectors, and for each that follows from the last.
_FIRST_PASSES, _PASSES = 5, 2


def observe(cluster: Cluster, k: int) -> Rows:
    """The label cosines of each document with itself and its nearest others, made symmetric."""
    n = cluster.Y.shape[0]
    others = label_neighbours.by_cosine(cluster.Y, k, cluster.state, cluster.workers)[:, : k - 1]
    # Where too few share a label, the next nearest all tie at 0.
    missing = others == NO_LABEL
    others[missing] = rng.generator(cluster.state).integers(n, size=missing.sum())
    columns = np.column_stack([np.arange(n), others])
    pattern = indicator(np.arange(n + 1) * columns.shape[1], columns.ravel(), n)
    pattern = Rows.of(csr_array(pattern + pattern.T))
    unit, rows = Rows.of(unit_rows(cluster.Y)), np.repeat(np.arange(n), np.diff(pattern.indptr))
    return pattern._replace(data=paired_dots(unit, rows, unit, pattern.indices.astype(np.int64)))


def complete(observed: Rows, dim: int, steps: int, cluster: Cluster) -> np.ndarray:
    """Z. Each step puts the observed entries into M, and keeps its `dim` largest eigenvalues."""
    n, workers = observed.width, cluster.workers
    vectors = rng.generator(cluster.state).standard_normal((n, min(dim, n)), np.float32)
    Z, residual = vectors[:, :0], observed
    for step in range(steps):
        matrix = partial(_low_rank_plus_sparse, Z, residual, workers)
        values, vectors = eigenpairs(matrix, vectors, dim, _PASSES if step else _FIRST_PASSES)
        Z = vectors * np.sqrt(values.clip(min=0))
        residual = observed._replace(data=observed.data - sampled_gram(observed, Z, workers))
        error = float(np.sqrt(np.square(residual.data).mean()))
        cluster.report(Step("projection", step + 1, steps, {"embedding_error": error}))
    return Z


def _low_rank_plus_sparse(
    Z: np.ndarray, sparse: Rows, workers: Workers, block: np.ndarray
) -> np.ndarray:
    return Z @ (Z.T @ block) + times(sparse, block, workers)
