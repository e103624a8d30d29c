"""Batches of unpadded documents with sparse labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from xmtc.data.documents import Documents
from xmtc.layers import distributed
from xmtc.metrics import to_target

# Training sorts by length only within this many batches. Length often goes with the label, and
# batches that are all of one kind learn worse.
_POOL_BATCHES = 4
# Larger batches share more words, and so rank faster.
RANKING_BATCH_SIZE = 512


class Batch(NamedTuple):
    """Where the data has features only, a document's tokens are the ids of its features."""

    rows: Tensor  # (documents,) their positions in the dataset
    tokens: Tensor  # (tokens,) word ids, one document after another
    offsets: Tensor  # (documents + 1,) where each starts
    target: Tensor  # (documents, labels) sparse
    values: Tensor | None = None  # (tokens,) of the features; None for text


class Batches(Dataset):
    """Indexed by an array of rows, so that a batch is cut from the memory-mapped data at once."""

    def __init__(self, documents: Documents, max_tokens: int | None) -> None:
        self.documents, self.max_tokens = documents, max_tokens

    @property
    def lengths(self) -> np.ndarray:
        tokens = self.documents.tokens
        return np.diff(self.documents.features.indptr) if tokens is None else tokens.lengths

    def __getitem__(self, rows: np.ndarray) -> Batch:
        if self.documents.tokens is None:
            features = self.documents.features[rows]
            ids, offsets, values = features.indices, features.indptr, torch.tensor(features.data)
        else:
            tokens = self.documents.tokens.take(rows, self.max_tokens)
            ids, offsets, values = tokens.values, tokens.offsets, None
        places, words, starts = (torch.from_numpy(a).long() for a in (rows, ids, offsets))
        return Batch(places, words, starts, to_target(self.documents.labels[rows]), values)


class SimilarLengths(Sampler[np.ndarray]):
    """Batches of rows of similar length. With a seed, they are drawn anew for every epoch.

    Each of several processes gets the same number of batches. In training, a row may be repeated
    so that none is empty. Otherwise the batches are those of one process, dealt out in turn and
    padded with empty ones, so that each row is scored exactly once.
    """

    def __init__(
        self,
        lengths: np.ndarray,
        batch_size: int,
        seed: int | None = None,
        place: tuple[int, int] = (0, 1),
    ) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, 0
        self.rank, self.world_size = place

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-len(self.lengths) // (self.batch_size * self.world_size))

    def __iter__(self) -> Iterator[np.ndarray]:
        """A generator, since on resuming Lightning asks for it before it sets the epoch."""
        size = self.batch_size * self.world_size
        if self.seed is None:
            rounds = _cut(np.argsort(self.lengths, kind="stable"), size)
            yield from (rows[self.rank * self.batch_size :][: self.batch_size] for rows in rounds)
            return
        rng = np.random.default_rng([self.seed, self.epoch])
        rows = rng.permutation(len(self.lengths))
        pools = np.arange(len(rows)) // (_POOL_BATCHES * size)
        rounds = _cut(rows[np.lexsort((self.lengths[rows], pools))], size)
        rounds[-1] = np.resize(rounds[-1], max(len(rounds[-1]), self.world_size))
        yield from (rounds[i][self.rank :: self.world_size] for i in rng.permutation(len(rounds)))


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[at : at + size] for at in range(0, len(rows), size)]


def loader(
    documents: Documents, batch_size: int, max_tokens: int | None, seed: int | None = None
) -> DataLoader:
    """This process's share of the documents.

    It has no workers: a batch is only a few slices, and numba's threads do not survive a fork.
    """
    batches = Batches(documents, max_tokens)
    sampler = SimilarLengths(batches.lengths, batch_size, seed, distributed.place())
    # With a generator of its own, starting an epoch leaves torch's random numbers alone.
    return DataLoader(batches, batch_size=None, sampler=sampler, generator=torch.Generator())


class SparseLabelData(LightningDataModule):
    def __init__(
        self, train: Documents, val: Documents, batch_size: int, max_tokens: int | None, seed: int
    ) -> None:
        super().__init__()
        self.train, self.val = train, val
        self.batch_size, self.max_tokens, self.seed = batch_size, max_tokens, seed

    def train_dataloader(self) -> DataLoader:
        return loader(self.train, self.batch_size, self.max_tokens, self.seed)

    def val_dataloader(self) -> DataLoader:
        return loader(self.val, RANKING_BATCH_SIZE, self.max_tokens)
