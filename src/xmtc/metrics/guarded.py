"""This module runs a metric from outside xmtc, so that its faults cannot end a training."""

import logging
import reprlib
import traceback
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.errors import SettingError
from xmtc.metrics.custom import DocumentMetric, Ranked
from xmtc.metrics.definition import Definition
from xmtc.metrics.f1 import hits
from xmtc_baselines import Ranking

logger = logging.getLogger(__name__)

_BLOCK_ROWS = 1024
_TRIAL_ROWS = 8


class LabelFacts(NamedTuple):
    """`LabelFacts` are the arrays that describe the labels to a custom metric. See `Ranked`."""

    label_names: np.ndarray
    label_captions: np.ndarray
    label_counts: np.ndarray
    label_weights: np.ndarray

    def take(self, labels: np.ndarray | slice) -> Self:
        """Return the facts of these labels, which are numbered anew from 0."""
        return type(self)(*(array[labels] for array in self))


@dataclass(eq=False)
class Guarded:
    """`Guarded` is a custom metric under its name, with a check on all that it returns.

    Attributes:
        fault: A sentence on the first failure of `values`, or None if there has been none.
    """

    name: str
    metric: DocumentMetric
    definition: Definition
    fault: str | None = None

    def values(
        self, ranking: Ranking, truth: csr_array, k: int, facts: LabelFacts
    ) -> np.ndarray | None:
        """Return each document's value. If the metric fails, warn once and return None."""
        try:
            return self._values(ranking, truth, k, facts)
        except SettingError as error:
            self.note(str(error))
            return None

    def note(self, failure: str) -> None:
        """Keep and log a failure, unless there has been one before."""
        if not self.fault:
            self.fault = f"{failure}; it has no score wherever it fails"
            logger.warning(self.fault)

    def try_out(self, truth: csr_array, k: int, facts: LabelFacts) -> None:
        """Raise a `SettingError` if the metric fails on made-up rankings of a few documents."""
        if not truth.shape[0]:
            return
        # The documents with the fewest and the most labels are the likeliest to show a fault.
        by_size = np.argsort(np.diff(truth.indptr), kind="stable")
        truth = truth[by_size[np.linspace(0, len(by_size) - 1, _TRIAL_ROWS).astype(int)]]
        cases, apart = _made_up_rankings(truth, k), []
        for case, ranking in cases.items():
            try:
                apart.append(self._values(ranking, truth, k, facts))
            except SettingError as error:
                raise SettingError(f"{error}, when it was tried on {case}") from error
        rankings, truths = Ranking.concatenate(cases.values()), vstack([truth] * len(cases), "csr")
        if not np.allclose(self._values(rankings, truths, k, facts), np.concatenate(apart), 1e-4):
            raise SettingError(
                f"the metric {self.name}@{k} gives a document another value when it is scored "
                "again with others; only a mean over documents is supported"
            )

    def _values(self, ranking: Ranking, truth: csr_array, k: int, facts: LabelFacts) -> np.ndarray:
        blocks = [slice(at, at + _BLOCK_ROWS) for at in range(0, truth.shape[0], _BLOCK_ROWS)]
        return np.concatenate([self._call(_ranked(ranking, truth, b, k, facts)) for b in blocks])

    def _call(self, ranked: Ranked) -> np.ndarray:
        metric, n_true = f"the metric {self.name}@{ranked.k}", np.diff(ranked.truth.indptr)
        try:
            with np.errstate(all="ignore"):  # A value that is not finite is reported below.
                returned = self.metric.by_document(ranked)
        except Exception as error:
            raise SettingError(f"{metric} raised {_describe(error)}") from error
        try:
            values = np.asarray(returned).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError, RuntimeError) as error:
            shown = reprlib.repr(returned)
            raise SettingError(f"{metric} must return numbers, but gave {shown}") from error
        if values.shape != n_true.shape:
            wanted = f"one number for each of {len(n_true)} documents"
            raise SettingError(f"{metric} must return {wanted}, but gave the shape {values.shape}")
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            document = f"a document whose number of true labels is {n_true[bad[0]]}"
            raise SettingError(f"{metric} returned {values[bad[0]]} for {document}")
        return values


def _ranked(ranking: Ranking, truth: csr_array, rows: slice, k: int, facts: LabelFacts) -> Ranked:
    """Return some rows as copies, and the facts as views that cannot be changed."""
    truth = truth[rows].astype(np.float32)
    top = Ranking(ranking.labels[rows], ranking.scores[rows]).top(k).padded(k)
    views = {name: np.broadcast_to(array, array.shape) for name, array in facts._asdict().items()}
    return Ranked(**top._asdict(), hits=hits(top.labels, truth), truth=truth, **views)


def _made_up_rankings(truth: csr_array, k: int) -> dict[str, Ranking]:
    """Return rankings of the kinds that any model may give, by their descriptions."""
    n_documents, n_labels = truth.shape
    right, wrong, short = (Ranking.blank(n_documents, k) for _ in range(3))
    for row in range(n_documents):
        true = truth[[row]].indices
        false = np.setdiff1d(np.arange(min(n_labels, k + len(true))), true)
        lists = np.concatenate([true, false])[:k], false[:k], true[: row % 2]
        for ranking, labels in zip((right, wrong, short), lists, strict=True):
            ranking.labels[row, : len(labels)] = labels
            ranking.scores[row, : len(labels)] = 1 / np.arange(2, len(labels) + 2)
    return {
        "perfect rankings": right,
        "rankings without a hit": wrong,
        "rankings of fewer than k labels, which are padded with -1": short,
    }


def _describe(error: Exception) -> str:
    """Return an error's kind and message, with the last line of the metric's file that ran."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [f" ({f.filename}, line {f.lineno})" for f in frames if f.filename == frames[0].filename]
    return f"{type(error).__name__}: {error}{''.join(own[-1:])}"
