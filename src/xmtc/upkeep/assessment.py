"""This module scores a model on all the records of a tagged file, and on each label."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NotRequired, TypedDict

import numpy as np

from xmtc.data.settings import Propensity
from xmtc.errors import XmtcError, require
from xmtc.metrics.definition import Scale
from xmtc.metrics.f1 import f1_scores, tallies
from xmtc.metrics.guarded import LabelFacts
from xmtc.metrics.scoring import Scoring
from xmtc.support import machine
from xmtc.support.progress import progress_bar
from xmtc.support.settings import as_config, changed, read, require_known
from xmtc.tagging.base import BaseTagger
from xmtc.training.filtering import rank_without
from xmtc.training.memory import require_ranking_room
from xmtc.training.settings import MetricSettings
from xmtc.upkeep import checks
from xmtc.upkeep.comparison import Difference, differences
from xmtc.upkeep.setup import Changes
from xmtc.upkeep.tagged import Tagged, Truth
from xmtc_baselines import Ranking
from xmtc_baselines.propensity import weights_from_counts

logger = logging.getLogger(__name__)


class LabelScores(TypedDict):
    """`LabelScores` say how well a model gives one label, at its threshold or in its top k.

    Attributes:
        label: The label.
        name: Its readable name, if the model has names.
        trained: Its number of training records. It is None for a model that did not keep that.
        true: The number of the file's records that have it.
        given: The number of records that the model gave it to.
        right: The number of records that are in both.
        precision: `right` divided by `given`, or None if that is 0.
        recall: `right` divided by `true`, or None if that is 0.
        f1: The harmonic mean of those two.
    """

    label: str
    name: NotRequired[str]
    trained: int | None
    true: int
    given: int
    right: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True)
class Assessment:
    """An `Assessment` holds a model's scores on a tagged file.

    Attributes:
        documents: The number of records that were scored.
        metrics: The scores, under the same keys as a run's.
        seen: How many of the records the model trained on, or None if it did not keep that.
        labels: The scores of each label that is true or given for any record, most frequent first.
        against: The differences from another model, by metric, if one was given.
        scales: How the scores of each custom metric are shown, by its name.
    """

    documents: int
    metrics: dict[str, float]
    seen: int | None
    labels: list[LabelScores]
    against: dict[str, Difference] | None
    scales: dict[str, Scale]

    def __repr__(self) -> str:
        return f"Assessment({self.documents:,} documents, {self.metrics})"


def assess(
    tagger: BaseTagger,
    files: str | Sequence[str],
    changes: Changes,
    other: BaseTagger | None = None,
) -> Assessment:
    """Score the tagger on the files, and compare it with any other.

    `changes` may set how the files are read, and the metrics.
    """
    given = changed({"dataset": {}, "metrics": {}}, changes)
    others = [key for key in changes if not key.startswith(("dataset.", "metrics."))]
    require(
        not others,
        f"only dataset.* and metrics.* settings apply to scoring, and not {''.join(others[:1])}",
    )
    settings = _metric_settings(tagger, given["metrics"])
    with TemporaryDirectory() as folder:
        tagged = Tagged.read(tagger, files, given["dataset"], Path(folder))
        checks.check_records(tagged)
        truth, seen = _checked(tagger, tagged, "the model")
        its_truth = other and _checked(other, tagged, "the other model")[0]
        scoring = _scoring(tagger, truth, settings)
        require_ranking_room(len(tagged.rows), scoring.top_k, machine.usable_memory())
        ranking, against = _ranked(tagger, tagged, truth, scoring.top_k), None
        if other and its_truth:
            theirs = _ranked(other, tagged, its_truth, scoring.top_k)
            against = differences((ranking, truth.labels), (theirs, its_truth.labels), settings.k)

    metrics, chosen = scoring.score(ranking, truth.labels), ranking.labels
    if not tagger.exposure:
        logger.info("PSP and PSnDCG are left out, since this older model has no label counts")
        metrics = {
            key: score for key, score in metrics.items() if not key.startswith(("PSP@", "PSnDCG@"))
        }
    if decision := tagger.decision:
        labels, scores = top = ranking.top(decision.depth)
        metrics |= f1_scores(top, truth.labels, decision.threshold)
        chosen = np.where(scores >= decision.threshold, labels, -1)
    scales = {metric.name: Scale.of(metric.definition) for metric in settings.built}
    return Assessment(len(chosen), metrics, seen, _by_label(tagger, chosen, truth), against, scales)


def _metric_settings(tagger: BaseTagger, given: Mapping[str, Any]) -> MetricSettings:
    """Return the metrics of the tagger's training, without custom ones that fail to build."""
    require_known(given, ["k", "custom"], "metrics.")
    trained = tagger.recipe["config"]["metrics"] if tagger.recipe else as_config(MetricSettings())
    settings = read(MetricSettings, {**trained, **given, "monitor": None}, ["custom_metrics"])
    try:
        _ = settings.built
    except XmtcError as error:
        if "custom" in given:
            raise
        logger.warning(f"the custom metrics of the model's training are left out: {error}")
        return replace(settings, custom={})
    return settings


def _checked(tagger: BaseTagger, tagged: Tagged, called: str) -> tuple[Truth, int | None]:
    """Return the file's labels and the number of records that the tagger saw, with warnings."""
    checks.check_fit(tagger, tagged, called)
    checks.check_labels(tagger, truth := tagged.truth(tagger), called)
    return truth, checks.count_seen(tagger, tagged, called)


def _counts(tagger: BaseTagger, width: int) -> np.ndarray:
    """Return each label's number of training documents, as far as the tagger knows them."""
    counts = tagger.exposure.label_counts if tagger.exposure else np.zeros(0, np.int64)
    return np.pad(counts, (0, width - len(counts)))


def _captions(tagger: BaseTagger, truth: Truth) -> list[str]:
    return [*(own := tagger.label_captions or ()), *truth.names[len(own) :]]


def _scoring(tagger: BaseTagger, truth: Truth, settings: MetricSettings) -> Scoring:
    """Return the metrics, with the propensities of the tagger's own training data."""
    trained = tagger.recipe["config"]["dataset"] if tagger.recipe else {}
    constants = Propensity(**trained.get("propensity", {}))
    counts = _counts(tagger, len(truth.names))
    n_documents = tagger.exposure.n_documents if tagger.exposure else 1
    weights = weights_from_counts(counts, n_documents, constants.a, constants.b)
    names, captions = (np.array(each, object) for each in (truth.names, _captions(tagger, truth)))
    return Scoring(
        weights, settings.k, None, settings.built, LabelFacts(names, captions, counts, weights)
    )


def _ranked(tagger: BaseTagger, tagged: Tagged, truth: Truth, k: int) -> Ranking:
    """Rank the records a block at a time, as deep as the metrics and the threshold need."""
    depth, parts, start = max(k, tagger.decision.depth if tagger.decision else 0), [], 0
    with progress_bar(
        "Scoring", truth.labels.shape[0], unit=" records", delay=2, leave=False
    ) as bar:
        for documents in tagged.blocks(tagger):
            pairs = truth.filter[start : (start := start + len(documents))]
            parts.append(rank_without(pairs, tagger.rank, documents, depth))
            bar.update(len(documents))
    return Ranking.concatenate(parts)


def _by_label(tagger: BaseTagger, chosen: np.ndarray, truth: Truth) -> list[LabelScores]:
    n_right, n_given, n_true = tallies(chosen, truth.labels)
    counts, captions, rows = _counts(tagger, len(truth.names)), _captions(tagger, truth), []
    for at in np.lexsort((-n_given, -n_true))[: np.count_nonzero(n_true + n_given)].tolist():
        right, given, true = (int(each[at]) for each in (n_right, n_given, n_true))
        row: Any = {"label": truth.names[at]} | (
            {"name": captions[at]} if tagger.label_captions else {}
        )
        row |= {
            "trained": int(counts[at]) if tagger.exposure else None,
            "true": true,
            "given": given,
            "right": right,
            "precision": round(right / given, 4) if given else None,
            "recall": round(right / true, 4) if true else None,
            "f1": round(2 * right / (given + true), 4),
        }
        rows.append(row)
    return rows
