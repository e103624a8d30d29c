"""Networks as methods."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from xmtc.data.documents import Documents
from xmtc.deep import memory, processes
from xmtc.deep.datamodule import RANKING_BATCH_SIZE, loader
from xmtc.deep.network import Network, Sizes
from xmtc.deep.training import create_trainer, train
from xmtc.errors import Skipped, require
from xmtc.files import read_json, write_json
from xmtc.method import Method, Task
from xmtc_baselines import Ranking


class DeepMethod(Method):
    """In a job of several processes, all of them fit and rank together."""

    model_class: type[Network]
    network: Network
    sizes: Sizes

    @property
    def max_tokens(self) -> int | None:
        return self.network.max_tokens

    def check(self, task: Task) -> None:
        require(task.trainer is not None, "a network's config must list trainer under model.uses")
        if task.train.tokens is None and not self.model_class.takes_features:
            raise Skipped("the model reads words, and the dataset has features only")
        with torch.device("meta"):
            outline = self.model_class(_sizes(task), **self.settings)
        trainer = create_trainer(task)
        device = trainer.strategy.root_device
        needed = memory.training_bytes(outline, device.type == "cpu" and trainer.world_size == 1)
        if device.type == "cuda":
            available = torch.cuda.get_device_properties(device).total_memory
            memory.require_room(outline, needed, available, "the GPU")
        elif task.memory:
            memory.require_room(outline, needed * trainer.num_devices, task.memory, "the job")

    def fit(self, task: Task) -> dict[str, Any]:
        torch.manual_seed(task.seed)
        self._build(_sizes(task))
        if task.word_vectors:
            vectors = torch.from_numpy(task.word_vectors.make())
            for module in self.network.word_vectors:
                module.weight.detach().copy_(vectors)
            del vectors
        labels = task.train.labels
        counts = torch.from_numpy(np.bincount(labels.indices, minlength=labels.shape[1]))
        self.network.output.start_from_prior(counts, labels.shape[0])
        return train(self.network, task)

    @torch.inference_mode()
    def rank(self, documents: Documents, k: int) -> Ranking:
        network, parts = self.network.eval(), []
        for batch in loader(documents, RANKING_BATCH_SIZE, self.max_tokens):
            if len(batch.rows):
                top = network.rank(network.transfer_batch_to_device(batch, network.device, 0), k)
                parts.append([tensor.cpu().numpy() for tensor in (batch.rows, *top)])
        ranking = Ranking.blank(len(documents), k)
        for own in processes.gather(parts):
            for rows, labels, scores in own:
                ranking.labels[rows, : labels.shape[1]] = labels
                ranking.scores[rows, : labels.shape[1]] = scores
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


def _sizes(task: Task) -> Sizes:
    dim = task.word_vectors.dim if task.word_vectors else None
    return Sizes(task.encoder.n_features + 1, dim, task.train.labels.shape[1])
