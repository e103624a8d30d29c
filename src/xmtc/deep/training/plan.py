"""This module decides how a network trains, from its settings, its labels and its devices."""

from typing import Any, NamedTuple, Self

from pytorch_lightning import Trainer

from xmtc.errors import require
from xmtc.layers.head import Head
from xmtc.methods.facts import MANY_LABELS

_FLOAT32 = ("32-true", "bf16-mixed")  # the precisions under which weights have 32 bits
_AUTOMATIC_SAMPLE = 4096


class Plan(NamedTuple):
    """A `Plan` holds the choices that a network's settings alone do not decide.

    Attributes:
        sampled_labels: The number of random labels that the loss scores, or None for all labels.
        n_shards: The number of processes among which the head is split. A head that has fewer
            labels than there are processes stays whole.
        sparse: Whether the word vectors, and the head under a sampled loss, get sparse gradients.
            They do only in a single process on a CPU, with 32-bit weights.
        fused: Whether Adam takes its step in one kernel. It does not under 16-bit loss scaling,
            where Lightning cannot clip the gradients of a fused optimiser.
        accumulates: Whether a step adds up the gradients of several batches.
        n_processes: The number of processes that train together.
        shortlist: The number of labels that are scored for each document, if a tree proposes them.
    """

    sampled_labels: int | None = None
    n_shards: int = 1
    sparse: bool = False
    fused: bool = True
    accumulates: bool = False
    n_processes: int = 1
    shortlist: int | None = None

    @classmethod
    def of(cls, network: Any, trainer: Trainer, n_labels: int) -> Self:
        """Return a `Network`'s plan, or raise a `SettingError` if its settings cannot work."""
        head, device = network.output, trainer.strategy.root_device.type
        require(isinstance(head, Head), "a network's output must be an xmtc.deep.Head")
        sampled = network.sampled_labels
        if isinstance(sampled, str):
            may_sample = head.can_sample and not network.label_shards
            sampled = automatic_sample(n_labels, device) if may_sample else None
        name = type(head).__name__
        require(head.can_sample or not sampled, f"{name} cannot take model.sampled_labels")
        if network.label_shards:
            require(head.can_shard, f"{name} cannot take model.label_shards")
            require(
                not sampled,
                "model.label_shards needs the loss over all labels; set model.sampled_labels=null",
            )
            # If one shard's gradient overflowed, only its process would skip the step.
            require(
                trainer.precision != "16-mixed",
                "model.label_shards cannot scale a 16-bit loss; set trainer.precision=bf16-mixed",
            )
        count = trainer.world_size
        return cls(
            sampled,
            n_shards=count if network.label_shards and n_labels >= count else 1,
            sparse=device == "cpu" and trainer.precision in _FLOAT32 and count == 1,
            fused=trainer.precision != "16-mixed",
            accumulates=trainer.accumulate_grad_batches > 1,
            n_processes=count,
            shortlist=head.n_shortlisted,
        )

    @property
    def loss(self) -> str:
        """Return which labels the loss scores, as result.json says it."""
        return "shortlist" if self.shortlist else "sampled" if self.sampled_labels else "full"

    def describe(self, n_labels: int) -> str:
        """Return a sentence for the job's log that names the loss, and any shards."""
        if self.shortlist:
            return (
                f"The loss scores a shortlist: a label tree proposes {self.shortlist:,} of the "
                f"{n_labels:,} labels for each document (model.shortlist=null scores them all)"
            )
        if self.sampled_labels:
            return (
                f"The loss is sampled: each batch draws {self.sampled_labels:,} of the "
                f"{n_labels:,} labels (model.sampled_labels=null scores them all)"
            )
        shards = f", in {self.n_shards} shards" if self.n_shards > 1 else ""
        return f"The loss is full: it scores all {n_labels:,} labels{shards}"


def automatic_sample(n_labels: int, device: str) -> int | None:
    """Return what `sampled_labels: auto` means for these labels on a "cpu" or a "cuda" device."""
    return _AUTOMATIC_SAMPLE if device == "cpu" and n_labels >= MANY_LABELS else None
