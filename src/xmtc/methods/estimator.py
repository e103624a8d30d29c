"""This module holds the adapter that gives `xmtc_baselines`' estimators the `Method` interface."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from xmtc.data.documents import Documents, stacked
from xmtc.errors import SettingError, Skipped, require_choice
from xmtc.methods.base import FEATURES, Adapter, Task
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.model_files import ModelFiles
from xmtc.methods.rehearsal import rehearse
from xmtc.methods.validation import callbacks_for
from xmtc.support.settings import require_known
from xmtc_baselines import Callback, Estimator, Ranking, Step, UsesLabelFeatures
from xmtc_baselines.checks import InvalidSetting
from xmtc_baselines.shape import ENTRY, Shape


class EstimatorMethod(Adapter, of=Estimator):
    """This adapter gives an estimator its features, and validates it while it trains.

    The setting `features` chooses the input, and is no keyword of the estimator.
    """

    model_class: type[Estimator]
    estimator: Estimator

    def __init__(self, model_class: type, settings: Mapping[str, Any]) -> None:
        super().__init__(model_class, settings)
        self.features = self.keywords.pop("features", "tfidf")
        require_choice("features", self.features, list(FEATURES))

    @property
    def setting_names(self) -> list[str]:
        # The seed and the threads are settings of the job, not of the model.
        names = [n for n in self.model_class._get_param_names() if n not in ("seed", "threads")]
        return [*names, "features", "label_rows"]

    @property
    def shortlist(self) -> int:
        return self.estimator._shortlist_size()

    @property
    def needs_vectors(self) -> bool:
        return "encoder" in FEATURES[self.features]

    @property
    def needs_ngrams(self) -> bool:
        return "ngrams" in FEATURES[self.features]

    @property
    def ranks_unseen(self) -> bool:
        return super().ranks_unseen or self._takes_label_features

    @property
    def keeps_documents(self) -> bool:
        return hasattr(self.model_class, "_nearest_documents")

    @property
    def _takes_label_features(self) -> bool:
        return issubclass(self.model_class, UsesLabelFeatures)

    def check(self, task: Task) -> None:
        super().check(task)
        if self._takes_label_features and not task.names:
            raise Skipped("label features are made from text, and the dataset has features only")
        require_known(self.keywords, self.setting_names, "model.")
        try:
            self.model_class(**self.keywords)._check()
        except InvalidSetting as error:
            raise SettingError(f"model.{error}") from error
        if self.model_class._is_rehearsed:
            rehearse(self.model_class(**self.keywords, threads=1))

    def memory(self, task: Task, shape: Shape) -> int:
        threads, shape = task.runtime.threads, self._shape(task, shape)
        # Other features are copied into one sparse matrix, by way of 64-bit indices.
        copies = 0 if self.features == "tfidf" else 2 * ENTRY * shape.entries
        if self._takes_label_features and self.needs_vectors:
            copies += 3 * ENTRY * len(task.label_texts) * task.vector_dim
        return int(copies + self.model_class(**self.keywords)._estimate_memory(shape, threads))

    def size_settings(self, task: Task, shape: Shape) -> dict[str, Any]:
        return self.model_class(**self.keywords)._size_settings(self._shape(task, shape))

    def fit(self, task: Task) -> TrainingFacts:
        scores: dict[int, float] = {}  # An epoch in which a custom metric fails has none.

        def note_score(step: Step) -> None:
            if step.unit == "epoch" and step.score is not None:
                scores[step.done] = step.score

        self._fit(task, self.keywords, note_score)
        # An estimator that has a patience stops early, and keeps the weights of its best epoch.
        stops_early = scores and hasattr(self.estimator, "patience")
        return TrainingFacts(
            best_epoch=max(scores, key=scores.__getitem__) if stops_early else None,
            earlier_seconds=self.estimator._earlier_seconds,
        )

    def refit(self, task: Task, earlier: TrainingFacts) -> None:
        chosen = {"epochs": earlier.best_epoch} if earlier.best_epoch else {}
        self._fit(task, self.keywords | chosen)

    def rank(self, documents: Documents, k: int) -> Ranking:
        return self.estimator.rank(self._features(documents), k)

    def nearest(self, documents: Documents, k: int) -> Ranking:
        return self.estimator._nearest_documents(self._features(documents), k)

    def save(self, folder: Path) -> None:
        self.estimator.save(folder)

    def load(self, files: ModelFiles) -> Self:
        self.estimator = self.model_class.load(files.folder)
        return self

    def place(self, device: str, threads: int | None) -> None:
        self.estimator.threads = threads

    def _fit(self, task: Task, keywords: Mapping[str, Any], *callbacks: Callback) -> None:
        self.estimator = self.model_class(**keywords, seed=task.seed, threads=task.runtime.threads)
        # Under DDP every rank trains an ensemble's CPU members, and only one may write their files.
        if task.runtime.is_rank_zero:
            self.estimator.keep_checkpoints(task.runtime.work_dir, task.runtime.checkpoint_seconds)
        val = replace(task.val, features=self._features(task.val))
        callbacks = (*callbacks_for(replace(task, val=val)), *callbacks)
        parts = self._training_sets(task)
        X, Y = stacked([self._features(p) for p in parts]), stacked([p.labels for p in parts])
        self.estimator.fit(X, Y, callbacks, **self._about_labels(task))

    def _about_labels(self, task: Task) -> dict[str, csr_array]:
        """Return the keywords of `fit` that tell the estimator what is known of the labels."""
        known = {} if task.cooccurrence is None else {"cooccurrence": task.cooccurrence}
        if self._takes_label_features and task.names:
            names = task.names()
            sums = csr_array(names.labels.T) @ self._features(names)
            lengths = np.sqrt(sums.multiply(sums).sum(axis=1))
            known["label_features"] = diags_array(1 / np.where(lengths, lengths, 1)) @ sums
        return known

    def _shape(self, task: Task, shape: Shape) -> Shape:
        """Return the shape of what `_features` will give, without having to compute that."""
        shape = self._training_shape(task, shape)
        if self.features == "tfidf":
            return shape
        if self.features == "ngrams":
            return ngram_shape(shape)
        words = shape.feature_counts[: 0 if self.features == "encoder" else None]
        dense = np.full(task.vector_dim, shape.documents)
        return shape._replace(feature_counts=np.concatenate([words, dense]))

    def _features(self, documents: Documents) -> csr_array:
        """Return the estimator's input: TF-IDF, n-grams, sentence vectors, or two side by side."""
        if self.features == "tfidf":
            return documents.features
        if self.features == "ngrams":
            assert documents.wording is not None
            return documents.wording.features
        vectors = csr_array(documents.vectors)
        if self.features == "encoder":
            return vectors
        # Both parts have unit rows, and this factor gives their concatenation unit rows too.
        return hstack([documents.features, vectors], format="csr") * np.float32(0.5**0.5)


def ngram_shape(shape: Shape) -> Shape:
    """Return about the shape of the n-gram features of texts whose words have this shape."""
    words = shape.entries / shape.documents
    terms = min(14 * words, words + 250)  # A title's words have most, and a text keeps its best.
    copies = 5  # There are about so many terms for each distinct word.
    counts = np.ceil(shape.feature_counts * terms / max(copies * words, 1)).astype(np.int64)
    return shape._replace(feature_counts=np.tile(counts.clip(max=shape.documents), copies))
