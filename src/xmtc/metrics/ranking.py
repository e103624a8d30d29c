"""These torchmetrics metrics score top-k label ids against sparse targets.

Each metric's `update(top, target)` takes two tensors. `top` holds each document's distinct label
ids, best first and padded with -1; it may have more or fewer than k columns. `target` is a sparse
tensor (documents, labels). A document without labels scores 0. No metric's state grows with the
number of documents.

>>> metric = Precision(k=2)
>>> metric(torch.tensor([[2, 0]]), torch.tensor([[0, 1, 1]]).to_sparse()).item()
0.5
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional as F
from torchmetrics import Metric


def to_target(labels: csr_array) -> Tensor:
    """Convert a SciPy label matrix to the sparse tensor that the metrics take as `target`.

    Args:
        labels: A matrix (documents, labels) that is not zero where a document has a label.
    """
    entries = labels.tocoo()
    return target_of(entries.coords, entries.data, labels.shape)


def target_of(coords: Sequence[np.ndarray], values: np.ndarray, shape: tuple[int, ...]) -> Tensor:
    """Return the target that has these values, given their rows and their labels."""
    entries = torch.from_numpy(np.stack(coords)).long(), torch.tensor(values)
    return torch.sparse_coo_tensor(*entries, shape, check_invariants=False).coalesce()


class _Outcome:
    """An `_Outcome` compares a batch's top k with its true labels.

    Attributes:
        rows: The document of each true (document, label) pair, in ascending order.
        labels: The label of each such pair.
        n_true: Each document's number of true labels.
        top: The ranked ids, cut or padded to (documents, k).
        hits: Whether each of those ids is a true label.
        discounts: The discount 1 / log2(rank + 1) for the ranks 1 to k.
        ideal_dcg: Each document's DCG under a perfect ranking. It is 1 for a document without
            labels, so that it is safe to divide by.
    """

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

        # Each (document, label) pair becomes one integer. The true pairs are sorted, so a binary
        # search finds the hits. A sentinel at the end catches the searches that run past them.
        truths = F.pad(self.rows * width + self.labels, (0, 1), value=n_documents * width)
        guesses = torch.arange(n_documents, device=top.device)[:, None] * width + self.top
        nearest = truths[torch.searchsorted(truths[:-1], guesses)]
        self.hits = (nearest == guesses) & (self.top >= 0) & (self.top < width)  # (documents, k)

        ranks = torch.arange(k, device=top.device)
        self.discounts = 1 / torch.log2(ranks.double() + 2)
        self.ideal_dcg = self.discounts.cumsum(0)[self.n_true.clamp(1, k) - 1]

    def weighted(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Return the label weight gained at each rank, by this ranking and by the best possible.

        Both tensors are (documents, k). The best ranking lists the true labels by falling weight.
        """
        won = weights[self.top * self.hits] * self.hits
        order = weights[self.labels].argsort(descending=True)
        order = order[self.rows[order].argsort(stable=True)]  # by document, heaviest first
        starts = self.n_true.cumsum(0) - self.n_true
        ranks = torch.arange(len(order), device=order.device) - starts[self.rows]
        fits = ranks < won.shape[1]
        best = torch.zeros_like(won)
        best[self.rows[fits], ranks[fits]] = weights[self.labels[order[fits]]]
        return won, best


def _by_document(gained: Tensor) -> Tensor:
    """Add up each document's gains, which may be given by rank."""
    return (gained.sum(1) if gained.ndim > 1 else gained).double()


class _AtK(Metric):
    """This is the base class of the metrics that look at each document's top k labels."""

    higher_is_better = True
    is_differentiable = False
    full_state_update = False

    def __init__(self, k: int, **options: Any) -> None:
        if not isinstance(k, int) or k < 1:
            raise ValueError(f"k must be a whole number of at least 1, got {k!r}")
        super().__init__(**options)
        self.k = k


class _Ratio(_AtK):
    """A `_Ratio` is a metric that divides the total gain of all documents by the possible total."""

    gained: Tensor
    possible: Tensor

    def __init__(self, k: int, **options: Any) -> None:
        super().__init__(k, **options)
        for name in ("gained", "possible"):
            self.add_state(name, torch.zeros((), dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, top: Tensor, target: Tensor) -> None:
        """Add a batch of documents to the metric.

        Args:
            top: Each document's distinct label ids, best first and padded with -1.
            target: The true labels, as a sparse tensor (documents, labels).
        """
        self._add(_Outcome(top, target, self.k))

    def gains(self, top: Tensor, target: Tensor) -> Tensor:
        """Return each document's contribution to the metric, up to a factor that all share.

        The arguments are those of `update`, but the metric's state does not change.
        """
        return _by_document(self._terms(_Outcome(top, target, self.k))[0])

    def compute(self) -> Tensor:
        """Return the metric over all documents so far, or 0 if there was nothing to gain."""
        return self._value()

    def _value(self) -> Tensor:
        return (self.gained / self.possible).nan_to_num(0.0)

    def _add(self, outcome: _Outcome) -> Tensor:
        """Add a batch to the totals, and return its gains as `_terms` gives them."""
        gained, possible = self._terms(outcome)
        self.gained += gained.sum()
        self.possible += possible
        return gained

    @abstractmethod
    def _terms(self, outcome: _Outcome) -> tuple[Tensor, Tensor | int]:
        """Return the batch's gains, whose sum joins the numerator, and its denominator."""


class Precision(_Ratio):
    """P@k is the share of the top k ranks that hold a true label, averaged over documents.

    Args:
        k: The number of top ranks that are scored.
        **options: Further arguments of `torchmetrics.Metric`.
    """

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, int]:
        return outcome.hits, outcome.hits.numel()


class Recall(_Ratio):
    """R@k is the share of a document's labels that are in its top k, averaged over documents.

    Args:
        k: The number of top ranks that are scored.
        **options: Further arguments of `torchmetrics.Metric`.
    """

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, int]:
        return outcome.hits.sum(1).double() / outcome.n_true.clamp(min=1), len(outcome.hits)


class NDCG(_Ratio):
    """nDCG@k is the discounted gain divided by the best possible, averaged over documents.

    A true label gains 1 / log2(rank + 1), with ranks counted from 1.

    Args:
        k: The number of top ranks that are scored.
        **options: Further arguments of `torchmetrics.Metric`.
    """

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, int]:
        return (outcome.hits * outcome.discounts).sum(1) / outcome.ideal_dcg, len(outcome.hits)


class _PropensityScored(_Ratio):
    """This is the base of the metrics that weight each hit by its label's inverse propensity.

    Like the published figures, they are a ratio of two totals over the dataset, and not a mean of
    the documents' ratios.
    """

    weights: Tensor

    def __init__(self, k: int, inverse_propensity: Any, **options: Any) -> None:
        super().__init__(k, **options)
        weights = torch.as_tensor(inverse_propensity, dtype=torch.float64)
        self.register_buffer("weights", weights, persistent=False)

    def update(self, top: Tensor, target: Tensor) -> None:
        """Add a batch of documents. `target` must have a column for each inverse propensity."""
        if target.shape[-1] != len(self.weights):
            raise ValueError(f"expected {len(self.weights)} labels, got {target.shape[-1]}")
        super().update(top, target)


class PSPrecision(_PropensityScored):
    """PSP@k is precision with each hit weighted by its label's inverse propensity.

    The total over all documents is divided by the total that the best rankings would reach.

    Args:
        k: The number of top ranks that are scored.
        inverse_propensity: Each label's weight, as from `xmtc_baselines.inverse_propensity`.
        **options: Further arguments of `torchmetrics.Metric`.
    """

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, Tensor]:
        won, best = outcome.weighted(self.weights)
        return won, best.sum()


class PSNDCG(_PropensityScored):
    """PSnDCG@k is nDCG with each hit weighted by its label's inverse propensity.

    The total over all documents is divided by the total that the best rankings would reach. As in
    pyxclib, a document's part in both totals is first divided by its unweighted ideal DCG.

    Args:
        k: The number of top ranks that are scored.
        inverse_propensity: Each label's weight, as from `xmtc_baselines.inverse_propensity`.
        **options: Further arguments of `torchmetrics.Metric`.
    """

    def _terms(self, outcome: _Outcome) -> tuple[Tensor, Tensor]:
        won, best = outcome.weighted(self.weights)
        scale = outcome.discounts / outcome.ideal_dcg[:, None]
        return won * scale, (best * scale).sum()


class Coverage(_AtK):
    """Coverage@k is the share of the labels that are correctly in the top k of some document.

    Only the labels that occur in the targets are counted.

    Args:
        k: The number of top ranks that are scored.
        n_labels: The number of labels, which is the number of columns in `target`.
        **options: Further arguments of `torchmetrics.Metric`.
    """

    found: Tensor
    present: Tensor

    def __init__(self, k: int, n_labels: int, **options: Any) -> None:
        super().__init__(k, **options)
        for name in ("found", "present"):
            self.add_state(name, torch.zeros(n_labels, dtype=torch.uint8), dist_reduce_fx="max")

    def update(self, top: Tensor, target: Tensor) -> None:
        """Add a batch of documents to the metric.

        Args:
            top: Each document's distinct label ids, best first and padded with -1.
            target: The true labels, as a sparse tensor (documents, labels).
        """
        self._add(_Outcome(top, target, self.k))

    def _add(self, outcome: _Outcome) -> None:
        self.found[outcome.top[outcome.hits]] = 1
        self.present[outcome.labels] = 1

    def compute(self) -> Tensor:
        """Return the coverage over all documents so far, or 0 if none had a label."""
        return self._value()

    def _value(self) -> Tensor:
        return self.found.sum().double() / self.present.sum().clamp(min=1)


class Scored(NamedTuple):
    """`Scored` holds a score, and a value for each document whose mean it is, if it is a mean."""

    score: float
    by_document: np.ndarray | None


def score_together(
    metrics: Mapping[str, _Ratio | Coverage], batches: Iterable[tuple[Tensor, Tensor]]
) -> dict[str, Scored]:
    """Score batches of `top` and `target` by some new metrics, in this process alone.

    Metrics with the same cut-off share the search for hits, which takes most of the time.
    """
    gains: dict[str, list[Tensor]] = {name: [] for name in metrics}
    for top, target in batches:
        outcomes = {k: _Outcome(top, target, k) for k in {metric.k for metric in metrics.values()}}
        for name, metric in metrics.items():
            if (gained := metric._add(outcomes[metric.k])) is not None:
                gains[name].append(_by_document(gained))
    found = {}
    for name, metric in metrics.items():
        values = None
        if isinstance(metric, _Ratio):
            each = torch.cat(gains[name])
            values = (each * len(each) / metric.possible).nan_to_num(0.0).numpy()
        found[name] = Scored(metric._value().item(), values)
    return found
