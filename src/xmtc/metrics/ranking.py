"""Metrics over top-k label ids and sparse targets. No state grows with the number of documents.

`update(top, target)` takes `top`, (documents, any k) distinct label ids, best first, padded with
-1; and `target`, a sparse tensor (documents, labels). A document without labels counts as 0.

>>> metric = Precision(k=2)
>>> metric(torch.tensor([[2, 0]]), torch.tensor([[0, 1, 1]]).to_sparse()).item()
0.5
"""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional as F
from torchmetrics import Metric


def to_target(labels: csr_array) -> Tensor:
    """A SciPy label matrix as the sparse tensor that the metrics take."""
    entries = labels.tocoo()
    indices = torch.from_numpy(np.stack(entries.coords)).long()
    values = torch.tensor(entries.data)
    return torch.sparse_coo_tensor(indices, values, labels.shape, check_invariants=False).coalesce()


class _Outcome:
    """How a batch's top k compare with the truth."""

    def __init__(self, top: Tensor, target: Tensor, k: int) -> None:
        if top.ndim != 2 or target.ndim != 2 or len(top) != len(target):
            shapes = f"{tuple(top.shape)} and {tuple(target.shape)}"
            raise ValueError(f"expected (documents, k) and (documents, labels), got {shapes}")
        if top.is_floating_point():
            raise ValueError(f"expected label ids, such as scores.topk(k).indices, got {top.dtype}")
        target = target.to_sparse_coo().coalesce()
        n_documents, width = target.shape
        self.rows, self.labels = target.indices()[:, target.values() != 0]
        self.n_true = torch.bincount(self.rows, minlength=n_documents)
        self.top = F.pad(top[:, :k].long(), (0, max(k - top.shape[1], 0)), value=-1)

        truths = F.pad(self.rows * width + self.labels, (0, 1), value=n_documents * width)  # sorted
        guesses = torch.arange(n_documents, device=top.device)[:, None] * width + self.top
        nearest = truths[torch.searchsorted(truths[:-1], guesses)]
        self.hits = (nearest == guesses) & (self.top >= 0) & (self.top < width)  # (documents, k)

        ranks = torch.arange(k, device=top.device)
        self.discounts = 1 / torch.log2(ranks.double() + 2)
        self.ideal_dcg = self.discounts.cumsum(0)[self.n_true.clamp(1, k) - 1]

    def weighted(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The weight won at each rank, and what the best ranking would win: (documents, k) each."""
        won = weights[self.top * self.hits] * self.hits
        order = weights[self.labels].argsort(descending=True)
        order = order[self.rows[order].argsort(stable=True)]  # by document, heaviest first
        starts = self.n_true.cumsum(0) - self.n_true
        ranks = torch.arange(len(order), device=order.device) - starts[self.rows]
        fits = ranks < won.shape[1]
        best = torch.zeros_like(won)
        best[self.rows[fits], ranks[fits]] = weights[self.labels[order[fits]]]
        return won, best


class _AtK(Metric):
    higher_is_better = True
    is_differentiable = False
    full_state_update = False

    def __init__(self, k: int, **options: Any) -> None:
        if not isinstance(k, int) or k < 1:
            raise ValueError(f"k must be a whole number of at least 1, got {k!r}")
        super().__init__(**options)
        self.k = k


class _Ratio(_AtK):
    """What all documents gained, over what they could have."""

    gained: Tensor
    possible: Tensor

    def __init__(self, k: int, **options: Any) -> None:
        super().__init__(k, **options)
        for name in ("gained", "possible"):
            self.add_state(name, torch.zeros((), dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, top: Tensor, target: Tensor) -> None:
        gained, possible = self._terms(_Outcome(top, target, self.k))
        self.gained += gained.sum()
        self.possible += possible

    def gains(self, top: Tensor, target: Tensor) -> Tensor:
        """Each document's part in the metric, up to a common factor. No state changes."""
        return self._terms(_Outcome(top, target, self.k))[0].reshape(len(top), -1).sum(1).double()

    def compute(self) -> Tensor:
        return (self.gained / self.possible).nan_to_num(0.0)

    @abstractmethod
    def _terms(self, outcome: _Outcome) -> tuple[Tensor, Tensor | int]:
        """Gains to add up, and the batch's share of the denominator."""


class Precision(_Ratio):
    """P@k: the share of the k places that hold a true label."""

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, int]:
        return outcome.hits, outcome.hits.numel()


class Recall(_Ratio):
    """R@k: the share of a document's labels that are in its top k."""

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, int]:
        return outcome.hits.sum(1).double() / outcome.n_true.clamp(min=1), len(outcome.hits)


class NDCG(_Ratio):
    """nDCG@k: hits discounted by log2(rank + 1), relative to the best ranking."""

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, int]:
        return (outcome.hits * outcome.discounts).sum(1) / outcome.ideal_dcg, len(outcome.hits)


class _PropensityScored(_Ratio):
    """A ratio of totals over the dataset, as published figures are, and not a mean of ratios."""

    weights: Tensor

    def __init__(self, k: int, inverse_propensity: Any, **options: Any) -> None:
        super().__init__(k, **options)
        weights = torch.as_tensor(inverse_propensity, dtype=torch.float64)
        self.register_buffer("weights", weights, persistent=False)

    def update(self, top: Tensor, target: Tensor) -> None:
        if target.shape[-1] != len(self.weights):
            raise ValueError(f"expected {len(self.weights)} labels, got {target.shape[-1]}")
        super().update(top, target)


class PSPrecision(_PropensityScored):
    """PSP@k: precision with each hit weighted by its label's inverse propensity."""

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, Tensor]:
        won, best = outcome.weighted(self.weights)
        return won, best.sum()


class PSNDCG(_PropensityScored):
    """PSnDCG@k. Both of a document's terms are divided by its plain ideal DCG, as in pyxclib."""

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, Tensor]:
        won, best = outcome.weighted(self.weights)
        scale = outcome.discounts / outcome.ideal_dcg[:, None]
        return won * scale, (best * scale).sum()


class Coverage(_AtK):
    """The share of the labels in the targets that were, at least once, rightly in a top k."""

    found: Tensor
    present: Tensor

    def __init__(self, k: int, n_labels: int, **options: Any) -> None:
        super().__init__(k, **options)
        for name in ("found", "present"):
            self.add_state(name, torch.zeros(n_labels, dtype=torch.uint8), dist_reduce_fx="max")

    def update(self, top: Tensor, target: Tensor) -> None:
        outcome = _Outcome(top, target, self.k)
        self.found[outcome.top[outcome.hits]] = 1
        self.present[outcome.labels] = 1

    def compute(self) -> Tensor:
        return self.found.sum().double() / self.present.sum().clamp(min=1)
