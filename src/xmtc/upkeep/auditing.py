"""This module finds a file's doubtful tags, by the predictions of models that never saw them."""

import logging
from dataclasses import replace
from itertools import count
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.data.corpus import Corpus
from xmtc.errors import require
from xmtc.metrics.f1 import hits
from xmtc.tagging.examples import excerpt
from xmtc.tagging.threshold import Decision
from xmtc.upkeep.setup import Setup
from xmtc.upkeep.suspicion import suspicion
from xmtc_baselines import Ranking

logger = logging.getLogger(__name__)

_FOLDS = 5
_DEPTH = 100
_LEAST_MISSING, _LEAST_WRONG = 0.7, 0.15  # A doubt needs this score to be listed.
_EXCERPT = 100


class Doubt(TypedDict):
    """A `Doubt` is a tag that a record probably lacks, or probably should not have.

    Attributes:
        id: The record's id, or else its number, counted from 1.
        kind: "missing" or "wrong".
        label: The label.
        name: Its readable name, if the labels have names.
        score: How sure the doubt is, from 0 to 1.
        text: The start of the record's text.
    """

    id: Any
    kind: Literal["missing", "wrong"]
    label: str
    name: NotRequired[str]
    score: float
    text: str


class _Fold(NamedTuple):
    """A `_Fold` holds some records' positions in the files, predicted labels and tags."""

    rows: np.ndarray
    ranking: Ranking
    tags: csr_array


def audit(setup: Setup) -> list[Doubt]:
    """Return the doubts about the tags of the setup's training files, surest first.

    Each fold of the records is ranked by a model that was trained on the other folds.
    """
    require(
        not {"val", "test"} & setup.dataset.files.keys(),
        "an audit takes no validation or test file",
    )
    n_folds = setup.dataset.splitting.folds or _FOLDS
    first = (setups := [_for_fold(setup, n_folds, n) for n in range(1, n_folds + 1)])[0].corpus()
    for warning in first.warnings:
        logger.warning(warning)
    folds = []
    for number, each in enumerate(setups, 1):
        logger.info(f"Training without fold {number} of {n_folds}")
        folds.append(_ranked(each, first.label_names))
    rows, rankings, tags = zip(*folds, strict=True)
    every = _Fold(np.concatenate(rows), Ranking.concatenate(rankings), vstack(tags, "csr"))
    return _doubts(first, every, setup.training.seed)


def _for_fold(setup: Setup, n_folds: int, fold: int) -> Setup:
    """Return the setup that holds out one fold. Only a network or tuning needs a validation set."""
    splitting = replace(
        setup.dataset.splitting, folds=n_folds, fold=fold, test_last=None, split_by="random"
    )
    is_validated = "trainer" in setup.spec.needs or setup.training.tune.trials
    return replace(
        setup,
        dataset=replace(setup.dataset, splitting=splitting),
        preparing=setup.preparing if is_validated else replace(setup.preparing, val_fraction=0),
        training=replace(setup.training, refit=False, calibrate=False),
    )


def _ranked(setup: Setup, names: list[str]) -> _Fold:
    """Train, and rank the held-out fold. Its labels are numbered by their place in `names`."""
    corpus, places = setup.corpus(), dict(zip(names, count()))
    tagger, ids = setup.train(corpus).tagger, np.array([places[x] for x in corpus.label_names])
    depth = min(tagger.method.shortlist or _DEPTH, len(tagger.trained_labels))
    ranking, tags = tagger.rank(corpus.test, depth).padded(_DEPTH).top(_DEPTH), corpus.test.labels
    tags = csr_array((tags.data, ids[tags.indices], tags.indptr), tags.shape).sorted_indices()
    return _Fold(corpus.test_rows, ranking.renamed(ids), tags)


def _doubts(corpus: Corpus, every: _Fold, seed: int) -> list[Doubt]:
    rows, ranking, tags = every
    top = ranking.top(Decision.depth_for(tags, 5))
    chances = Decision.fit(top, tags, calibrate=True).calibrate(top).scores
    documents, ranks = np.nonzero((chances >= _LEAST_MISSING) & ~hits(top.labels, tags))
    # Calibration has flat parts, in which the model's own scores still tell the surer.
    order = np.argsort(-top.scores[documents, ranks], kind="stable")
    missing = (
        documents[order],
        top.labels[documents, ranks][order],
        chances[documents, ranks][order],
    )
    scores = suspicion(ranking, tags, np.random.default_rng(seed))
    wrong = tuple(each[scores >= _LEAST_WRONG] for each in (*tags.tocoo().coords, scores))

    documents, labels, scores = (np.concatenate(pair) for pair in zip(missing, wrong, strict=True))
    order = np.argsort(-scores, kind="stable")
    positions, texts = rows[documents[order]], corpus.train.texts
    starts = [excerpt(text, _EXCERPT) for text in texts.whole().take(positions)] if texts else None
    doubts = []
    for n, (at, id_) in enumerate(zip(order.tolist(), corpus.ids_of(positions), strict=True)):
        doubt: Any = {"id": id_, "kind": "missing" if at < len(missing[0]) else "wrong"}
        doubt["label"] = corpus.label_names[labels[at]]
        if corpus.label_captions:
            doubt["name"] = corpus.label_captions[labels[at]]
        doubts.append(
            doubt | {"score": round(float(scores[at]), 4), "text": starts[n] if starts else ""}
        )
    return doubts
