"""This module cuts a training set into folds, whose candidates teach the ranker."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from xmtc.data.documents import Documents
from xmtc.ensemble.reranking.evidence import wording_of
from xmtc.ensemble.reranking.meanings import centred
from xmtc.ensemble.reranking.pairs import with_data
from xmtc.methods.base import Task

_MOST_HIDDEN = 0.1  # A fold hides at most this share of the labels.
_MANY_UNUSED = 0.5  # With so many unused labels for each used one, none is taken to be new.


def folds_of(
    train: Documents, n_folds: int, enough: int, seed: int
) -> Iterator[tuple[Documents, Documents]]:
    """Yield the other documents and the held-out ones of each fold, until `enough` were held out.

    All copies of a text are in one fold, or the ranker would reward members for remembering them.
    If the label set seems to have new labels, each fold's other documents lose as many labels, so
    that the ranker learns how to find a label by its names alone.
    """
    random, features = np.random.RandomState(seed), wording_of(train).features
    _, groups = np.unique(features @ random.random_sample(features.shape[1]), return_inverse=True)
    groups = groups if groups.any() else np.arange(len(train))
    folds = random.permutation(groups.max() + 1)[groups] % n_folds
    counts, n_held = train.labels.sum(axis=0), 0
    used = random.permutation(np.flatnonzero(counts))
    n_hidden = round(newness(counts) * min(len(counts) - len(used), _MOST_HIDDEN * len(used)))
    for fold in np.unique(folds):
        rows, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)[: 2 * enough]
        others = train.take(rows)
        hidden = np.roll(used, -fold * n_hidden)[:n_hidden]
        labels = with_data(others.labels.copy(), ~np.isin(others.labels.indices, hidden))
        labels.eliminate_zeros()
        if labels.nnz:
            yield replace(others, labels=labels), train.take(held)
            if (n_held := n_held + len(held)) >= enough:
                return
    if not n_held:  # So few documents have labels that none can be spared.
        yield train, train


def newness(counts: np.ndarray) -> float:
    """Return how far, from 0 to 1, the labels that no document has are taken to be new.

    A few such labels were probably added after the documents were tagged, so it says nothing
    against them that they were never given. Many are just a vocabulary that is wider than its use.
    """
    n_used = np.count_nonzero(counts)
    return max(0.0, 1 - (len(counts) - n_used) / (_MANY_UNUSED * n_used))


def narrowed(
    task: Task, train: Documents, val: Documents, centre: np.ndarray | None
) -> tuple[Task, np.ndarray]:
    """Return a member's task, which has only the labels that `train` has, and those labels' ids.

    `centre` has been taken out of the documents' vectors, and is now taken out of the names' too.
    """
    labels = np.unique(train.labels.indices)
    order = np.concatenate([labels, np.setdiff1d(np.arange(val.labels.shape[1]), labels)])

    @cache
    def names() -> Documents:
        assert task.names is not None
        every = task.names()
        kept = every.take(np.flatnonzero(np.isin(every.labels.indices, labels)))
        return centred(replace(kept, labels=kept.labels[:, labels]), centre)

    counts = task.cooccurrence
    member_task = replace(
        task,
        train=replace(train, labels=train.labels[:, labels]),
        val=replace(val, labels=val.labels[:, order]),
        scoring=task.scoring.take(order),
        label_texts=[task.label_texts[label] for label in labels.tolist()],
        cooccurrence=None if counts is None else counts[labels][:, labels],
        label_set=task.label_set.take(labels),
        names=names,
    )
    return member_task, labels
