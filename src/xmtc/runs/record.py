"""This module records a dataset and a ranking of its test set, whichever tool ranked it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.stats import describe
from xmtc.files import fingerprint, staged, write_json
from xmtc.metrics.guarded import Guarded
from xmtc.metrics.truth import Truth
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import DataFacts, Findings
from xmtc_baselines import Ranking

_EXCERPT_CHARACTERS = 400


def describe_data(config: Config, corpus: Corpus) -> DataFacts:
    """Return the facts about the corpus that result.json holds under "data"."""
    dataset, counts = config.dataset, corpus.counts
    is_whole = corpus.is_whole and bool(dataset.published)
    return DataFacts(
        train=counts["train"],
        val=counts["val"],
        test=counts["test"],
        features=counts["features"],
        labels=counts["labels"],
        train_labels=counts["train_labels"],
        train_pairs=corpus.train.labels.nnz,
        untagged=corpus.n_untagged,
        statistics={symbol: value for symbol, _, value in describe(corpus) if symbol},
        source=corpus.source,
        fingerprint=corpus.fingerprint,
        test_fingerprint=fingerprint(corpus.source, corpus.test_rows.tolist()),
        has_published_counts=is_whole and not corpus.unpublished_counts(dataset),
        form=dataset.form,
        variant=dataset.variant,
        formats=corpus.formats,
        layout=str(corpus.layout) or None,
        files={
            role: f if isinstance(f, str) else ", ".join(f) for role, f in dataset.files.items()
        },
    )


def note_custom_metrics(findings: Findings, metrics: Sequence[Guarded]) -> None:
    """Add the definitions of any custom metrics to the findings, and a warning for each fault."""
    if metrics:
        findings["custom_metrics"] = {metric.name: metric.definition for metric in metrics}
        findings["warnings"] += [metric.fault for metric in metrics if metric.fault]


def write_predictions(
    folder: RunFolder,
    config: Config,
    corpus: Corpus,
    ranking: Ranking,
    by_document: Mapping[str, Any],
) -> None:
    """Write the test set's ranking, its true labels and some examples to the run's folder.

    `corpus` must be the complete one, without hidden labels, since it gives the labels'
    frequencies. `by_document` holds the values of the custom metrics, which a report cannot
    compute from the ranking.
    """
    with staged(folder.predictions) as draft, draft.open("wb") as file:
        np.savez_compressed(file, labels=ranking.labels, scores=ranking.scores, **by_document)
    truth = Truth(corpus.test.labels, corpus.test_rows, corpus.label_counts, corpus.label_weights)
    with staged(folder.truth) as draft:
        truth.save(draft)
    top = ranking.top(max(config.settings.metrics.k))
    write_json(folder.examples, _examples(corpus, top, config.settings.examples))


def _examples(corpus: Corpus, ranking: Ranking, count: int) -> list[dict[str, Any]]:
    """Describe some test documents, which are drawn at random but the same for every method."""
    test, names = corpus.test, corpus.label_captions or corpus.label_names
    rows = np.random.RandomState(0).permutation(len(test))[:count]
    texts = [None] * len(rows) if test.texts is None else list(test.texts.take(rows))
    examples = []
    for row, text in zip(rows.tolist(), texts, strict=True):
        true, top = test.labels[[row]].indices.tolist(), ranking.labels[row].tolist()
        examples.append(
            {
                "row": row,
                "text": text and _excerpt(text),
                "labels": [names[label] for label in true],
                "predicted": [names[label] for label in top if label >= 0],
                "hits": [label in true for label in top if label >= 0],
            }
        )
    return examples


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _EXCERPT_CHARACTERS else f"{text[:_EXCERPT_CHARACTERS]} ..."
