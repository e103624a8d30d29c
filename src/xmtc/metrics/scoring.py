"""This module scores every method by the same metrics, under the same names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torchmetrics import Metric, MetricCollection

from xmtc.errors import require, require_choice, require_count
from xmtc.metrics.ranking import NDCG, PSNDCG, Coverage, Precision, PSPrecision, Recall, to_target
from xmtc_baselines import Ranking

_BLOCK_ROWS = 1 << 15


@dataclass(frozen=True)
class Scoring:
    """A `Scoring` computes all the ranking metrics at some cut-offs.

    Args:
        weights: Each label's inverse propensity.
        ks: The cut-offs.
        monitor: The metric that chooses on validation. By default it is nDCG at the largest k.
    """

    weights: np.ndarray
    ks: Sequence[int] = (1, 3, 5)
    monitor: str | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.ks, Sequence) and self.ks, "write metrics.k as a list: [1,3,5]")
        for k in self.ks:
            require_count("metrics.k", k)
        names = [f"{name}@{k}" for name in self._kinds() for k in sorted(self.ks)]
        require_choice("metrics.monitor", self.criterion, names)

    @property
    def top_k(self) -> int:
        return max(self.ks)

    @property
    def criterion(self) -> str:
        """Return the name of the validation metric by which tuning and early stopping choose."""
        return self.monitor or f"nDCG@{self.top_k}"

    def collection(self) -> MetricCollection:
        """Return the metrics as one module, for a network's validation loop."""
        # With compute groups, torchmetrics would merge any metrics that agree on the first batch.
        return MetricCollection({**self._metrics()}, compute_groups=False)

    def score(self, ranking: Ranking, truth: csr_array) -> dict[str, float]:
        """Score a ranking in this process alone, without synchronising with other ranks."""
        metrics = self._metrics(sync_on_compute=False)
        for top, target in _blocks(ranking.labels, truth):
            for metric in metrics.values():
                metric.update(top, target)
        return {name: metric.compute().item() for name, metric in metrics.items()}

    def by_document(self, name: str, labels: np.ndarray, truth: csr_array) -> np.ndarray | None:
        """Return a value for each document, whose mean is the metric, or None if there is none."""
        metric: Any = self._metrics(sync_on_compute=False).get(name)
        if not hasattr(metric, "gains"):
            return None
        gains = []
        for top, target in _blocks(labels, truth):
            metric.update(top, target)
            gains.append(metric.gains(top, target))
        return (torch.cat(gains) * len(labels) / metric.possible).nan_to_num(0.0).numpy()

    def _kinds(self) -> dict[str, tuple]:
        """Return each metric's class, followed by its arguments after k."""
        return {
            "P": (Precision,),
            "nDCG": (NDCG,),
            "R": (Recall,),
            "PSP": (PSPrecision, self.weights),
            "PSnDCG": (PSNDCG, self.weights),
            "Coverage": (Coverage, len(self.weights)),
        }

    def _metrics(self, **options: Any) -> dict[str, Metric]:
        return {
            f"{name}@{k}": kind(k, *arguments, **options)
            for name, (kind, *arguments) in self._kinds().items()
            for k in sorted(self.ks)
        }


def _blocks(labels: np.ndarray, truth: csr_array) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    for start in range(0, truth.shape[0], _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        yield torch.tensor(labels[rows]), to_target(truth[rows])
