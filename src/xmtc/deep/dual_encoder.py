"""This module holds the network in which one encoder reads documents and labels, and its adapter.

It trains with DEXML's decoupled softmax (Gupta et al., 2024). Its hard negatives come from two
sources: the labels that score highest, and batches of similar documents as in NGAME (Dahiya et al.,
2023).
"""

from contextlib import nullcontext
from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.deep.datamodule import Batch
from xmtc.deep.fine_tuning import EncoderNetwork, FineTuningMethod, encoder_of
from xmtc.deep.labels import Labels
from xmtc.deep.network import Sizes
from xmtc.deep.training.clusters import balanced_clusters
from xmtc.encoders.sentence import batches_by_length
from xmtc.errors import require_count, require_positive, require_switch
from xmtc.layers.groups import count_out
from xmtc.layers.label_vectors import LabelVectors, Pool
from xmtc.methods.base import Task
from xmtc.methods.facts import TrainingFacts

if TYPE_CHECKING:
    from xmtc.encoders.backbone import Backbone

# Texts are encoded in parts of about so many tokens. A CPU does better with less padding.
_CPU_PART_TOKENS, _GPU_PART_TOKENS = 1024, 16384
_KEPT_TOKENS = 16384  # The backward pass encodes a pool again if it has more tokens than this.
_LABEL_TOKENS = 16  # The memory estimate allows this many tokens for a label's text.


class DualEncoder(EncoderNetwork):
    """A `DualEncoder` ranks the labels by the cosine of their texts' vectors with the document's.

    A label needs no weights of its own, so any label that has a text can be ranked. Labels without
    training documents take no part in training, where they could only ever be negatives.

    Args:
        sizes: The dimensions that come from the data.
        backbone: The pretrained encoder.
        temperature: The cosines are divided by this, to give the logits.
        positives: The most true labels of each document that a step draws into its pool.
        hard_negatives: The number of false labels that each document adds to the pool.
        hard_among: Those are drawn from this many of the document's highest-scoring labels.
        sampled_labels: The number of random labels in the pool. With None, the pool has all labels.
        cluster_size: A batch is made of clusters of about this many similar documents.
        encoder_dropout: Whether the dropout inside the encoder is applied.
        lr: If above 0, each trained label learns an offset to its text's vector at this rate.
        encoder_lr: Adam's learning rate for the encoder.
        warmup: The number of steps over which both learning rates rise linearly to their values.
        batch_size: The number of documents in a training batch, on each device.
        patience: The number of validations without a better score after which training stops.
        max_tokens: A limit on the subword tokens that are read of a document, in addition to the
            job's `encoder.max_tokens`. With None, only that one applies.
        **training: The other settings of `Network`.
    """

    ranks_unseen = True

    output: LabelVectors
    _labels: Labels  # Only training has them.

    def __init__(
        self,
        sizes: Sizes,
        backbone: "Backbone",
        *,
        temperature: float = 0.05,
        positives: int = 3,
        hard_negatives: int = 2,
        hard_among: int = 20,
        sampled_labels: int | None = 64,
        cluster_size: int = 1,
        encoder_dropout: bool = False,
        lr: float = 0.0,
        encoder_lr: float = 2e-4,
        warmup: int = 20,
        batch_size: int = 128,
        patience: int = 2,
        max_tokens: int | None = None,
        **training: Any,
    ) -> None:
        training |= {"hard_negatives": hard_negatives, "sampled_labels": sampled_labels}
        training |= {"batch_size": batch_size, "patience": patience, "max_tokens": max_tokens}
        super().__init__(backbone, encoder_lr, warmup, lr=lr, **training)
        require_positive("model.temperature", temperature)
        require_count("model.positives", positives)
        require_count("model.hard_among", hard_among, at_least=max(hard_negatives, 1))
        require_count("model.cluster_size", cluster_size)
        require_switch("model.encoder_dropout", encoder_dropout)
        self.positives, self.hard_among, self.cluster_size = positives, hard_among, cluster_size
        backbone.train(encoder_dropout)
        self.output = LabelVectors(backbone.dim, sizes.n_labels, temperature, self.lr > 0)

    def start_from_labels(self, labels: Labels) -> None:
        """Keep the labels, whose texts are encoded anew in every step."""
        self._labels, self._trained = labels, labels.counts.nonzero()[:, 0]

    def forward(self, batch: Batch) -> Tensor:
        """Return the unit vector of each text in the batch."""
        return self.encode(Ragged(batch.tokens.cpu().numpy(), batch.offsets.cpu().numpy()))

    def _batch_loss(self, batch: Batch) -> Tensor:
        """Choose the batch's pool of labels, encode their texts, and return the loss over them."""
        documents = self(batch)
        labels = self._pool(documents.detach(), batch.target)
        tokens = self._labels.tokens.take(labels.cpu().numpy())
        vectors = self.encode(tokens, again=len(tokens.values) > _KEPT_TOKENS)
        pool = Pool(documents, labels, self.output.shifted(labels, vectors))
        return self.output.loss(pool, batch.target, batch.rows)

    def encode(self, tokens: Ragged, again: bool = False) -> Tensor:
        """Return the texts' unit vectors. Texts of similar length are encoded together.

        Args:
            tokens: Each text's subword tokens.
            again: If true, the backward pass encodes each part again, so that the states of only
                one part are ever kept. This is DEXML's gradient caching.
        """
        device, vectors = self.output.vectors.device, []
        size = _CPU_PART_TOKENS if device.type == "cpu" else _GPU_PART_TOKENS
        parts = list(batches_by_length(tokens.lengths, size))
        for part in map(tokens.take, parts):
            inputs = [torch.from_numpy(array).to(device) for array in (part.values, part.offsets)]
            if again:
                vectors.append(checkpoint(self._encode_part, *inputs, use_reentrant=False))
            else:
                vectors.append(self._encode_part(*inputs))
        return torch.cat(vectors)[torch.from_numpy(np.concatenate(parts).argsort()).to(device)]

    @torch.no_grad()
    def encode_labels(self) -> None:
        """Give the head the vectors that the encoder now makes of the labels' texts."""
        was_training = self.backbone.training
        self.backbone.eval()
        every = torch.arange(len(self._labels), device=self.output.vectors.device)
        self.output.vectors.copy_(self.output.shifted(every, self.encode(self._labels.tokens)))
        self.backbone.train(was_training)

    def on_train_epoch_start(self) -> None:
        """Renew the vectors by which hard negatives are found."""
        if self.hard_negatives and self.training_plan.sampled_labels:
            self.encode_labels()

    def on_validation_start(self) -> None:
        """Renew the vectors by which the labels are ranked."""
        self.encode_labels()

    def activation_bytes(self, tokens: float) -> int:
        """Count the states of a pool's texts too, and the vectors and logits of all its labels."""
        n_labels, dim = self.output.vectors.shape
        pool, each = n_labels, self.positives + self.hard_negatives
        if isinstance(self.sampled_labels, int):
            pool = min(self.batch_size * each + self.sampled_labels, n_labels)
        states = self._state_bytes(min(pool * _LABEL_TOKENS, _KEPT_TOKENS))
        return super().activation_bytes(tokens) + states + 16 * pool * (dim + self.batch_size)

    def _encode_part(self, tokens: Tensor, offsets: Tensor) -> Tensor:
        # On a CPU, the backward pass of PyTorch's fused attention is slow for short texts.
        is_slow = tokens.is_cpu and torch.is_grad_enabled()
        with sdpa_kernel(SDPBackend.MATH) if is_slow else nullcontext():
            return self.backbone(tokens, offsets)

    def _pool(self, documents: Tensor, target: Tensor) -> Tensor:
        """Return the ids of the labels that a step scores, in ascending order."""
        trained, n_random = self._trained.to(documents.device), self.training_plan.sampled_labels
        if not n_random:
            return trained
        rows, true = target.indices()
        order = (rows + torch.rand(len(rows), device=rows.device, dtype=torch.float64)).argsort()
        _, places = count_out(torch.bincount(rows, minlength=len(documents)))
        random = trained[torch.randint(len(trained), (n_random,), device=trained.device)]
        pool = torch.cat([true[order][places < self.positives], random])
        if self.hard_negatives:
            pool = torch.cat([pool, self._hard_negatives(documents, rows, true)])
        return pool.unique()

    def _hard_negatives(self, documents: Tensor, rows: Tensor, true: Tensor) -> Tensor:
        """Draw some false labels from among each document's highest-scoring trained ones."""
        n_labels = len(self.output.vectors)
        best = self.output.nearest(documents, self._trained.to(documents.device), self.hard_among)
        numbers = torch.arange(len(best), device=best.device)[:, None]
        is_false = ~torch.isin(numbers * n_labels + best, rows * n_labels + true)
        lots = torch.rand(best.shape, device=best.device) * is_false
        drawn = lots.topk(min(self.hard_negatives, best.shape[1]))
        return best.gather(1, drawn.indices)[drawn.values > 0]


class DualEncoderMethod(FineTuningMethod, of=DualEncoder):
    """This adapter clusters the documents for training, and can add labels to a trained network."""

    network: DualEncoder

    @property
    def encodes_dataset(self) -> bool:
        return self.keywords.get("cluster_size", 1) != 1

    def _start(self, task: Task) -> None:
        super()._start(task)
        if self.network.cluster_size > 1:
            texts = [part.texts for part in self._training_sets(task) if part.texts]
            vectors = np.concatenate([encoder_of(task).vectors(part) for part in texts])
            self.clusters = balanced_clusters(vectors, self.network.cluster_size, task.seed)

    def _train(self, task: Task, *callbacks: Any) -> TrainingFacts:
        facts = super()._train(task, *callbacks)
        self.network.encode_labels()
        del self.network._labels
        return facts

    @torch.no_grad()
    def with_labels(self, texts: list[str]) -> Self:
        if not texts:
            return self
        network, grown = self.network.eval(), copy(self)
        head = network.output.extended(network.encode(network.backbone.tokenise(Texts.of(texts))))
        grown.sizes = self.sizes._replace(n_labels=len(head.vectors))
        grown.network = self.model_class(grown.sizes, network.backbone, **self.keywords)
        grown.network.output = head
        grown.network.to(network.device)
        return grown
