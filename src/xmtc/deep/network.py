"""This module defines `Network`, the LightningModule that every network subclasses."""

import inspect
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, NamedTuple

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torchmetrics import MetricCollection

from xmtc.deep.datamodule import Batch
from xmtc.deep.labels import Labels
from xmtc.deep.training.optimiser import LazyAdam, clip_gradients
from xmtc.deep.training.plan import Plan
from xmtc.errors import require, require_count, require_non_negative, require_share, require_switch
from xmtc.layers import distributed
from xmtc.layers.head import Head
from xmtc.layers.label_output import LabelOutput as LabelOutput
from xmtc.layers.word_vectors import WordVectors

logger = logging.getLogger(__name__)


_ACTIVATIONS = 150 * 2**20  # an allowance for a batch's activations and a block of logits


class Sizes(NamedTuple):
    """`Sizes` holds the dimensions of a network that come from the data, not from its settings.

    Attributes:
        n_words: The size of the vocabulary, or the number of features, plus one. The last id is
            that of the unknown word.
        dim: The dimension of the job's word vectors, or None if the model does not use
            `embeddings`.
        n_labels: The number of labels that the network ranks.
    """

    n_words: int
    dim: int | None
    n_labels: int


class Network(LightningModule, ABC):
    """A `Network` computes features for each document, from which its output layer ranks labels.

    A subclass implements `forward` and sets `self.output` to a `Head`, such as `LabelOutput`. Its
    constructor takes `Sizes`, declares its settings as keyword-only parameters, and passes the
    other keywords on to this class. If the model uses `embeddings`, its `WordVectors` start from
    the job's vectors.

    Args:
        lr: Adam's learning rate.
        embedding_lr: Adam's learning rate for the word vectors. They have a separate one because
            each vector gets few updates. 0 freezes them.
        batch_size: The number of documents in a training batch, on each device.
        max_tokens: The number of tokens that are read from the start of a document. None reads all.
        patience: The number of validations without a better score after which training stops.
        averaging: The memory of the weights' moving average, as a share of the steps so far. The
            average is what is validated and kept. 0 uses the plain weights.
        sampled_labels: The number of random labels that the loss scores for each batch, besides the
            true labels and the hard negatives. None scores all labels. "auto" draws 4,096 on a CPU
            if there are 100,000 labels or more and no label shards, and otherwise scores all.
        hard_negatives: The number of high-scoring false labels that a sampled loss keeps for each
            document.
        label_shards: Whether several devices split the output layer among them by label. Otherwise
            each of them has a copy of it.

    Attributes:
        uses: The groups of job settings that the class reads when it is given to `xmtc.fit`
            without a config. A model's config lists the same under `uses`.
        takes_features: Whether the network can learn from data that has features but no text.
        ranks_unseen: Whether the network also ranks the labels of `dataset.label_set` that no
            training document has. It can know them only by their texts.
        size_settings: The settings that the user is told to lower if training would not fit in
            memory.
        rate_settings: The settings that the user is told to lower if training diverges.
        output: The output layer.
        training_plan: The loss and the shards with which the network trains, once training starts.
        val_metrics: The validation metrics. The training loop sets them while it runs.
    """

    uses: ClassVar[tuple[str, ...]] = ("trainer",)
    takes_features: ClassVar = False
    ranks_unseen: ClassVar = False
    size_settings: ClassVar[tuple[str, ...]] = ()
    rate_settings: ClassVar[tuple[str, ...]] = ("lr",)

    output: Head
    training_plan = Plan()
    val_metrics: MetricCollection

    def __init__(
        self,
        *,
        lr: float = 1e-3,
        embedding_lr: float = 1e-2,
        batch_size: int = 64,
        max_tokens: int | None = 500,
        patience: int = 5,
        averaging: float = 0.1,
        sampled_labels: int | Literal["auto"] | None = None,
        hard_negatives: int = 10,
        label_shards: bool = False,
    ) -> None:
        super().__init__()
        require_non_negative("model.lr", lr)
        require_non_negative("model.embedding_lr", embedding_lr)
        require_count("model.batch_size", batch_size, at_least=2)
        require_count("model.patience", patience)
        require_share("model.averaging", averaging)
        require_count("model.hard_negatives", hard_negatives, at_least=0)
        if max_tokens is not None:
            require_count("model.max_tokens", max_tokens)
        if sampled_labels not in (None, "auto"):
            require_count("model.sampled_labels, unless it is null or auto,", sampled_labels)
        require_switch("model.label_shards", label_shards)
        self.lr, self.embedding_lr = lr, embedding_lr
        self.batch_size, self.max_tokens = batch_size, max_tokens
        self.patience, self.averaging = patience, averaging
        self.sampled_labels, self.hard_negatives = sampled_labels, hard_negatives
        self.label_shards = label_shards

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Return the network's settings with their default values.

        The settings are the constructor's parameters that have a default. Those of the base
        classes count too, for as long as each constructor passes `**kwargs` on. Where two
        classes declare the same setting, the subclass's default wins.
        """
        declared: dict[str, inspect.Parameter] = {}
        for base in cls.__mro__:
            if "__init__" in vars(base):
                parameters = inspect.signature(vars(base)["__init__"]).parameters
                declared = {**parameters, **declared}
                if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
                    break
        return {
            name: parameter.default
            for name, parameter in declared.items()
            if parameter.default is not parameter.empty
        }

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """Return the inputs of the output layer, (documents, features).

        Args:
            batch: The documents.
        """

    def start_from_labels(self, labels: Labels) -> None:
        """Read the labels' texts and counts. This is called once, just before training.

        A loaded model has only its parameters and buffers, so put there whatever ranking needs.

        Args:
            labels: The labels that the network ranks.
        """

    @property
    def word_vectors(self) -> list[WordVectors]:
        """Return every `WordVectors` layer of the network."""
        return [module for module in self.modules() if isinstance(module, WordVectors)]

    @property
    def shards(self) -> dict[str, nn.Parameter]:
        """Return the parameters of which each process holds a different part, by name."""
        cut = self.output.label_parameters() if self.training_plan.n_shards > 1 else []
        return {name: p for name, p in self.named_parameters() if any(p is part for part in cut)}

    def activation_bytes(self, tokens: float) -> int:
        """Return about how much memory a batch takes beside the weights, for the job's estimate.

        Args:
            tokens: The number of words in a document. That is their mean on a CPU. On a GPU it is
                the largest, since a batch may be padded to it.
        """
        return _ACTIVATIONS

    def token_bytes(self) -> int:
        """Return about how much more memory each token of a training batch takes on a GPU."""
        return 0

    def _batch_loss(self, batch: Batch) -> Tensor:
        return self.output.loss(self(batch), batch.target, batch.rows)

    def rank(self, batch: Batch, k: int) -> tuple[Tensor, Tensor]:
        """Return the ids and the probabilities of each document's best labels, best first.

        Args:
            batch: The documents.
            k: The number of labels to return. A network with fewer labels returns them all.
        """
        return self.output.top(self(batch), k)

    def setup(self, stage: str) -> None:
        """Choose sparse or dense gradients, and have the head sample or split its labels.

        Lightning calls this once the processes have met, and before the network is on its device.
        """
        trainer: Any = self.trainer
        n_documents, n_labels = trainer.datamodule.train.labels.shape
        plan = self.training_plan = Plan.of(self, trainer, n_labels)
        logger.info(plan.describe(n_labels))
        for module in self.word_vectors:
            module.sparse = plan.sparse
        if plan.sampled_labels:
            self.output.sample(plan.sampled_labels, self.hard_negatives, n_documents, plan.sparse)
        if plan.n_shards > 1:
            self.output.shard()
            # DDP would otherwise copy rank 0's shard to all ranks, and average their gradients.
            DistributedDataParallel._set_params_and_buffers_to_ignore_for_model(
                self, list(self.shards)
            )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Add the head's training state of every rank to the checkpoint."""
        checkpoint["head"] = distributed.gather(self.output.training_state())

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Restore the head's training state of this rank from the checkpoint."""
        by_rank = checkpoint["head"]
        self.output.load_training_state(by_rank[self.global_rank % len(by_rank)])

    def training_step(self, batch: Batch) -> Tensor:
        """Return the batch's loss. Its mean over the epoch is logged as `train/loss`."""
        return self._batch_loss(batch)

    def on_train_epoch_end(self) -> None:
        """Raise a `SettingError` if the epoch's loss is not finite."""
        loss = self.trainer.callback_metrics["train/loss"]
        rates = " or ".join(f"model.{name}" for name in self.rate_settings)
        require(loss.isfinite(), f"training diverged (the loss is {loss}); lower {rates}")

    def validation_step(self, batch: Batch) -> None:
        """Add the batch to the validation metrics. With several ranks, a batch may be empty."""
        k: Any = max(metric.k for metric in self.val_metrics.values())  # type: ignore[type-var]
        if len(batch.rows):
            top, scores = self.rank(batch, k)
            self.val_metrics.update(top, batch.target, scores=scores)
        else:
            self.output.top_for_others(k)

    def on_validation_epoch_end(self) -> None:
        """Log each validation metric as `val/NAME`, and reset the metrics."""
        for name, value in self.val_metrics.compute().items():
            self.log(f"val/{name}", value, prog_bar=name == "P@1")
        self.val_metrics.reset()

    def configure_optimizers(self) -> Any:
        """Return Adam, with `embedding_lr` for the word vectors and `lr` for everything else."""
        words = [module.weight for module in self.word_vectors]
        others = [p for p in self.parameters() if not any(p is weight for weight in words)]
        return self.adam([{"params": others}, {"params": words, "lr": self.embedding_lr}])

    def adam(self, groups: Iterable[Any]) -> LazyAdam:
        """Return an Adam optimiser that accepts sparse gradients, for `configure_optimizers`.

        Args:
            groups: PyTorch's parameter groups. A group without an "lr" gets the network's `lr`.
        """
        # Other people's hooks and training steps may expect every parameter's gradient in `grad`.
        is_ours = type(self).__module__.startswith("xmtc.")
        return LazyAdam(groups, self.lr, self.training_plan.fused, takes_factors=is_ours)

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: Any = None,
    ) -> None:
        """Clip the gradients as the trainer asks. Lightning's clipping refuses sparse ones."""
        if gradient_clip_val and gradient_clip_val > 0:  # To Lightning, any other means no limit.
            shards, by_value = self.shards, gradient_clip_algorithm == "value"
            copies = (p for name, p in self.named_parameters() if name not in shards)
            clip_gradients(copies, gradient_clip_val, by_value, shards.values())
