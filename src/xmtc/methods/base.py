"""The one interface behind which every model trains, ranks and is saved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import Featuriser
from xmtc_baselines import Ranking

if TYPE_CHECKING:  # a CPU model predicts without loading torch
    from xmtc.encoders.sentence import SentenceEncoder
    from xmtc.metrics.scoring import Scoring

Log = Callable[[dict[str, float]], None]


class InitialVectors(NamedTuple):
    dim: int
    make: Callable[[], np.ndarray]  # a row for each word id; it may take a while


@dataclass(frozen=True)
class Task:
    """All that a method may learn from. The test set is no part of it.

    Attributes:
        train: Every label column has a document.
        val: May be empty. Its labels have further columns, for those that `train` lacks.
        work_dir: For files that are needed only while training. It outlasts an interruption.
        label_texts: A readable name for each of `train`'s labels, as far as the data has one.
        memory: How many bytes of main memory the job may use, where that is known.
        log: Takes points of training curves.
        trainer: Arguments of Lightning's Trainer, for a network.
        cooccurrence: Counts for pairs of `train`'s labels that come from outside it, if any.
        word_vectors: For a network that starts from the job's embeddings.
        sentence_encoder: For a method that needs one.
    """

    train: Documents
    val: Documents
    featuriser: Featuriser
    scoring: "Scoring"
    work_dir: Path
    label_texts: Sequence[str] = ()
    seed: int = 0
    threads: int | None = None
    memory: int | None = None
    log: Log = lambda points: None
    trainer: Mapping[str, Any] | None = None
    cooccurrence: csr_array | None = None
    word_vectors: InitialVectors | None = None
    sentence_encoder: "SentenceEncoder | None" = None


class Method(ABC):
    """Adapts a family of model classes. `model_class` is a member, and `settings` its keywords."""

    def __init__(self, model_class: type, settings: Mapping[str, Any]) -> None:
        self.model_class = model_class
        self.settings = dict(settings)

    @property
    def max_tokens(self) -> int | None:
        """How many of a document's words the model reads; None for all."""
        return None

    @property
    def needs_vectors(self) -> bool:
        """Whether its documents must come with a sentence encoder's vectors."""
        return False

    @property
    def needs_encoder(self) -> bool:
        return self.needs_vectors

    def check(self, task: Task) -> None:  # noqa: B027
        """Raise `Skipped`, quickly, if the task is impossible for this method."""

    @abstractmethod
    def fit(self, task: Task) -> dict[str, Any]:
        """Train, and return facts about the training that are worth recording."""

    @abstractmethod
    def refit(self, task: Task) -> None:
        """After `fit`, train anew on more documents, keeping what validation has chosen."""

    @abstractmethod
    def rank(self, documents: Documents, k: int) -> Ranking: ...

    def rank_validation(self, val: Documents, k: int) -> Ranking:
        """After `fit`, its task's validation set as if the method had not learned from it."""
        return self.rank(val, k)

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def load(self, folder: Path) -> Self:
        """Take on the state that `save` wrote, in place of training."""
