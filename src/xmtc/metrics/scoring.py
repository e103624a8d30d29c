"""This module scores every method by the same metrics, under the same names."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from torchmetrics import Metric, MetricCollection

from xmtc.errors import require, require_choice, require_count
from xmtc.metrics.definition import Scale
from xmtc.metrics.guarded import Guarded, LabelFacts
from xmtc.metrics.ranking import (
    NDCG,
    PSNDCG,
    Coverage,
    Precision,
    PSPrecision,
    Recall,
    Scored,
    score_together,
    to_target,
)
from xmtc.metrics.running_mean import RunningMean
from xmtc_baselines import Ranking

_BLOCK_ROWS = 1 << 15


@dataclass(frozen=True)
class Scoring:
    """A `Scoring` computes all the ranking metrics at some cut-offs.

    Args:
        weights: Each label's inverse propensity.
        ks: The cut-offs.
        monitor: The metric that chooses on validation. By default it is nDCG at the largest k.
        custom: The metrics from outside xmtc.
        facts: What those are told about the labels. It is None if there are no such metrics.
    """

    weights: np.ndarray
    ks: Sequence[int] = (1, 3, 5)
    monitor: str | None = None
    custom: Sequence[Guarded] = ()
    facts: LabelFacts | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.ks, Sequence) and self.ks, "write metrics.k as a list: [1,3,5]")
        for k in self.ks:
            require_count("metrics.k", k)
        kinds = [*KINDS, *(metric.name for metric in self.custom)]
        names = [f"{name}@{k}" for name in kinds for k in sorted(self.ks)]
        require_choice("metrics.monitor", self.criterion, names)

    @property
    def top_k(self) -> int:
        return max(self.ks)

    @property
    def criterion(self) -> str:
        """Return the name of the validation metric by which tuning and early stopping choose."""
        return self.monitor or f"nDCG@{self.top_k}"

    @property
    def scale(self) -> Scale:
        """Return the criterion's scale, which says whether a higher score is better."""
        definitions = {metric.name: metric.definition for metric in self.custom}
        return Scale.of(definitions.get(self.criterion.partition("@")[0]))

    def merit(self, scores: Mapping[str, float]) -> float | None:
        """Return the criterion's score such that higher is better, or None if it has failed."""
        return self.scale.sign * scores[self.criterion] if self.criterion in scores else None

    def take(self, labels: np.ndarray | slice) -> Self:
        """Return the scoring of these labels, which are numbered anew from 0."""
        return replace(
            self, weights=self.weights[labels], facts=self.facts and self.facts.take(labels)
        )

    def try_out(self, *truths: csr_array) -> None:
        """Raise a `SettingError` if a custom metric fails on made-up rankings for these labels."""
        for metric, k, facts in self._custom().values():
            metric.try_out(vstack(truths, "csr"), k, facts)

    def collection(self) -> MetricCollection:
        """Return the metrics as one module, for a network's validation loop."""
        custom = {name: RunningMean(*parts) for name, parts in self._custom().items()}
        # With compute groups, torchmetrics would merge any metrics that agree on the first batch.
        return MetricCollection({**self._metrics(), **custom}, compute_groups=False)

    def score(self, ranking: Ranking, truth: csr_array) -> dict[str, float]:
        """Score a ranking in this process alone, without synchronising with other ranks."""
        return self.score_in_detail(ranking, truth)[0]

    def score_in_detail(
        self, ranking: Ranking, truth: csr_array
    ) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """Return the scores, and each document's value of the custom metrics.

        A custom metric that fails is left out of both.
        """
        metrics = self._metrics(sync_on_compute=False)
        for top, target in _blocks(ranking.labels, truth):
            for metric in metrics.values():
                metric.update(top, target)
        scores = {name: metric.compute().item() for name, metric in metrics.items()}
        by_document = {
            name: values
            for name, (custom, k, facts) in self._custom().items()
            if (values := custom.values(ranking, truth, k, facts)) is not None
        }
        return scores | {name: float(v.mean()) for name, v in by_document.items()}, by_document

    def _custom(self) -> dict[str, tuple[Guarded, int, LabelFacts]]:
        """Return each custom metric at each cut-off, by the name of its score."""
        if self.facts is None:
            return {}
        return {f"{m.name}@{k}": (m, k, self.facts) for m in self.custom for k in sorted(self.ks)}

    def _metrics(self, **options: Any) -> dict[str, Metric]:
        return {
            f"{name}@{k}": kind(k, *arguments, **options)
            for name, (kind, *arguments) in _kinds(self.weights).items()
            for k in sorted(self.ks)
        }


def rescore(
    names: Iterable[str], labels: np.ndarray, truth: csr_array, weights: np.ndarray
) -> dict[str, Scored]:
    """Score ranked label ids by some built-in metrics, such as "R@10" and "PSP@20"."""
    kinds, metrics = _kinds(weights), {}
    for name in names:
        kind, *arguments = kinds[name.partition("@")[0]]
        metrics[name] = kind(cut_off(name), *arguments)
    depth = max(metric.k for metric in metrics.values())
    return score_together(metrics, _blocks(labels[:, :depth], truth))


def cut_off(name: str) -> int | None:
    """Return k for the name of a built-in metric at k, such as "R@10", and None for any other."""
    match = re.fullmatch(r"(\w+)@([1-9][0-9]{0,17})", name)
    return int(match[2]) if match and match[1] in KINDS else None


def _kinds(weights: np.ndarray) -> dict[str, tuple]:
    """Return each built-in metric's class, followed by its arguments after k."""
    return {
        "P": (Precision,),
        "nDCG": (NDCG,),
        "R": (Recall,),
        "PSP": (PSPrecision, weights),
        "PSnDCG": (PSNDCG, weights),
        "Coverage": (Coverage, len(weights)),
    }


KINDS = tuple(_kinds(np.empty(0)))


def _blocks(labels: np.ndarray, truth: csr_array) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    for start in range(0, truth.shape[0], _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        yield torch.tensor(labels[rows]), to_target(truth[rows])
