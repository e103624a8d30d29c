"""Networks as methods."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from xmtc.data.documents import Documents
from xmtc.deep.datamodule import Batch, SparseLabelData, loader
from xmtc.deep.network import Network, Sizes
from xmtc.deep.training import train
from xmtc.errors import Skipped, require
from xmtc.files import read_json, write_json
from xmtc.method import Method, Task
from xmtc_baselines import Ranking

# Larger batches share more words, and so rank faster. These bound their memory.
_RANKING_DOCUMENTS = 512
_RANKING_LOGITS = 1 << 25


class DeepMethod(Method):
    network: Network
    sizes: Sizes

    @property
    def max_tokens(self) -> int | None:
        return self.network.max_tokens

    def fit(self, task: Task) -> dict[str, Any]:
        require(task.trainer is not None, "a network's config must list trainer under model.uses")
        if task.train.tokens is None:
            raise Skipped("the model reads words, and the dataset has features only")
        torch.manual_seed(task.seed)
        self._start(task)
        data = SparseLabelData(
            task.train,
            task.val,
            batch_size=self.network.batch_size,
            ranking_batch_size=self._ranking_batch_size,
            max_tokens=self.max_tokens,
            seed=task.seed,
        )
        device, facts = train(self.network, data, task)
        self.network.to(device)
        return facts | {"device": str(device)}

    @torch.inference_mode()
    def rank(self, documents: Documents, k: int) -> Ranking:
        network, ranking = self.network.eval(), Ranking.blank(len(documents), k)
        for batch in loader(documents, self._ranking_batch_size, self.max_tokens):
            top = network.rank(Batch(*(part.to(network.device) for part in batch)), k)
            for whole, part in zip(ranking, top, strict=True):
                whole[batch.rows.numpy(), : part.shape[1]] = part.cpu().numpy()
        return ranking

    def save(self, folder: Path) -> None:
        write_json(folder / "sizes.json", self.sizes._asdict())
        save_file(self.network.state_dict(), folder / "weights.safetensors")

    def load(self, folder: Path) -> Self:
        self._build(Sizes(**read_json(folder / "sizes.json")))
        self.network.load_state_dict(load_file(folder / "weights.safetensors"))
        self.network.to("cuda" if torch.cuda.is_available() else "cpu")
        return self

    def _build(self, sizes: Sizes) -> None:
        self.sizes, self.network = sizes, self.model_class(sizes, **self.settings)

    def _start(self, task: Task) -> None:
        """Build the network, with the word vectors and label frequencies of `task`."""
        vectors = task.word_vectors() if task.word_vectors else None
        labels = task.train.labels
        dim = None if vectors is None else vectors.shape[1]
        self._build(Sizes(task.encoder.n_features + 1, dim, labels.shape[1]))
        if vectors is not None:
            for module in self.network.word_vectors:
                module.weight.detach().copy_(torch.from_numpy(vectors))
        counts = torch.from_numpy(np.bincount(labels.indices, minlength=labels.shape[1]))
        self.network.output.start_from_prior(counts, labels.shape[0])

    @property
    def _ranking_batch_size(self) -> int:
        return max(1, min(_RANKING_DOCUMENTS, _RANKING_LOGITS // self.sizes.n_labels))
