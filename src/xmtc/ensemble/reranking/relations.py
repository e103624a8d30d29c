"""This evidence favours the labels that go with those which the members find likely."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.label_set import LabelSet
from xmtc.ensemble.reranking.evidence import Finding
from xmtc.ensemble.reranking.pairs import TINY, Pairs, Signals, with_data
from xmtc_baselines.selection import keep_top_k, top_k_of_product

_COMPANIONS = 200  # A label keeps so many of the labels that it occurs with.
_PROPOSED = 5


class Relations(NamedTuple):
    """`Relations` holds matrices of shape (labels, labels).

    Attributes:
        given: At [i, j], about the share of label i's documents that also have label j.
        broader: At [i, j], a 1 if the label set has j directly above i.
        related: A 1 for each two labels that the label set calls related.
    """

    given: csr_array
    broader: csr_array
    related: csr_array

    @classmethod
    def fit(cls, train: Documents, label_set: LabelSet) -> Self:
        together = csr_array(train.labels.T @ train.labels)
        rows = np.repeat(np.arange(together.shape[0]), np.diff(together.indptr))
        shares = together.data * (rows != together.indices) / (together.diagonal()[rows] + 2)
        given = with_data(together, shares)
        given.eliminate_zeros()
        return cls(keep_top_k(given, _COMPANIONS), label_set.broader, label_set.related)

    def examine(self, documents: Documents, likely: csr_array) -> Finding:
        def signals(pairs: Pairs) -> Signals:
            implied = pairs.values(likely @ self.given)
            values = {
                "implied": implied,
                "relative_implied": implied / likely.sum(axis=1).clip(TINY)[pairs.rows],
                "implying": pairs.dots(likely, self.given),
                "above_likely": pairs.values(likely @ self.broader),
                "below_likely": pairs.dots(likely, self.broader),
                "related_to_likely": pairs.dots(likely, self.related),
            }
            return {name: np.sqrt(each) for name, each in values.items()}

        return Finding([top_k_of_product(likely, self.given, _PROPOSED).labels], signals)
