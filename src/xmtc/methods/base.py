"""This module defines `Method`, the interface through which models train, rank and are saved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import Featuriser
from xmtc.data.label_set import LabelSet
from xmtc.errors import SettingError, Skipped, require_switch
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.model_files import ModelFiles
from xmtc_baselines import Ranking
from xmtc_baselines.shape import Shape

if TYPE_CHECKING:  # These load torch, which a CPU model does not need in order to predict.
    from xmtc.encoders.sentence import SentenceEncoder
    from xmtc.metrics.scoring import Scoring

# An estimator can read any of these features. Each comes with the groups of settings that make it.
FEATURES = {"tfidf": (), "ngrams": ("ngrams",), "encoder": ("encoder",), "both": ("encoder",)}

# A `Log` takes the next points of the training curves, such as {"epoch": 3, "train/loss": 0.2}.
Log = Callable[[dict[str, float]], None]


def discard(points: dict[str, float]) -> None:
    """Ignore the points. This is the `Log` for training whose curves are not wanted."""


def label_text(names: Sequence[str], label: str) -> str:
    """Return the one text by which a network knows a label: its names, or else the label itself."""
    return "; ".join(names) or label


class InitialVectors(NamedTuple):
    """These are the word vectors that a network starts from. `make` may take a while."""

    dim: int
    make: Callable[[], np.ndarray]  # (word ids, dim)


@dataclass(frozen=True)
class Runtime:
    """A `Runtime` says where a method trains, and what it may use of the machine.

    Attributes:
        work_dir: A folder for checkpoints. It is kept after an interruption, and deleted when the
            job finishes.
        threads: The number of cores to use.
        memory: The bytes of main memory that training may use, where that is known.
        log: The function that takes the points of training curves.
        checkpoint_seconds: The time after which a training saves its progress at the next chance.
        is_rank_zero: False in the processes of DDP's other ranks, which train but write no files.
    """

    work_dir: Path
    threads: int
    memory: int | None = None
    log: Log = discard
    checkpoint_seconds: float = 300
    is_rank_zero: bool = True

    def for_part(self, name: str, log: Log | None = None) -> Self:
        """Return the runtime of a part of the training, such as a trial, with its own folder."""
        return replace(self, work_dir=self.work_dir / name, log=log or self.log)


@dataclass(frozen=True)
class Task:
    """A `Task` holds all that a method may learn from. The test set is no part of it.

    Attributes:
        train: The training documents. Every label column has at least one of them. For a method
            that `ranks_unseen`, an empty column follows for each other label of the label set.
        val: The validation documents, of which there may be none. Their label matrix has `train`'s
            columns, followed by one for each other label.
        featuriser: The vocabulary or the feature space that made the documents' features.
        scoring: The metrics, and the one among them that decides which model is best.
        runtime: The folder, the threads and the memory that training may use.
        seed: The random seed.
        label_texts: The readable name of each of `train`'s labels, or else the label itself.
        trainer: The arguments of Lightning's Trainer, for a network.
        cooccurrence: Co-occurrence counts of `train`'s labels from outside it, if any.
        word_vectors: The initial word vectors, for a network that uses `embeddings`.
        sentence_encoder: The pretrained encoder, for a method that uses one.
        label_set: The names and the relations of `train`'s labels, with row i for column i.
        names: A function that returns a document for each name in `label_set`, in order, with the
            label that it names. It is None if the data has features only.
    """

    train: Documents
    val: Documents
    featuriser: Featuriser
    scoring: "Scoring"
    runtime: Runtime
    seed: int = 0
    label_texts: Sequence[str] = ()
    trainer: Mapping[str, Any] | None = None
    cooccurrence: csr_array | None = None
    word_vectors: InitialVectors | None = None
    sentence_encoder: "SentenceEncoder | None" = None
    label_set: LabelSet = field(default_factory=LabelSet)
    names: Callable[[], Documents] | None = None

    @property
    def vector_dim(self) -> int:
        """Return the length of a sentence vector, whether or not the texts are encoded yet."""
        if self.train.vectors is not None:
            return self.train.vectors.shape[1]
        return self.sentence_encoder.dim if self.sentence_encoder else 0


class Method(ABC):
    """A `Method` is a model as the rest of xmtc sees it: it trains on a task, and ranks labels.

    Attributes:
        settings: The model's settings, which a saved model records in order to be built again.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = dict(settings)

    @property
    def setting_names(self) -> list[str]:
        """Return the name of each setting that the model has, whether or not it was given."""
        return list(self.settings)

    @property
    def max_tokens(self) -> int | None:
        """Return how many of a document's words the model reads, or None if it reads them all."""
        return None

    @property
    def shortlist(self) -> int:
        """Return how many labels the model proposes whatever k is, or 0 if it has no such limit.

        A larger k lengthens such a shortlist, which may reorder even the best labels.
        """
        return 0

    @property
    def needs_vectors(self) -> bool:
        """Tell whether the documents must come with the pretrained encoder's sentence vectors."""
        return False

    @property
    def needs_ngrams(self) -> bool:
        """Tell whether the documents must come with their `wording` and its n-gram features."""
        return False

    @property
    def needs_encoder(self) -> bool:
        """Tell whether the model uses the pretrained encoder, for its vectors or to fine-tune."""
        return self.needs_vectors

    @property
    def encodes_dataset(self) -> bool:
        """Tell whether training reads the vectors that the pretrained encoder gives the dataset."""
        return self.needs_encoder

    @property
    def ranks_unseen(self) -> bool:
        """Tell whether the model can suggest a label of the label set that no document has."""
        return False

    @property
    def keeps_documents(self) -> bool:
        """Tell whether the trained model holds its training documents, and so has `nearest`."""
        return False

    @property
    def can_use_gpu(self) -> bool:
        """Tell whether any part of the model, such as its encoder, would run on a GPU."""
        return self.needs_encoder

    def check(self, task: Task) -> None:  # noqa: B027
        """Raise `Skipped` if the task is impossible, or `SettingError` for an invalid setting.

        It must be quick, since it runs before anything is trained or encoded.
        """

    def devices(self, task: Task) -> list[str]:
        """Return torch's name for each device of this machine that training will compute on."""
        return ["cpu"]

    def memory(self, task: Task, shape: Shape) -> int:
        """Return about how many bytes of main memory the method takes at most, beside the data.

        `shape` describes the documents to train on, which for a refit are more than the task's.
        This must be quick, and the documents may still lack their sentence vectors.
        """
        return 0

    def size_settings(self, task: Task, shape: Shape) -> dict[str, Any]:
        """Return the settings that take less memory when they are lower, with their values."""
        return {}

    @abstractmethod
    def fit(self, task: Task) -> TrainingFacts:
        """Train the model, and return what is worth recording about the training."""

    @abstractmethod
    def refit(self, task: Task, earlier: TrainingFacts) -> None:
        """Train again on other documents, keeping what validation chose in the `earlier` fit."""

    @abstractmethod
    def rank(self, documents: Documents, k: int) -> Ranking:
        """Return the k best labels of each document."""

    def rank_validation(self, val: Documents, k: int) -> Ranking:
        """Rank the validation set after `fit`.

        A method that has learned from that set overrides this, and ranks it by cross-validation.
        """
        return self.rank(val, k)

    def nearest(self, documents: Documents, k: int) -> Ranking:
        """Return each document's k nearest training documents with their cosines, as a ranking.

        They are numbered among those that have a label. Any names of `label_rows` follow them.
        """
        raise NotImplementedError

    def with_labels(self, texts: list[str]) -> Self:
        """Return a copy of the trained model that has a further output for each of these texts."""
        raise SettingError(
            "this model ranks only the labels that it was trained with, so train it again; "
            "model=dual_encoder takes new labels without training"
        )

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what the model has learned into an existing folder."""

    @abstractmethod
    def load(self, files: ModelFiles) -> Self:
        """Read what `save` wrote, and return this method, which is then ready to rank."""

    def place(self, device: str, threads: int | None) -> None:  # noqa: B027
        """Have a loaded model rank on this device, if it can use one, and with these threads.

        Args:
            device: A name that `devices.choose` takes.
            threads: The size of the model's own thread pools. None takes all the cores.
        """


class Adapter(Method):
    """An `Adapter` gives the `Method` interface to all the subclasses of one model class.

    An adapter names that base class in its definition: `class A(Adapter, of=Estimator)`.

    Attributes:
        label_rows: Whether each name of a label is one more training document.
        keywords: The other settings, which the model class takes.
    """

    _BY_FAMILY: ClassVar[dict[type, type["Adapter"]]] = {}

    def __init_subclass__(cls, *, of: type) -> None:
        Adapter._BY_FAMILY[of] = cls

    def __init__(self, model_class: type, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self.model_class, self.keywords = model_class, dict(settings)
        self.label_rows = self.keywords.pop("label_rows", False)
        require_switch("model.label_rows", self.label_rows)

    @property
    def ranks_unseen(self) -> bool:
        return self.label_rows

    def check(self, task: Task) -> None:
        if self.label_rows and not task.names:
            raise Skipped("model.label_rows adds texts, and the dataset has features only")

    def _training_sets(self, task: Task) -> list[Documents]:
        """Return the training documents, and with `label_rows` the labels' names too."""
        return [task.train, task.names()] if self.label_rows and task.names else [task.train]

    def _training_shape(self, task: Task, shape: Shape) -> Shape:
        """Return about the shape of the training sets, given that of the documents alone."""
        if not self.label_rows:
            return shape
        n_labels, counts = len(task.label_texts), shape.label_counts[shape.label_counts > 0]
        counts = np.pad(counts, (0, max(n_labels - len(counts), 0))) + 1
        return shape._replace(documents=shape.documents + n_labels, label_counts=counts)

    @staticmethod
    def find(model_class: type) -> "type[Adapter] | None":
        """Return the adapter for the class or its nearest base class, or None if none has one."""
        return next(filter(None, map(Adapter._BY_FAMILY.get, model_class.__mro__)), None)
