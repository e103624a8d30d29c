"""This module cuts documents into batches, with unpadded tokens and sparse labels."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from xmtc.data.documents import Documents
from xmtc.data.ragged import Ragged
from xmtc.layers import distributed
from xmtc.metrics.ranking import target_of

# Training sorts documents by length only within pools of this many batches. Length often correlates
# with the labels, and a network learns worse from batches whose documents are all alike.
_POOL_BATCHES = 4


class Batch(NamedTuple):
    """A `Batch` holds several documents in flat tensors, without padding.

    For data that has features but no text, a document's tokens are the ids of its features.

    Attributes:
        rows: Each document's index in the set that the batch was cut from, (documents,).
        tokens: The token ids, one document after another, (tokens,).
        offsets: The position in `tokens` at which each document starts, followed by the number of
            tokens, (documents + 1,).
        target: The true labels, as a sparse tensor (documents, labels).
        values: The value of each feature in `tokens`, (tokens,). It is None for text.
    """

    rows: Tensor
    tokens: Tensor
    offsets: Tensor
    target: Tensor
    values: Tensor | None = None


class Shortlisted(NamedTuple):
    """This is a `Batch` of texts that a network scores for only some of the labels.

    Attributes:
        shortlist: Each document's labels to score, (documents, size), with -1 in an empty place.
        scores: The scores with which those labels were proposed.
    """

    rows: Tensor
    tokens: Tensor
    offsets: Tensor
    target: Tensor
    shortlist: Tensor
    scores: Tensor


class Position(NamedTuple):
    """A `Position` names a training batch by its epoch and its index in that epoch, from 0."""

    epoch: int
    batch: int


_BEGINNING = Position(0, 0)


class Limit(NamedTuple):
    """A `Limit` bounds a batch for ranking, and so its memory, however long the documents are.

    Attributes:
        documents: The largest number of documents.
        tokens: The largest number of tokens, if each document were padded to the batch's longest.
            A document that has more is ranked alone.
    """

    documents: int
    tokens: int

    @classmethod
    def for_gpu(cls, batch_size: int) -> Self:
        """Return a limit under which ranking needs about as much memory as a training batch."""
        return cls(min(4 * batch_size, _CPU_LIMIT.documents), 2**16)


# A CPU processes each distinct word of a batch once, so it ranks larger batches faster.
_CPU_LIMIT = Limit(512, 512 * 500)


class Batches(Dataset):
    """This dataset is indexed by an array of rows, and returns them as one `Batch`.

    That way a batch is cut from the memory-mapped data at once, and not document by document.
    """

    def __init__(self, documents: Documents, max_tokens: int | None) -> None:
        self.documents, self.max_tokens = documents, max_tokens

    @property
    def lengths(self) -> np.ndarray:
        """Return each document's number of tokens that are read, or its number of features."""
        tokens = self.documents.tokens
        if tokens is None:
            return np.diff(self.documents.features.indptr)
        return np.minimum(tokens.lengths, self.max_tokens) if self.max_tokens else tokens.lengths

    def __getitem__(self, rows: np.ndarray) -> Batch | Shortlisted:
        batch, shortlist = self.plain(rows), self.documents.shortlist
        if shortlist is None:
            return batch
        labels, scores = (torch.from_numpy(part[rows]) for part in shortlist)
        return Shortlisted(*batch[:4], labels.long(), scores)

    def plain(self, rows: np.ndarray) -> Batch:
        """Return the batch of these rows, without any shortlists."""
        if self.documents.tokens is None:
            features = self.documents.features[rows]
            ids, offsets, values = features.indices, features.indptr, torch.tensor(features.data)
        else:
            tokens = self.documents.tokens.take(rows, self.max_tokens)
            ids, offsets, values = tokens.values, tokens.offsets, None
        row_ids, words, starts = (torch.from_numpy(a).long() for a in (rows, ids, offsets))
        return Batch(row_ids, words, starts, self._target(rows), values)

    def _target(self, rows: np.ndarray) -> Tensor:
        """Return `to_target` of these rows' labels, which SciPy would take longer to cut out."""
        labels = self.documents.labels
        ids, values = (Ragged(a, labels.indptr).take(rows) for a in (labels.indices, labels.data))
        coords = np.repeat(np.arange(len(rows)), ids.lengths), ids.values
        return target_of(coords, values.values, (len(rows), labels.shape[1]))


class SimilarLengths(Sampler[np.ndarray]):
    """This sampler yields training batches of row indices whose documents have similar lengths.

    Every rank gets the same number of batches. A row may be repeated so that none of them is empty.

    Args:
        lengths: The length of each document.
        batch_size: The number of rows in one rank's batch.
        seed: The seed from which the batches are drawn anew in every epoch.
        place: This process's rank and the number of processes.
        start: The batch at which training resumes. The earlier ones of its epoch are left out.
        clusters: The cluster of each document. If given, the batches take one cluster after the
            other, and the documents' lengths play no part.
    """

    def __init__(
        self,
        lengths: np.ndarray,
        batch_size: int,
        seed: int,
        place: tuple[int, int] = (0, 1),
        start: Position = _BEGINNING,
        clusters: np.ndarray | None = None,
    ) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, 0
        self.rank, self.world_size = place
        self.start, self.clusters = start, clusters

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-len(self.lengths) // (self.batch_size * self.world_size))

    def __iter__(self) -> Iterator[np.ndarray]:
        """Yield this rank's batches for the current epoch.

        It must be a generator, because on resuming Lightning asks for the iterator before it sets
        the epoch.
        """
        size = self.batch_size * self.world_size
        rng = np.random.default_rng([self.seed, self.epoch])
        rounds = _cut(self._order(rng, size), size)
        rounds[-1] = np.resize(rounds[-1], max(len(rounds[-1]), self.world_size))
        order = rng.permutation(len(rounds))
        if self.epoch == self.start.epoch:
            # An epoch is shorter than it was if training resumes on more devices.
            order = order[min(self.start.batch, len(order) - 1) :]
        for rows in (rounds[i] for i in order):
            if self.clusters is None:
                yield rows[self.rank :: self.world_size]
            else:
                yield np.array_split(rows, self.world_size)[self.rank]

    def _order(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """Return the rows in a random order, in which each run of `size` makes one step."""
        rows = rng.permutation(len(self.lengths))
        if self.clusters is not None:
            return np.argsort(rows[self.clusters], kind="stable")
        pools = np.arange(len(rows)) // (_POOL_BATCHES * size)
        return rows[np.lexsort((self.lengths[rows], pools))]


def ranking_batches(
    lengths: np.ndarray, place: tuple[int, int] = (0, 1), limit: Limit = _CPU_LIMIT
) -> list[np.ndarray]:
    """Return this rank's batches of row indices for ranking, from the shortest documents up.

    The batches of a single process are dealt out to the ranks in turn, so each row is scored
    exactly once. Empty batches are added, so that every rank gets the same number.
    """
    rank, world_size = place
    batches = []
    for rows in _cut(np.argsort(lengths, kind="stable"), limit.documents):
        batches += _cut(rows, max(limit.tokens // max(lengths[rows[-1]], 1), 1))
    batches += [np.empty(0, np.int64)] * (-len(batches) % world_size)
    return batches[rank::world_size]


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[at : at + size] for at in range(0, len(rows), size)]


def ranking_loader(
    documents: Documents, max_tokens: int | None, batch_size: int, device: torch.device
) -> DataLoader:
    """Return a loader of this rank's share of the documents, whose batches never change.

    `batch_size` is that of training, and `device` is the one that will rank them.
    """
    batches = Batches(documents, max_tokens)
    limit = _CPU_LIMIT if device.type == "cpu" else Limit.for_gpu(batch_size)
    return _loader(batches, ranking_batches(batches.lengths, distributed.place(), limit))


def _loader(batches: Batches, rows: Iterable[np.ndarray]) -> DataLoader:
    """Return a loader that makes a batch of each array in `rows`.

    The loader has no worker processes, because a batch is only a few slices and numba's threads do
    not survive a fork.
    """
    # Without a separate generator, starting an epoch would draw from torch's global random state.
    return DataLoader(batches, batch_size=None, sampler=rows, generator=torch.Generator())


class SparseLabelData(LightningDataModule):
    """This data module gives Lightning shuffled training batches and fixed validation batches.

    Attributes:
        start: The batch at which training starts or resumes.
        clusters: The cluster of each training document, if batches are made of clusters.
    """

    def __init__(
        self,
        train: Documents,
        val: Documents,
        batch_size: int,
        max_tokens: int | None,
        seed: int,
        clusters: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        self.train, self.val = train, val
        self.batch_size, self.max_tokens, self.seed = batch_size, max_tokens, seed
        self.start, self.clusters = _BEGINNING, clusters

    def train_dataloader(self) -> DataLoader:
        batches = Batches(self.train, self.max_tokens)
        place = distributed.place()
        rows = SimilarLengths(
            batches.lengths, self.batch_size, self.seed, place, self.start, self.clusters
        )
        return _loader(batches, rows)

    def val_dataloader(self) -> DataLoader:
        assert self.trainer is not None
        device = self.trainer.strategy.root_device
        return ranking_loader(self.val, self.max_tokens, self.batch_size, device)
