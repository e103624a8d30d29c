"""Batches of unpadded documents with sparse labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from xmtc.data.documents import Documents
from xmtc.metrics import to_target

# Training sorts by length only within this many batches. Length often goes with the label, and
# batches that are all of one kind learn worse.
_POOL_BATCHES = 4


class Batch(NamedTuple):
    rows: Tensor  # (documents,) their positions in the dataset
    tokens: Tensor  # (tokens,) word ids, one document after another
    offsets: Tensor  # (documents + 1,) where each starts
    target: Tensor  # (documents, labels) sparse


class Batches(Dataset):
    """Indexed by an array of rows, so that a batch is cut from the memory-mapped data at once."""

    def __init__(self, documents: Documents, max_tokens: int | None) -> None:
        assert documents.tokens is not None
        self.tokens, self.labels, self.max_tokens = documents.tokens, documents.labels, max_tokens

    def __getitem__(self, rows: np.ndarray) -> Batch:
        tokens = self.tokens.take(rows, self.max_tokens)
        arrays = (torch.from_numpy(a).long() for a in (rows, tokens.values, tokens.offsets))
        return Batch(*arrays, to_target(self.labels[rows]))  # type: ignore[call-arg]


class SimilarLengths(Sampler[np.ndarray]):
    """Batches of rows of similar length. With a seed, they are drawn anew for every epoch."""

    def __init__(self, lengths: np.ndarray, batch_size: int, seed: int | None = None) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-len(self.lengths) // self.batch_size)

    def __iter__(self) -> Iterator[np.ndarray]:
        if self.seed is None:
            return iter(self._cut(np.argsort(self.lengths, kind="stable")))
        rng = np.random.default_rng([self.seed, self.epoch])
        rows = rng.permutation(len(self.lengths))
        pools = np.arange(len(rows)) // (_POOL_BATCHES * self.batch_size)
        batches = self._cut(rows[np.lexsort((self.lengths[rows], pools))])
        return (batches[index] for index in rng.permutation(len(batches)))

    def _cut(self, rows: np.ndarray) -> list[np.ndarray]:
        return [rows[at : at + self.batch_size] for at in range(0, len(rows), self.batch_size)]


def loader(
    documents: Documents, batch_size: int, max_tokens: int | None, seed: int | None = None
) -> DataLoader:
    """Without workers: a batch is only a few slices, and numba's threads do not survive a fork."""
    batches = Batches(documents, max_tokens)
    sampler = SimilarLengths(batches.tokens.lengths, batch_size, seed)
    return DataLoader(batches, batch_size=None, sampler=sampler)


class SparseLabelData(LightningDataModule):
    def __init__(
        self,
        train: Documents,
        val: Documents,
        *,
        batch_size: int,
        ranking_batch_size: int,
        max_tokens: int | None,
        seed: int,
    ) -> None:
        super().__init__()
        self.train_loader = loader(train, batch_size, max_tokens, seed)
        self.val_loader = loader(val, ranking_batch_size, max_tokens)

    def train_dataloader(self) -> DataLoader:
        return self.train_loader

    def val_dataloader(self) -> DataLoader:
        return self.val_loader
