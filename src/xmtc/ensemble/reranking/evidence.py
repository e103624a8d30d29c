"""This module says what a kind of evidence gives the reranker."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.ngrams import Wording
from xmtc.ensemble.reranking.pairs import Pairs, Signals


class Finding(NamedTuple):
    """A `Finding` is what one kind of evidence says about a block of documents.

    Attributes:
        proposals: Tables of the labels that it favours, with a row for each document.
        signals: A function that gives its signals, once the candidates of all kinds are known.
    """

    proposals: Sequence[np.ndarray]
    signals: Callable[[Pairs], Signals]


class Evidence(Protocol):
    """`Evidence` is a NamedTuple of arrays, which is learned from a training set."""

    def examine(self, documents: Documents, likely: csr_array) -> Finding:
        """Look at the documents. `likely` has the members' scores for their best labels."""


def wording_of(documents: Documents) -> Wording:
    assert documents.wording is not None
    return documents.wording
