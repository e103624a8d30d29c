"""This evidence comes from the training documents that are nearest by their n-grams."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.data.documents import Documents
from xmtc.ensemble.reranking.evidence import Finding, wording_of
from xmtc.ensemble.reranking.pairs import TINY, Pairs, Signals, row_shares, with_data
from xmtc_baselines import Ranking
from xmtc_baselines.parallel import Workers
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import keep_top_k, to_sparse, top_k, top_k_of_product

_TERMS = 150  # The search reads a text's heaviest terms, which are rare and so quick to look up.
_CENTROID_TERMS = 300
_PROPOSED = 20
_LABELS_PER_JOB = 2048


class Neighbours(NamedTuple):
    """`Neighbours` holds the training documents, and the centroid of each label's documents.

    Attributes:
        index: The documents' features, of shape (features, documents).
        labels: Their labels.
        centroids: The labels' centroids, of shape (labels, features).
        k: The number of documents that vote.
    """

    index: csr_array
    labels: csr_array
    centroids: csr_array
    k: int

    @classmethod
    def fit(cls, train: Documents, k: int, workers: Workers) -> Self:
        is_labelled = np.diff(train.labels.indptr) > 0
        features = unit_rows(keep_top_k(wording_of(train).features, _TERMS)[is_labelled])
        labels = train.labels[is_labelled]
        documents = labels.T.tocsr()

        def centroids(block: slice) -> csr_array:
            return keep_top_k(unit_rows(documents[block] @ features), _CENTROID_TERMS)

        parts = workers.map(centroids, workers.share(labels.shape[1], _LABELS_PER_JOB))
        return cls(features.T.tocsr(), labels, vstack(list(parts), format="csr"), k)

    def nearest(self, documents: Documents, k: int) -> Ranking:
        """Return the k nearest training documents, with their cosines."""
        queries = keep_top_k(wording_of(documents).features, _TERMS).sorted_indices()
        return top_k_of_product(queries, self.index, k)

    def examine(self, documents: Documents, likely: csr_array) -> Finding:
        features, found = wording_of(documents).features, self.nearest(documents, self.k)
        cosines = to_sparse(found, self.labels.shape[0])
        sharp = with_data(cosines, cosines.data**3)
        votes = row_shares(sharp) @ self.labels

        def signals(pairs: Pairs) -> Signals:
            nearest, shares = self._nearest_cosines(found, pairs), row_shares(cosines)
            best, centroid = (
                found.scores[pairs.rows, 0].clip(0),
                pairs.dots(features, self.centroids),
            )
            return {
                "vote": (vote := pairs.values(votes)),
                "weight": np.cbrt(vote * sharp.sum(axis=1)[pairs.rows]),
                "flat_vote": np.sqrt(pairs.values(shares @ self.labels)),
                "best": best,
                "nearest": nearest,
                "relative_nearest": nearest / best.clip(TINY),
                "usual_labels": (shares @ np.diff(self.labels.indptr))[pairs.rows],
                "centroid": centroid,
                "relative_centroid": pairs.relative(centroid),
            }

        return Finding([top_k(votes, _PROPOSED).labels], signals)

    def _nearest_cosines(self, found: Ranking, pairs: Pairs) -> np.ndarray:
        """Return for each pair the cosine of the nearest neighbour that has its label, or 0."""
        is_found, n_labels = found.labels >= 0, self.labels.shape[1]
        voter, labels = self.labels[found.labels[is_found]].nonzero()
        keys = is_found.nonzero()[0][voter] * n_labels + labels
        known = pairs.rows * n_labels + pairs.labels
        at = np.searchsorted(known, keys).clip(max=len(known) - 1)
        is_pair, cosines = known[at] == keys, np.zeros(len(known), np.float32)
        np.maximum.at(cosines, at[is_pair], found.scores[is_found][voter][is_pair])
        return cosines
