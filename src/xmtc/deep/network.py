"""The LightningModule that every network builds on."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import torch
from pytorch_lightning import LightningModule
from torch import Tensor
from torchmetrics import MetricCollection

from xmtc.deep.datamodule import Batch
from xmtc.deep.training.optimiser import LazyAdam, clip_gradients
from xmtc.errors import require, require_count, require_non_negative, require_share
from xmtc.layers import distributed
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.sampled_loss import SampledLoss
from xmtc.layers.word_vectors import WordVectors

_FLOAT32 = ("32-true", "bf16-mixed")  # the precisions under which weights have 32 bits


class Sizes(NamedTuple):
    """What the data decides about a network."""

    n_words: int  # with the unknown word
    dim: int | None  # of the word vectors, for a model that uses `embeddings`
    n_labels: int


class Network(LightningModule, ABC):
    """Documents become features in `forward`, which `self.output` turns into labels.

    A subclass takes `Sizes` and its own settings, and passes the rest on. Its `WordVectors`, if it
    has any, start from the job's embeddings.

    Args:
        embedding_lr: Adam's rate for the word vectors, each of which gets few updates.
        max_tokens: Only so many words of a document are read; None for all.
        patience: Training stops after so many validations without a better score.
        averaging: The model that is validated and kept is a moving average of the weights, with a
            memory of this share of the training so far; 0 for the plain weights.
        sampled_labels: The loss scores only so many drawn labels, besides the batch's true ones and
            `hard_negatives` for each document; None for all labels.
    """

    uses: ClassVar[tuple[str, ...]] = ("trainer",)
    takes_features: ClassVar = False
    size_settings: ClassVar[tuple[str, ...]] = ()

    output: LabelOutput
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
        sampled_labels: int | None = None,
        hard_negatives: int = 10,
    ) -> None:
        super().__init__()
        require_non_negative("model.lr", lr)
        require_non_negative("model.embedding_lr", embedding_lr)
        require_count("model.batch_size", batch_size, at_least=2)
        require_count("model.patience", patience)
        require_share("model.averaging", averaging)
        require_count("model.hard_negatives", hard_negatives, at_least=0)
        for name, count in {"max_tokens": max_tokens, "sampled_labels": sampled_labels}.items():
            if count is not None:
                require_count(f"model.{name}", count)
        self.lr, self.embedding_lr = lr, embedding_lr
        self.batch_size, self.max_tokens = batch_size, max_tokens
        self.patience, self.averaging = patience, averaging
        self.sampled_labels, self.hard_negatives = sampled_labels, hard_negatives

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Return the network's settings with their default values.

        The settings are the constructor's keyword-only parameters that have a default. Those of
        the base classes count too, for as long as each constructor passes `**kwargs` on. Where two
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
            if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is not parameter.empty
        }

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """(documents, inputs of the output layer)."""

    @property
    def word_vectors(self) -> list[WordVectors]:
        return [module for module in self.modules() if isinstance(module, WordVectors)]

    def rank(self, batch: Batch, k: int) -> tuple[Tensor, Tensor]:
        return self.output.top(self(batch), k)

    def setup(self, stage: str) -> None:
        trainer: Any = self.trainer
        is_plain = trainer.strategy.root_device.type == "cpu" and trainer.precision in _FLOAT32
        sparse = is_plain and trainer.world_size == 1
        for module in self.word_vectors:
            module.sparse = sparse
        if self.sampled_labels:
            sizes = self.sampled_labels, self.hard_negatives, len(trainer.datamodule.train)
            self.output.sampled = SampledLoss(*sizes, self.output.is_softmax, sparse)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.output.sampled:
            checkpoint["hard_negatives"] = distributed.gather(self.output.sampled.hard)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.output.sampled:
            by_rank = checkpoint["hard_negatives"]
            self.output.sampled.hard = by_rank[self.global_rank % len(by_rank)]

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.output.loss(self(batch), batch.target, batch.rows)
        self.log(
            "train/loss",
            loss,
            prog_bar=True,
            on_step=False,
            on_epoch=True,
            sync_dist=True,
            batch_size=len(batch.rows),
        )
        return loss

    def on_train_epoch_end(self) -> None:
        loss = self.trainer.callback_metrics["train/loss"]
        require(loss.isfinite(), f"training diverged (the loss is {loss}); lower model.lr")

    def validation_step(self, batch: Batch) -> None:
        if not len(batch.rows):
            return
        top_k = max(metric.k for metric in self.val_metrics.values())  # type: ignore[type-var]
        self.val_metrics.update(self.rank(batch, top_k)[0], batch.target)  # type: ignore[arg-type]

    def on_validation_epoch_end(self) -> None:
        for name, value in self.val_metrics.compute().items():
            self.log(f"val/{name}", value, prog_bar=name == "P@1")
        self.val_metrics.reset()

    def configure_optimizers(self) -> Any:
        words = [module.weight for module in self.word_vectors]
        others = [p for p in self.parameters() if not any(p is weight for weight in words)]
        return self.adam([{"params": others}, {"params": words, "lr": self.embedding_lr}])

    def adam(self, groups: Iterable[Any]) -> LazyAdam:
        # Lightning cannot clip the gradients of a fused optimiser under 16-bit loss scaling.
        return LazyAdam(groups, self.lr, fused=self.trainer.precision != "16-mixed")

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: Any = None,
    ) -> None:
        if gradient_clip_val:
            clip_gradients(self.parameters(), gradient_clip_val, gradient_clip_algorithm == "value")
