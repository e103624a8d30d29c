"""This module implements PfastreXML (Jain, Prabhu and Varma, 2016), as in the authors' program."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.propensity import inverse_propensity
from xmtc_baselines.scaling import squared_lengths, unit_rows
from xmtc_baselines.selection import keep_largest, keep_top_k
from xmtc_baselines.shape import ENTRY, Shape
from xmtc_baselines.sparse import Rows, paired_dots, stack
from xmtc_baselines.trees.fastxml import FastXML

_LABELS_AT_ONCE = 4096


@dataclass(kw_only=True, eq=False, repr=False)
class PfastreXML(FastXML):
    """`PfastreXML` is a variant of FastXML that favours rare labels.

    It weights the training labels by their inverse propensities, and re-ranks the forest's best
    labels with a tail classifier. A label's final score is forest^alpha * tail^(1 - alpha), where
    tail = sigmoid(-gamma * d^2). Here d is the distance from the document to the label's centroid,
    the mean of its training documents, with every document scaled to unit length. The class also
    takes the arguments of `FastXML`.

    Args:
        propensity_a: The constant `a` of `inverse_propensity`.
        propensity_b: The constant `b` of `inverse_propensity`.
        alpha: The weight of the forest in the final score. 1 turns re-ranking off.
        gamma: How quickly the tail score falls with the distance.
        candidates: The number of the forest's best labels that are re-ranked. The rest are dropped.
        centroid_features: The number of entries that each centroid keeps, largest first. None keeps
            all, which with long documents can take more memory than the trees do.
    """

    propensity_a: float = 0.55
    propensity_b: float = 1.5
    alpha: float = 0.8
    gamma: float = 30.0
    candidates: int = 1000
    centroid_features: int | None = None

    def _check(self) -> None:
        super()._check()
        checks.non_negative("propensity_a", self.propensity_a)
        checks.positive("propensity_b", self.propensity_b)
        checks.fraction("alpha", self.alpha)
        checks.non_negative("gamma", self.gamma)
        checks.integer("candidates", self.candidates)
        if self.centroid_features is not None:
            checks.integer("centroid_features", self.centroid_features)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        centroids = shape.label_features(self.centroid_features or np.inf)
        copies = 1 if self.centroid_features is None else 2
        return super()._estimate_memory(shape, threads) + ENTRY * copies * centroids

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        features = self.centroid_features or shape.features
        return {"centroid_features": features, **super()._size_settings(shape)}

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.centroids_ = self._centroids(unit_rows(X), Y.T.tocsr())
        self.centroid_squares_ = squared_lengths(Rows.of(self.centroids_))

        weighted = Y.copy()
        weighted.data *= inverse_propensity(Y, self.propensity_a, self.propensity_b)[Y.indices]
        self._grow_forest(X, weighted, weighted, report)

    def _centroids(self, X: csr_array, members: csr_array) -> csr_array:
        """Return the mean of each label's rows of X, given `members` as (labels, documents)."""
        counts = np.diff(members.indptr)
        members.data /= np.repeat(counts, counts)
        if self.centroid_features is None:
            return members @ X
        with Workers(self.threads) as workers:
            means = (Rows.of(members[block] @ X) for block in blocks(len(counts), _LABELS_AT_ONCE))
            return stack(
                [keep_largest(m, self.centroid_features, workers) for m in means]
            ).to_scipy()

    def _score(self, X: csr_array) -> csr_array:
        # CSC orders the scores by label, so `paired_dots` expands each centroid only once.
        scores = keep_top_k(super()._score(X), self.candidates).tocsc()
        documents = scores.indices.astype(np.int64)
        labels = np.repeat(np.arange(self.n_labels_), np.diff(scores.indptr))
        unit = Rows.of(unit_rows(X))
        products = paired_dots(Rows.of(self.centroids_), labels, unit, documents)
        squares = squared_lengths(unit)[documents] - 2 * products + self.centroid_squares_[labels]
        log_tail = -np.logaddexp(0, self.gamma * squares)
        scores.data[:] = np.exp(self.alpha * np.log(scores.data) + (1 - self.alpha) * log_tail)
        return scores.tocsr()
