"""This module trains a model again by its recipe, and compares it with the old one."""

import logging
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.formats.values import excerpt
from xmtc.errors import require
from xmtc.tagging.base import BaseTagger
from xmtc.tagging.exposure import Exposure
from xmtc.training.evaluation import evaluate
from xmtc.training.settings import MetricSettings
from xmtc.upkeep.comparison import Difference, Outcome, differences
from xmtc.upkeep.setup import Setup

logger = logging.getLogger(__name__)

Kind = TypeVar("Kind", bound=BaseTagger)

# A trial holds out this share of the new records, within these numbers, and never more than half.
_HELD_OUT, _FEWEST, _MOST = 0.2, 300, 5000
_FEW_LOST = 0.05  # So many of the old records may have been edited or deleted.


@dataclass(frozen=True)
class Update(Generic[Kind]):
    """An `Update` holds a model that was trained again, and how it compares with the old one.

    Attributes:
        tagger: The new model.
        documents: The number of records on which the two were compared. It is 0 if none is new.
        against: The differences from the old model, by metric. It is empty without such records.
        is_trial: True if the new model has since learned from those records too. The scores are
            then those of a trial, which was trained by the same recipe without them.
    """

    tagger: Kind
    documents: int
    against: dict[str, Difference]
    is_trial: bool


def update(old: BaseTagger, setup: Setup, replaces_old: bool = False) -> Update[BaseTagger]:
    """Train by the setup, and compare with `old` on records that neither model trained on.

    Those are in the setup's own test set, if it has one. Otherwise a trial holds them out first.
    If the new model `replaces_old`, files that lack many of the old records are refused.
    """
    corpus = setup.corpus()
    for warning in corpus.warnings:
        logger.warning(warning)
    _check_labels(old, corpus)
    if not (old.exposure and old.exposure.is_complete):
        logger.warning("the old model did not keep which records it saw, so nothing is compared")
        return Update(setup.train(corpus).tagger, 0, {}, False)
    _check_old_records(old.exposure, corpus, replaces_old)
    is_new = ~old.exposure.has_seen(corpus.known_digests)
    logger.info(f"{is_new.sum():,} of the {len(is_new):,} records to train on are new to the model")
    new = np.unique(corpus.known_digests[is_new])
    if len(_unseen_rows(old.exposure, corpus)):
        return _compared(old, old.exposure, setup, corpus)
    if len(new) < 2:
        logger.warning("the old model has trained on these records, so none is left to compare on")
        return Update(setup.train(corpus).tagger, 0, {}, False)

    # The hashes are in order, so the first ones are a random sample.
    n_held = min(int(np.clip(_HELD_OUT * len(new), _FEWEST, _MOST)), len(new) // 2)
    logger.info(f"Training a trial without {n_held:,} of the new records, to compare on those")
    dataset = replace(setup.dataset, held_out=frozenset(new[:n_held].tolist()))
    trial = replace(setup, dataset=dataset.with_file("filter", None))
    outcome = _compared(old, old.exposure, trial, trial.corpus())
    n_documents, against = outcome.documents, outcome.against
    del outcome  # There may be no room for three models.
    logger.info("Training the new model")
    return Update(setup.train(corpus).tagger, n_documents, against, True)


def _check_labels(old: BaseTagger, corpus: Corpus) -> None:
    """Warn of labels or names that the old model has, and that the new one will lack."""
    ranked = {old.label_names[label] for label in old.trained_labels.tolist()}
    if lost := ranked.difference(corpus.label_names[: corpus.n_known_labels]):
        logger.warning(
            f"labels of the old model that neither the training records nor a label set have, and "
            f"that the new one will not give: {len(lost):,}, such as {excerpt(min(lost))}"
        )
    if old.label_captions and not corpus.label_captions:
        logger.warning("the new model has no names for its labels; give a label set to name them")


def _check_old_records(exposure: Exposure, corpus: Corpus, replaces_old: bool) -> None:
    """Warn if the files lack many of the old model's records, or refuse them if that is lost."""
    every = np.concatenate([corpus.known_digests, corpus.test_digests])
    if (n_lost := int((~np.isin(exposure.sketch, every)).sum())) > _FEW_LOST * exposure.n_documents:
        problem = (
            f"{n_lost:,} of the old model's {exposure.n_documents:,} records are not in these "
            "files, so the new model does not learn from them; give the old files too"
        )
        require(not replaces_old, f"{problem}, or another --output than the old model's folder")
        logger.warning(f"{problem}, if it should")


def _unseen_rows(exposure: Exposure, corpus: Corpus) -> np.ndarray:
    """Return the positions of the test documents that neither training has."""
    digests = corpus.test_digests
    return np.flatnonzero(~exposure.has_seen(digests) & ~np.isin(digests, corpus.known_digests))


def _compared(
    old: BaseTagger, exposure: Exposure, setup: Setup, corpus: Corpus
) -> Update[BaseTagger]:
    """Train on the corpus, and compare with `old` on its test set."""
    settings, rows = MetricSettings(setup.training.metrics.k), _unseen_rows(exposure, corpus)

    def outcome(tagger: BaseTagger, corpus: Corpus) -> Outcome:
        pairs = None if corpus.filter is None else corpus.filter[rows]
        unseen = replace(corpus, test=corpus.test.take(rows), filter=pairs)
        return evaluate(tagger, unseen, settings).ranking, unseen.test.labels

    theirs = outcome(old, corpus)  # If it cannot read the records, that shows before the training.
    trained = setup.train(corpus)
    against = differences(outcome(trained.tagger, trained.corpus), theirs, settings.k)
    return Update(trained.tagger, len(rows), against, False)
