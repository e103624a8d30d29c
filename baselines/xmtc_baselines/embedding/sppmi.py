"""This module embeds by the SVD of shifted positive pointwise mutual information (SPPMI).

For a symmetric matrix of counts M, Levy and Goldberg (2014) define

    SPPMI(M)_ij = max(0, log(M_ij * sum(M) / (sum(M_i) * sum(M_j))) - log(shift))

A single frequent label makes M = Y Y' nearly dense, so M is never stored. It is given as the
product of two sparse matrices, and each pass of the SVD recomputes its rows one at a time.
"""

from itertools import count

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import rng
from xmtc_baselines.callbacks import Step
from xmtc_baselines.embedding.cluster import Cluster
from xmtc_baselines.embedding.eigen import eigenpairs
from xmtc_baselines.embedding.products import Operator, add_scaled
from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.parallel import Workers
from xmtc_baselines.sparse import Rows, product_row

_PASSES = 4
_BLOCK = 256  # the most rows in one job


def embed(
    left: csr_array, right: csr_array, dim: int, shift: float, cluster: Cluster
) -> np.ndarray:
    """Return the embeddings U sqrt(S), where U S V' is the rank-`dim` SVD of SPPMI(left @ right).

    The product left @ right must be symmetric.
    """
    n, done = left.shape[0], count(1)
    matrix = sppmi(left, right, shift, cluster.workers)

    def reporting(block: np.ndarray) -> np.ndarray:
        product = matrix(block)
        cluster.report(Step("pass", next(done), _PASSES))
        return product

    start = rng.generator(cluster.state).standard_normal((n, min(dim, n)), np.float32)
    values, vectors = eigenpairs(reporting, start, dim, _PASSES, by=np.abs)
    return vectors * np.sqrt(np.abs(values))


def sppmi(left: csr_array, right: csr_array, shift: float, workers: Workers) -> Operator:
    """Return a function that multiplies SPPMI(left @ right) with a dense matrix."""
    sums = left @ right.sum(axis=1, dtype=np.float64)
    scales = np.divide(np.sqrt(sums.sum() / shift), sums, out=np.zeros_like(sums), where=sums > 0)
    factors = Rows.of(left), Rows.of(right), scales.astype(np.float32)

    def product(block: np.ndarray) -> np.ndarray:
        block, out = np.ascontiguousarray(block), np.zeros(block.shape, np.float32)
        jobs = workers.share(len(out), _BLOCK)
        workers.run(lambda rows: _times(*factors, block, rows.start, rows.stop, out), jobs)
        return out

    return product


@kernel(fastmath=VECTORISE)
def _times(
    left: Rows,
    right: Rows,
    scales: np.ndarray,
    dense: np.ndarray,
    first: int,
    end: int,
    out: np.ndarray,
) -> None:
    sums, columns = np.zeros(right.width, np.float32), np.empty(right.width + 1, np.uint32)
    for i in range(first, end):
        for j in columns[: product_row(left, i, right, sums, columns)]:
            ratio, sums[j] = sums[j] * scales[i] * scales[j], 0
            if ratio > 1:
                add_scaled(out[i], np.log(ratio), dense[j])
