"""This module scores a tagger on a corpus's test set, for jobs and for `xmtc.evaluate` alike."""

import logging
from dataclasses import replace
from itertools import count
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.errors import SettingError, require
from xmtc.metrics.f1 import f1_scores
from xmtc.metrics.scoring import Scoring
from xmtc.tagging.base import BaseTagger
from xmtc.training import label_facts
from xmtc.training.filtering import continued, rank_without
from xmtc.training.settings import MetricSettings
from xmtc_baselines import Ranking
from xmtc_baselines.propensity import weights_from_counts

logger = logging.getLogger(__name__)


class Evaluation(NamedTuple):
    """An `Evaluation` holds the test set's ranking, its scores, and the time that ranking took."""

    ranking: Ranking
    metrics: dict[str, float]
    seconds: float
    by_document: dict[str, np.ndarray]  # It holds the values of the custom metrics.


def evaluate(
    tagger: BaseTagger, corpus: Corpus, settings: MetricSettings, keep: int = 0
) -> Evaluation:
    """Rank and score the corpus's test set, without the pairs of any filter that it has.

    The tagger may have been trained on other data. The ranking that is returned has `keep` labels
    for each document, or more if the metrics need them. `keep` changes neither scores nor seconds.
    """
    require(len(corpus.test), "the corpus has no test set; give test, or a test_fraction")
    documents, ids = _test_documents(tagger, corpus), _label_ids(tagger, corpus)
    _warn_if_nothing_can_match(tagger, corpus, ids)
    # Labels that only the tagger knows get columns of their own, in which no document has an entry.
    width = max(len(corpus.label_names), ids.max(initial=0) + 1)
    truth, weights = _widened(corpus.test.labels, width), _weights(tagger, corpus, ids, width)
    facts = label_facts.of_tagger(tagger, corpus, ids, weights) if settings.built else None
    scoring = Scoring(weights, settings.k, settings.monitor, settings.built, facts)

    def rank(documents: Documents, k: int) -> Ranking:
        return tagger.rank(documents, k).renamed(ids)

    def rank_at_most_all(documents: Documents, k: int) -> Ranking:
        return rank(documents, min(k, len(tagger.trained_labels))).padded(k)

    pairs = csr_array(truth.shape) if corpus.filter is None else _widened(corpus.filter, width)
    keep, start = max(keep, scoring.top_k), perf_counter()
    depth = max(scoring.top_k, tagger.decision.depth if tagger.decision else 0)
    # The rest of a shortlist costs nothing, and comes in the order that any smaller k would give.
    shortlist = tagger.method.shortlist
    if pairs.nnz:  # Half of the shortlist is to spare for the filter.
        ranking = rank_without(pairs, rank, documents, max(depth, min(keep, shortlist // 2)))
    else:
        ranking = rank(documents, max(depth, min(keep, shortlist)))
    seconds = perf_counter() - start
    metrics, by_document = scoring.score_in_detail(ranking, truth)
    if decision := tagger.decision:
        metrics |= f1_scores(ranking.top(decision.depth), truth, decision.threshold)
    ranking = continued(ranking, pairs, rank_at_most_all, documents, keep)
    return Evaluation(ranking, metrics, seconds, by_document)


def is_trained_on(tagger: BaseTagger, corpus: Corpus) -> bool:
    """Tell whether the tagger learned from the corpus's training part, or from most of it."""
    if tagger.exposure:
        return tagger.exposure.has_seen_most_of(corpus.known_digests)
    # Of an older model, only the hash of its files and its vocabulary can tell.
    has_same_files = tagger.recipe and tagger.recipe["data"]["source"] == corpus.source
    has_words = isinstance(tagger.featuriser, Vocabulary)
    return bool(has_same_files) or (has_words and tagger.featuriser == corpus.featuriser)


def scoring_of(corpus: Corpus, settings: MetricSettings) -> Scoring:
    """Return the metrics that `settings` ask for, with the corpus's label propensities."""
    facts = label_facts.of_corpus(corpus) if settings.built else None
    return Scoring(corpus.label_weights, settings.k, settings.monitor, settings.built, facts)


def _widened(matrix: csr_array, width: int) -> csr_array:
    return csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))


def _weights(tagger: BaseTagger, corpus: Corpus, ids: np.ndarray, width: int) -> np.ndarray:
    """Return each label's inverse propensity, from its frequency in the tagger's training data.

    The corpus that trained the tagger has them already, and also counts any labels that were
    hidden. A model that was saved without its counts takes those of any corpus.
    """
    is_own = tagger.recipe and tagger.recipe["data"]["fingerprint"] == corpus.fingerprint
    if is_own or not tagger.exposure:
        return np.resize(corpus.label_weights, width)
    counts = np.zeros(width)
    counts[ids] = tagger.exposure.label_counts
    constants = corpus.settings["dataset"]["propensity"]
    return weights_from_counts(counts, tagger.exposure.n_documents, **constants)


def _test_documents(tagger: BaseTagger, corpus: Corpus) -> Documents:
    """Return the test set with the tagger's own fields and features, encoding it if need be."""
    featuriser, texts = tagger.featuriser, corpus.test.texts
    if texts is not None:
        texts = texts.aligned_with(tagger.layout.text_fields)
    if featuriser == corpus.featuriser:
        return replace(corpus.test, texts=texts)
    if not isinstance(featuriser, Vocabulary) or texts is None:
        raise SettingError("the tagger was trained on other features than this corpus has")
    return featuriser.encode(texts)


def _warn_if_nothing_can_match(tagger: BaseTagger, corpus: Corpus, ids: np.ndarray) -> None:
    """Warn if the test set has labels, but none that the tagger can give."""
    wanted, given = corpus.test.labels.indices, tagger.trained_labels
    if wanted.size and given.size and not np.isin(ids[given], wanted).any():
        logger.warning(
            "every score is 0, since the model gives none of the test set's labels. Those look "
            f"like {corpus.label_names[wanted[0]]!r}, and its own like "
            f"{tagger.label_names[given[0]]!r}; if one side has names and the other ids, give the "
            "same label_set for training and for testing"
        )


def _label_ids(tagger: BaseTagger, corpus: Corpus) -> np.ndarray:
    """Return the corpus's id for each of the tagger's labels, or a new id where it has none."""
    names = tagger.label_names
    if names == corpus.label_names[: len(names)]:
        return np.arange(len(names))
    ids = {name: number for number, name in enumerate(corpus.label_names)}
    new_ids = count(len(corpus.label_names))
    return np.array([ids[name] if name in ids else next(new_ids) for name in names])
