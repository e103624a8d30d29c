"""This module holds the adapter that gives the networks the `Method` interface."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import LambdaCallback
from safetensors.torch import save_file

from xmtc.data.documents import Documents, stacked
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.deep.datamodule import ranking_loader
from xmtc.deep.labels import Labels
from xmtc.deep.network import Network, Sizes
from xmtc.deep.training import memory, shards
from xmtc.deep.training.loop import create_trainer, train
from xmtc.deep.training.plan import Plan
from xmtc.errors import SettingError, Skipped, require
from xmtc.files import write_json
from xmtc.layers import distributed, tf32
from xmtc.methods.base import Adapter, Task, label_text
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.model_files import ModelFiles
from xmtc.support import devices, machine
from xmtc.support.settings import require_known
from xmtc_baselines import Ranking
from xmtc_baselines.shape import Shape

# A process takes this many more bytes of main memory for Lightning, and for CUDA's libraries.
_LIGHTNING, _CUDA = 100 * 2**20, 2**30


class NetworkMethod(Adapter, of=Network):
    """This adapter builds and trains a network. Under DDP, all ranks fit and rank together."""

    model_class: Any  # It is a subclass of Network, with a signature of its own.
    network: Network
    sizes: Sizes
    gpu_bytes: int | None = None  # the estimate for the tensors, if it trains on a GPU
    _joined_shards: dict[str, torch.Tensor]  # Only rank 0 has them, in its main memory.
    clusters: np.ndarray | None = None  # of the training documents, if batches are made of them

    @property
    def ranks_unseen(self) -> bool:
        return super().ranks_unseen or self.model_class.ranks_unseen

    @property
    def can_use_gpu(self) -> bool:
        return True

    @property
    def setting_names(self) -> list[str]:
        return list({**self.model_class.defaults(), **self.settings, "label_rows": None})

    @property
    def max_tokens(self) -> int | None:
        return self.network.max_tokens

    def check(self, task: Task) -> None:
        """Check the settings, and raise `Skipped` if the data or a GPU does not suffice."""
        require(task.trainer is not None, "a network's config must list trainer under model.uses")
        if task.train.tokens is None and not self.model_class.takes_features:
            raise Skipped("the model reads words, and the dataset has features only")
        super().check(task)
        if "features" in self.settings:
            raise Skipped("only CPU methods take other features than tfidf; try model=transformer")
        try:
            outline = self._outline(task, task.train.labels.shape[1])
        except TypeError as error:
            refused = [name for name in self.settings if f"keyword argument '{name}'" in str(error)]
            require_known(refused, list(self.model_class.defaults()), "model.")
            raise SettingError(f"model: {error}") from error
        for module in outline.word_vectors if task.word_vectors else ():
            ours, theirs = module.weight.shape[1], _sizes(task).dim
            mismatch = (
                f"the network's word vectors have {ours} dimensions, but embeddings has {theirs}"
            )
            require(ours == theirs, f"{mismatch}; change model.dim or embeddings.dim")
        trainer = create_trainer(task)
        Plan.of(outline, trainer, _sizes(task).n_labels)  # It refuses settings that conflict.
        self._check_gpu(outline, task, trainer)

    def memory(self, task: Task, shape: Shape) -> int:
        """Count every process on this machine. With a GPU, one holds copies of the weights only."""
        n_labels = max(shape.labels, task.train.labels.shape[1])
        outline, trainer = self._outline(task, n_labels), create_trainer(task)
        plan, tokens = Plan.of(outline, trainer, n_labels), _mean_tokens(task)
        weights, each = memory.weight_bytes(outline), _LIGHTNING
        if trainer.strategy.root_device.type == "cpu":
            each += memory.training_bytes(outline, plan, tokens)
        else:
            each += _CUDA + weights
        # The processes share the tokens, and the first of them joins any shards for saving.
        once = 4 * int(tokens * shape.documents) + (weights if plan.n_shards > 1 else 0)
        return once + trainer.num_devices * each + (trainer.num_devices - 1) * machine.LIBRARY_BYTES

    def devices(self, task: Task) -> list[str]:
        strategy = create_trainer(task).strategy
        return list(map(str, getattr(strategy, "parallel_devices", [strategy.root_device])))

    def size_settings(self, task: Task, shape: Shape) -> dict[str, Any]:
        values = {**self.model_class.defaults(), **self.settings}
        names = [*self.model_class.size_settings, "averaging"]
        return {name: values[name] for name in names if isinstance(values.get(name), int | float)}

    def fit(self, task: Task) -> TrainingFacts:
        self._start(task)
        # Several processes can compare their GPUs' free memory only once they have met.
        once_met = LambdaCallback(
            setup=lambda trainer, network, *_, **__: self._check_gpu(network, task, trainer)
        )
        return self._train(task, once_met)

    def refit(self, task: Task, earlier: TrainingFacts) -> None:
        """Train a new network with the `earlier` fit's loss, for its best number of epochs."""
        trainer = {**(task.trainer or {}), "max_epochs": earlier.best_epoch or earlier.epochs}
        del self.network, self._joined_shards  # Their memory is needed for the new network.
        self._start(task)
        if self.network.sampled_labels == "auto":  # More documents may have brought more labels.
            self.network.sampled_labels = earlier.sampled_labels
        self._train(replace(task, trainer=trainer))

    @torch.inference_mode()
    def rank(self, documents: Documents, k: int) -> Ranking:
        network, parts = self.network.eval(), []
        device = network.device
        batches = ranking_loader(self._read(documents), self.max_tokens, network.batch_size, device)
        with tf32.as_for_products(device):
            for batch in batches:
                if len(batch.rows):
                    top = network.rank(network.transfer_batch_to_device(batch, device, 0), k)
                    parts.append([tensor.cpu().numpy() for tensor in (batch.rows, *top)])
                else:
                    network.output.top_for_others(k)
        ranking = Ranking.blank(len(documents), k)
        for parts_of_rank in distributed.gather(parts):
            for rows, labels, scores in parts_of_rank:
                ranking.labels[rows, : labels.shape[1]] = labels
                ranking.scores[rows, : labels.shape[1]] = scores
        return ranking

    def save(self, folder: Path) -> None:
        is_whole = self._joined_shards or not self.network.shards
        require(is_whole, "with model.label_shards, only the process of rank 0 can save the model")
        write_json(folder / "sizes.json", self.sizes._asdict())
        weights, apart = self.network.state_dict() | self._joined_shards, self._saved_apart()
        kept = {name: tensor for name, tensor in weights.items() if name not in apart}
        save_file(kept, folder / "weights.safetensors")

    def load(self, files: ModelFiles) -> Self:
        self.sizes = Sizes(**files.json("sizes.json"))
        self.network, self._joined_shards = self._create(self.sizes), {}
        self.network.load_state_dict(files.tensors("weights.safetensors") | self._saved_apart())
        return self

    def place(self, device: str, threads: int | None) -> None:
        self.network.to(devices.choose(device))

    def _create(self, sizes: Sizes) -> Network:
        return self.model_class(sizes, **self.keywords)

    def _saved_apart(self) -> dict[str, torch.Tensor]:
        """Return those of the network's weights that a subclass saves and loads by itself."""
        return {}

    def _outline(self, task: Task, n_labels: int) -> Network:
        """Build the network on PyTorch's meta device, which allocates no memory for its weights."""
        with torch.device("meta"):
            return self._create(_sizes(task)._replace(n_labels=n_labels))

    def _check_gpu(self, network: Network, task: Task, trainer: Trainer) -> None:
        if trainer.strategy.root_device.type == "cuda":
            self.gpu_bytes = memory.require_gpu_room(network, task, trainer)

    def _start(self, task: Task) -> None:
        """Build the network, with the weights that training starts from."""
        torch.manual_seed(task.seed)
        self.sizes = _sizes(task)
        self.network = self._create(self.sizes)
        if task.word_vectors:
            vectors = torch.from_numpy(task.word_vectors.make())
            for module in self.network.word_vectors:
                module.weight.detach()[: len(vectors)] = vectors  # Any further rows are n-grams.
        labels = self._labels(task)
        self.network.output.start_from_prior(labels.counts, labels.n_documents)
        self.network.start_from_labels(labels)

    def _labels(self, task: Task) -> Labels:
        def texts() -> list[str]:
            names = task.label_set.texts or [[]] * len(task.label_texts)
            return [label_text(*both) for both in zip(names, task.label_texts, strict=True)]

        def read(texts: Sequence[str]) -> Documents:
            if not isinstance(task.featuriser, Vocabulary):
                raise Skipped(
                    "the model reads the labels' words, and the dataset has features only"
                )
            documents = replace(task.featuriser.encode(texts), texts=Texts.of(texts))
            return self._tokenised(documents)

        Y = stacked([part.labels for part in self._training_sets(task)])
        counts = torch.from_numpy(np.bincount(Y.indices, minlength=Y.shape[1]))
        return Labels(counts, Y.shape[0], texts, read)

    def _training_data(self, task: Task) -> Documents:
        """Return the training sets as one, in the form that the network takes."""
        parts = [self._tokenised(part) for part in self._training_sets(task)]
        if len(parts) == 1:
            return self._shortlisted(parts[0])
        tokens = Ragged.concatenate([part.tokens for part in parts if part.tokens is not None])
        features, labels = stacked([p.features for p in parts]), stacked([p.labels for p in parts])
        return self._shortlisted(Documents(features, tokens, labels))

    def _train(self, task: Task, *callbacks: Callback) -> TrainingFacts:
        task = replace(task, train=self._training_data(task), val=self._read(task.val))
        facts = train(self.network, task, *callbacks, clusters=self.clusters)
        # All ranks must take part in joining the shards, whereas only rank 0 calls `save`.
        self._joined_shards = shards.joined(self.network)
        return facts

    def _read(self, documents: Documents) -> Documents:
        """Return the documents in the form that the network takes."""
        return self._shortlisted(self._tokenised(documents))

    def _tokenised(self, documents: Documents) -> Documents:
        """Return the documents with the kind of tokens that the network takes."""
        return documents

    def _shortlisted(self, documents: Documents) -> Documents:
        """Return the documents with their shortlists, if the network scores only those."""
        return documents


def _sizes(task: Task) -> Sizes:
    dim = task.word_vectors.dim if task.word_vectors else None
    return Sizes(task.featuriser.n_features + 1, dim, task.train.labels.shape[1])


def _mean_tokens(task: Task) -> float:
    """Return a training document's mean number of words, or of features if it has no text."""
    tokens = task.train.tokens
    return (task.train.features.nnz if tokens is None else len(tokens.values)) / len(task.train)
