"""This module lets a custom metric take part in a network's validation loop."""

import torch
from scipy.sparse import csr_array
from torch import Tensor
from torchmetrics import Metric

from xmtc.metrics.guarded import Guarded, LabelFacts
from xmtc_baselines import Ranking


class RunningMean(Metric):
    """A `RunningMean` averages a custom metric at one cut-off, over batches and over processes.

    It is NaN if the metric fails on any batch. Raising would leave the other ranks waiting.
    """

    full_state_update = False
    total: Tensor
    count: Tensor

    def __init__(self, custom: Guarded, k: int, facts: LabelFacts) -> None:
        super().__init__()
        self.custom, self.k, self.facts = custom, k, facts
        for name in ("total", "count"):
            self.add_state(name, torch.zeros((), dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, top: Tensor, target: Tensor, scores: Tensor | None = None) -> None:
        """Add a batch. A `validation_step` that passes no scores gets 1 / rank in their place."""
        top, target = top.cpu(), target.cpu().coalesce()
        if scores is None:
            scores = 1 / torch.arange(1, top.shape[1] + 1).expand_as(top)
        ranking = Ranking(top.numpy(), scores.detach().float().cpu().numpy())
        entries = target.values().float().numpy(), tuple(target.indices().numpy())
        values = self.custom.values(ranking, csr_array(entries, target.shape), self.k, self.facts)
        self.total += torch.nan if values is None else float(values.sum())
        self.count += len(top)

    def compute(self) -> Tensor:
        if self.total.isnan():  # Only rank 0 reports, and the failure may be another rank's.
            self.custom.note(f"the metric {self.custom.name}@{self.k} failed on validation")
        return self.total / self.count.clamp(min=1)
