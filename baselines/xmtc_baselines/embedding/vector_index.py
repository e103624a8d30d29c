"""This module searches many dense vectors approximately, with an inverted file index of FAISS.

k-means sorts the vectors into lists. A query reads only the lists whose centres match it best, in a
copy of the vectors that has 8 bits for each number. The best that it finds are then scored exactly.
"""

import math
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np

from xmtc_baselines.callbacks import logger
from xmtc_baselines.embedding.nearest import highest_products
from xmtc_baselines.parallel import Workers, single_threaded_blas
from xmtc_baselines.ranking import NO_LABEL, Ranking

EXACT_LIMIT = 100_000  # docs/benchmarks.md compares the two searches on either side of this size.
_INSTALL = (
    "run pip install -e '.[index]' in xmtc's folder, "
    "or pip install 'xmtc[index]' where it is installed"
)
_LISTS = 2  # There are this many times as many lists as the square root of the number of vectors.
_PROBES = 48  # the number of lists that a query reads
_SAMPLE, _ROUNDS = 40, 10  # k-means takes this many vectors for each list, and this many rounds.
_SPARE = 10  # the number of further results that are scored exactly, since 8 bits can swap two
_BLOCK = 1024  # the most queries in one job


class _Lists(NamedTuple):
    centres: np.ndarray  # (lists, dim)
    members: np.ndarray  # (vectors,): the list that each vector is in


class VectorIndex(_Lists):
    """A `VectorIndex` says which list each vector is in. That is all that a saved model holds.

    FAISS's own structure is filled from it at the first search.
    """

    _filled: Any = None

    @classmethod
    def of(
        cls, vectors: np.ndarray, exact_limit: int | None, seed: int, threads: int | None
    ) -> Self | None:
        """Return an index of unit vectors, or None if they are to be searched exactly."""
        if exact_limit is None or len(vectors) <= exact_limit:
            return None
        if not find_spec("faiss"):
            logger.warning(f"FAISS would search {len(vectors):,} vectors much faster; {_INSTALL}")
            return None
        n_lists = min(_LISTS * math.isqrt(len(vectors)), len(vectors))
        logger.info(f"{len(vectors):,} vectors will be searched approximately, through an index")

        def cluster(_: int) -> np.ndarray:
            means = _faiss().Kmeans(
                vectors.shape[1],
                n_lists,
                niter=_ROUNDS,
                spherical=True,
                seed=seed % 2**31,
                min_points_per_centroid=1,
                max_points_per_centroid=_SAMPLE,
            )
            means.train(vectors)
            return means.centroids

        with Workers(threads) as workers, single_threaded_blas():
            [centres] = workers.map(cluster, [0])
            nearest = workers.map(
                lambda block: highest_products(vectors[block], centres, 1).labels[:, 0],
                workers.share(len(vectors), _BLOCK),
            )
            return cls(centres, np.concatenate(list(nearest)))

    def highest_products(
        self, queries: np.ndarray, vectors: np.ndarray, k: int, threads: int | None
    ) -> Ranking:
        """Return about what `nearest.highest_products` does, given the vectors of this index."""
        found = Ranking.blank(len(queries), k)

        def search(block: slice) -> None:
            _faiss()
            batch = np.ascontiguousarray(queries[block], np.float32)
            lists = highest_products(batch, self.centres, self._filled.nprobe)
            _, ids = self._filled.search_preassigned(
                batch, k + _SPARE, lists.labels.astype(np.int64), lists.scores
            )
            scores = np.where(ids == NO_LABEL, -np.inf, np.vecdot(vectors[ids], batch[:, None]))
            best = np.lexsort((ids, -scores))[:, :k]
            for whole, part in zip(found, (ids, scores), strict=True):
                whole[block] = np.take_along_axis(part, best, axis=1)

        with Workers(threads) as workers, single_threaded_blas():
            if self._filled is None:
                [self._filled] = workers.map(self._fill, [vectors])
            workers.run(search, workers.share(len(queries), _BLOCK))
        return found

    def _fill(self, vectors: np.ndarray) -> Any:
        faiss, (n_lists, dim) = _faiss(), self.centres.shape
        from faiss.contrib.ivf_tools import add_preassigned

        centres = faiss.IndexFlatIP(dim)
        centres.add(self.centres)
        codes, metric = faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
        index = faiss.IndexIVFScalarQuantizer(centres, dim, n_lists, codes, metric, False)
        index.train(np.stack([vectors.min(axis=0), vectors.max(axis=0)]))  # It learns the ranges.
        add_preassigned(index, vectors, self.members.astype(np.int64))
        index.nprobe = min(_PROBES, n_lists)
        return index


def _faiss() -> ModuleType:
    """Return FAISS, and keep the calling thread, which is a pool's, from starting more threads."""
    try:
        import faiss
    except ImportError:
        raise ImportError(f"this model searches with FAISS; {_INSTALL}") from None
    faiss.omp_set_num_threads(1)
    return faiss
