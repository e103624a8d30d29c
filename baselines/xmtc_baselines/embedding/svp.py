"""This module computes SLEEC's embedding Z by singular value projection (SVP).

SVP (Jain, Meka and Dhillon, 2010) completes a low-rank matrix M = Z Z' from some of its entries:

    minimise  sum over label neighbours (i, j) of (cos(y_i, y_j) - M_ij)^2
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

# These are the numbers of matrix products per projection. The first projection starts from random
# vectors. Each later one starts from the previous eigenvectors, and so needs fewer products.
_FIRST_PASSES, _PASSES = 5, 2


def observe(cluster: Cluster, k: int) -> Rows:
    """Return the entries that the embedding should preserve, as a symmetric sparse matrix.

    They are the cosines of each document's label vector with itself and with those of its k - 1
    nearest label neighbours.
    """
    n = cluster.Y.shape[0]
    others = label_neighbours.by_cosine(cluster.Y, k, cluster.state, cluster.workers)[:, : k - 1]
    # If too few documents share a label with this one, the others all tie at 0: pick at random.
    missing = others == NO_LABEL
    others[missing] = rng.generator(cluster.state).integers(n, size=missing.sum())
    columns = np.column_stack([np.arange(n), others])
    pattern = indicator(np.arange(n + 1) * columns.shape[1], columns.ravel(), n)
    pattern = Rows.of(csr_array(pattern + pattern.T))
    unit, rows = Rows.of(unit_rows(cluster.Y)), np.repeat(np.arange(n), np.diff(pattern.indptr))
    return pattern._replace(data=paired_dots(unit, rows, unit, pattern.indices.astype(np.int64)))


def complete(
    observed: Rows, dim: int, steps: int, tolerance: float, cluster: Cluster
) -> np.ndarray:
    """Return embeddings Z such that M = Z Z' approximates the observed entries.

    Each step overwrites those entries of M with their observed values, and then projects M onto its
    `dim` largest eigenvalues, of which negative ones are set to zero. The steps end early once one
    of them changes the root-mean-square error by less than `tolerance`.
    """
    n, workers = observed.width, cluster.workers
    vectors = rng.generator(cluster.state).standard_normal((n, min(dim, n)), np.float32)
    Z, residual, error = vectors[:, :0], observed, np.inf
    for step in range(steps):
        matrix = partial(_low_rank_plus_sparse, Z, residual, workers)
        values, vectors = eigenpairs(matrix, vectors, dim, _PASSES if step else _FIRST_PASSES)
        Z = vectors * np.sqrt(values.clip(min=0))
        residual = observed._replace(data=observed.data - sampled_gram(observed, Z, workers))
        previous, error = error, float(np.sqrt(np.square(residual.data).mean()))
        cluster.report(Step("projection", step + 1, steps, {"embedding_error": error}))
        if abs(previous - error) < tolerance:
            break
    return Z


def _low_rank_plus_sparse(
    Z: np.ndarray, sparse: Rows, workers: Workers, block: np.ndarray
) -> np.ndarray:
    return Z @ (Z.T @ block) + times(sparse, block, workers)
