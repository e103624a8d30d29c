"""Metrics as a user writes them, and as a user gets them wrong."""

from dataclasses import dataclass

import numpy as np

from xmtc.metrics import DocumentMetric


class Misses(DocumentMetric):
    """The number of ranks without a hit, which is k (1 - P@k)."""

    higher_is_better = in_percent = False

    def by_document(self, ranked):
        return (~ranked.hits).sum(axis=1)


class Hits(DocumentMetric):
    """P@k, but with the lowest as the best, so that it chooses what no built-in metric would."""

    higher_is_better = False

    def by_document(self, ranked):
        return ranked.hits.mean(axis=1)


@dataclass
class OfLabel(DocumentMetric):
    """The score of one label, by its name, times that label's count and weight."""

    label: str = "tea"

    def by_document(self, ranked):
        is_it = (ranked.label_names[ranked.labels] == self.label) & (ranked.labels >= 0)
        factors = (ranked.label_counts * ranked.label_weights)[ranked.labels]
        return np.where(is_it, ranked.scores * factors, 0).sum(axis=1)


@dataclass
class Faulty(DocumentMetric):
    fault: str

    def by_document(self, ranked):
        hits = ranked.hits.sum(axis=1)
        match self.fault:
            case "mean":
                return hits.mean()
            case "ranks":
                return ranked.hits
            case "divides":
                return hits / hits
            case "padding":
                return ranked.scores.sum(axis=1)
            case "text":
                return ["1"] * len(hits)
            case "coverage":
                return np.full(len(hits), len(np.unique(ranked.labels[ranked.hits])))
            case "writes":
                ranked.label_weights[:] = 1
            case "late":  # The made-up rankings have fewer documents than any real set.
                return hits if len(hits) <= 24 else {}["a bug"]
        return None
