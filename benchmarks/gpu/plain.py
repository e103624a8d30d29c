"""This module holds XML-CNN as plain PyTorch would have it, to compare ours with on a GPU.

Its batches are padded, its targets and logits are dense, and PyTorch keeps its default settings.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from xmtc.data.documents import Documents
from xmtc.data.ragged import Ragged

_RANKING_BATCH_SIZE = 256


class Network(nn.Module):
    """This network has the layers that the `settings` of `xmtc.deep.XMLCNN` describe."""

    def __init__(self, n_words: int, dim: int, n_labels: int, settings: Mapping[str, Any]) -> None:
        super().__init__()
        filters, hidden, self.chunks = (settings[key] for key in ("filters", "hidden", "chunks"))
        self.words = nn.Sequential(
            nn.Embedding(n_words + 1, dim, padding_idx=n_words),
            nn.Dropout(settings["embedding_dropout"]),
        )
        self.convolutions = nn.ModuleList(nn.Conv1d(dim, filters, w) for w in settings["widths"])
        self.output = nn.Sequential(
            nn.Linear(len(self.convolutions) * filters * self.chunks, hidden),
            nn.ReLU(),
            nn.Dropout(settings["dropout"]),
            nn.Linear(hidden, n_labels),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        text = self.words(tokens).transpose(1, 2)  # (documents, dim, words)
        maps = (convolution(text).relu() for convolution in self.convolutions)
        pooled = [F.adaptive_max_pool1d(responses, self.chunks) for responses in maps]
        return self.output(torch.cat(pooled, 1).flatten(1))


class Tagger:
    """A `Tagger` trains such a network on a device, and ranks labels with it."""

    def __init__(
        self,
        n_words: int,
        dim: int,
        n_labels: int,
        settings: Mapping[str, Any],
        device: torch.device,
    ) -> None:
        torch.manual_seed(0)
        self.network = Network(n_words, dim, n_labels, settings).to(device)
        self.optimiser = torch.optim.Adam(self.network.parameters(), settings["lr"], fused=True)
        self.padding, self.batch_size, self.device = n_words, settings["batch_size"], device

    def train(self, tokens: Ragged, labels: csr_array, steps: int) -> int:
        """Take so many steps, and return the number of documents in them."""
        self.network.train()
        batches = torch.randperm(labels.shape[0]).split(self.batch_size)[:steps]
        for rows in (batch.numpy() for batch in batches):
            logits, true = self._logits(tokens.take(rows)), labels[rows].tocoo()
            target = torch.zeros_like(logits)  # It is filled on the device, which saves a transfer.
            target[tuple(torch.from_numpy(part).long() for part in true.coords)] = 1
            loss = F.binary_cross_entropy_with_logits(logits, target)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
        loss.item()  # This waits for the device.
        return sum(map(len, batches))

    @torch.inference_mode()
    def rank(self, documents: Documents) -> Tensor:
        """Return each document's best five labels."""
        self.network.eval()
        starts = range(_RANKING_BATCH_SIZE, len(documents), _RANKING_BATCH_SIZE)
        batches = map(documents.tokens.take, np.split(np.arange(len(documents)), starts))
        return torch.cat([self._logits(batch).topk(5).indices for batch in batches]).cpu()

    def _logits(self, tokens: Ragged) -> Tensor:
        texts = torch.from_numpy(tokens.values).long().split(tokens.lengths.tolist())
        padded = pad_sequence(list(texts), batch_first=True, padding_value=self.padding)
        return self.network(padded.to(self.device))
