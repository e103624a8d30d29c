"""This module holds the network with label-wise attention, and the adapter that shortlists for it.

Its settings give CAML (Mullenbach et al., 2018), LAAT (Vu et al., 2020), and AttentionXML (You et
al., 2019) without its tree. docs/networks.md lists them.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from xmtc.data.documents import Documents, stacked
from xmtc.deep.adapter import NetworkMethod
from xmtc.deep.datamodule import Batch, Shortlisted
from xmtc.deep.network import Network, Sizes
from xmtc.deep.training.loop import create_trainer
from xmtc.errors import (
    require,
    require_choice,
    require_count,
    require_non_negative,
    require_share,
)
from xmtc.files import write_json
from xmtc.layers.dropout import Dropout
from xmtc.layers.label_attention import LabelAttention, Text
from xmtc.layers.token_states import BiLSTM, Convolution, Opening
from xmtc.layers.word_filter import WordFilter
from xmtc.layers.word_vectors import WordVectors
from xmtc.methods.base import Task
from xmtc.methods.model_files import ModelFiles
from xmtc_baselines import LabelTree, Ranking
from xmtc_baselines.selection import to_sparse, top_k
from xmtc_baselines.shape import ENTRY, Shape

_FEW_LABELS, _AUTOMATIC_SHORTLIST = 2000, 64


class Attention(Network):
    """An `Attention` network gives each token a state, and lets each label attend over the states.

    Args:
        sizes: The dimensions that come from the data. `sizes.dim` must be set.
        states: What computes the tokens' states: "convolution" or "bilstm".
        filters: The number of the convolution's filters.
        window: The number of words in the convolution's window.
        units: The number of the LSTM's units in each direction.
        opening: If given, the states of this many words at the start of a document are scaled by
            learned factors for their places, so that a title can count for more.
        keys: If given, a token's key is the tanh of a projection of its state to this many values.
            Otherwise it is the state itself.
        shared_layers: If given, the logits come from one network for all labels, with hidden
            layers of these sizes. Otherwise each label has its own output weights and bias.
        loss: "bce" (binary cross-entropy) or "softmax".
        shortlist: The number of labels that a label tree proposes for each document, which alone
            are scored. None scores all labels. "auto" is 64 if there are over 2,000 labels.
        tree_power: A shortlisted label's score is its probability times the tree's score to this
            power.
        dropout: The dropout rate on the tokens' states.
        embedding_dropout: The dropout rate on the word vectors.
        word_dropout: The share of the words that training leaves out, after a document's first 12.
        unknown_words: "keep" gives the words outside the vocabulary one shared vector, and "remove"
            takes them out of the text.
        lr: Adam's learning rate.
        patience: The number of validations without a better score after which training stops.
        **training: The other settings of `Network`.
    """

    uses = ("trainer", "embeddings")
    size_settings = ("shortlist", "batch_size", "max_tokens")

    output: LabelAttention

    def __init__(
        self,
        sizes: Sizes,
        *,
        states: str = "convolution",
        filters: int = 256,
        window: int = 3,
        units: int = 128,
        opening: int | None = 12,
        keys: int | None = None,
        shared_layers: Sequence[int] | None = None,
        loss: str = "bce",
        shortlist: int | Literal["auto"] | None = "auto",
        tree_power: float = 1.0,
        dropout: float = 0.3,
        embedding_dropout: float = 0.25,
        word_dropout: float = 0.4,
        unknown_words: str = "remove",
        lr: float = 3e-3,
        patience: int = 2,
        **training: Any,
    ) -> None:
        super().__init__(lr=lr, patience=patience, **training)
        dim = sizes.dim or 0
        require(dim, "attention needs word vectors: list embeddings under model.uses")
        require_choice("model.states", states, ("convolution", "bilstm"))
        require_share("model.dropout", dropout)
        require_non_negative("model.tree_power", tree_power)
        is_list = shared_layers is None or isinstance(shared_layers, list | tuple)
        require(is_list, "write model.shared_layers as a list, such as [256], or as null")
        if shortlist == "auto":
            shortlist = _AUTOMATIC_SHORTLIST if sizes.n_labels > _FEW_LABELS else None
        optional = {"opening": opening, "keys": keys, "shortlist": shortlist}
        counts = {"filters": filters, "window": window, "units": units}
        counts |= {name: count for name, count in optional.items() if count is not None}
        for name, count in [*counts.items(), *(("shared_layers", n) for n in shared_layers or ())]:
            require_count(f"model.{name}", count)
        self.tree_power = tree_power
        self.filter = WordFilter(sizes.n_words, unknown_words, word_dropout)
        self.words = WordVectors(sizes.n_words, dim, embedding_dropout)
        is_lstm = states == "bilstm"
        self.states = BiLSTM(dim, units) if is_lstm else Convolution(dim, filters, window)
        self.opening = Opening(opening, self.states.width) if opening else None
        self.dropout = Dropout(dropout)
        self.output = LabelAttention(self.states.width, sizes.n_labels, keys, shared_layers, loss)
        self.output.n_shortlisted = min(int(shortlist), sizes.n_labels) if shortlist else None

    @property
    def shortlist(self) -> int | None:
        """Return the number of labels that a tree proposes for a document, if one does."""
        return self.output.n_shortlisted

    def forward(self, batch: Batch | Shortlisted) -> Text:  # type: ignore[override]
        """Return the tokens' states, with the batch's shortlists if it has any."""
        tokens, offsets = self.filter(batch.tokens, batch.offsets)
        states = self.states(*self.words(tokens), offsets)
        states = self.dropout(self.opening(states, offsets) if self.opening else states)
        if not isinstance(batch, Shortlisted):
            return Text(states, offsets)
        priors = self.tree_power * batch.scores.clamp(min=1e-30).log()
        return Text(states, offsets, batch.shortlist, priors)

    def setup(self, stage: str) -> None:
        """Give the labels' rows sparse gradients where the word vectors have them."""
        super().setup(stage)
        self.output.sparse = self.training_plan.sparse

    def activation_bytes(self, tokens: float) -> int:
        """Count a batch that is padded to twice the mean length, or to `max_tokens`."""
        padded = self.batch_size * min(2 * tokens, self.max_tokens or np.inf)
        attended = self.batch_size * self._n_scored * self.states.width * self._forms_vectors
        return super().activation_bytes(tokens) + int(padded * self._place_bytes) + 24 * attended

    @property
    def _n_scored(self) -> int:
        return self.shortlist or len(self.output.queries)

    @property
    def _forms_vectors(self) -> bool:
        """Tell whether a batch has a vector for each document and scored label."""
        return bool(self.shortlist) or self.output.shared is not None

    @property
    def _place_bytes(self) -> int:
        """Return the memory of a token's vector, its state and its scores, and their gradients."""
        return 4 * (4 * self.words.weight.shape[1] + 16 * self.states.width + 6 * self._n_scored)


class ShortlistMethod(NetworkMethod, of=Attention):
    """This adapter trains a label tree on TF-IDF, if the network scores only a shortlist.

    A training document's shortlist has its true labels first, as many as fit, and is filled up from
    the tree's. What `shortlist=auto` takes in the first fit holds for a refit and a saved model.
    """

    network: Attention
    tree: LabelTree

    def memory(self, task: Task, shape: Shape) -> int:
        outline: Any = self._outline(task, max(shape.labels, task.train.labels.shape[1]))
        if not outline.shortlist:
            return super().memory(task, shape)
        shape = self._training_shape(task, shape)
        tree = LabelTree(trees=1)._estimate_memory(shape, task.runtime.threads)
        shortlists = 4 * ENTRY * shape.documents * outline.shortlist
        n_processes = create_trainer(task).num_devices  # Each trains a tree of its own.
        return super().memory(task, shape) + n_processes * (int(tree) + shortlists)

    def rank(self, documents: Documents, k: int) -> Ranking:
        """Rank the shortlist. If that is too short, the tree's further labels follow it."""
        ranking, size = super().rank(documents, k), self.network.shortlist
        if size and k > size:
            labels, scores = (part[:, size:] for part in self.tree.rank(documents.features, k))
            lowest = ranking.scores[:, size - 1, None].clip(min=0)
            ranking.labels[:, size:] = labels
            ranking.scores[:, size:] = np.where(labels < 0, scores, lowest * scores.clip(min=0))
        return ranking

    def save(self, folder: Path) -> None:
        super().save(folder)
        write_json(folder / "shortlist.json", {"size": self.network.shortlist})
        if self.network.shortlist:
            self.tree.save(folder / "shortlist")

    def load(self, files: ModelFiles) -> Self:
        self._settle(files.json("shortlist.json")["size"])
        super().load(files)
        if self.network.shortlist:
            self.tree = LabelTree.load(files.folder / "shortlist")
        return self

    def place(self, device: str, threads: int | None) -> None:
        super().place(device, threads)
        if self.network.shortlist:
            self.tree.threads = threads

    def _start(self, task: Task) -> None:
        super()._start(task)
        self._settle(self.network.shortlist)
        if self.network.shortlist:
            parts = self._training_sets(task)
            X, Y = stacked([p.features for p in parts]), stacked([p.labels for p in parts])
            self.tree = LabelTree(trees=1, seed=task.seed, threads=task.runtime.threads).fit(X, Y)

    def _settle(self, size: int | None) -> None:
        if (self.model_class.defaults() | self.keywords).get("shortlist") == "auto":
            self.keywords["shortlist"] = size

    def _shortlisted(self, documents: Documents) -> Documents:
        if not self.network.shortlist:
            return documents
        shortlist = self.tree.rank(documents.features, self.network.shortlist)
        return replace(documents, shortlist=shortlist)

    def _training_data(self, task: Task) -> Documents:
        train = super()._training_data(task)
        if train.shortlist is None:
            return train
        size = train.shortlist.labels.shape[1]
        proposed = to_sparse(train.shortlist, train.labels.shape[1])  # Its scores are at most 1.
        return replace(train, shortlist=top_k(proposed + 2 * train.labels, size))
