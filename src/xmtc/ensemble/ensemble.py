"""The ensemble trains its members, and fuses their shortlists into one ranking."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from xmtc.data.cache.splits import draw
from xmtc.data.documents import Documents
from xmtc.ensemble.committee import Committee, facts_of
from xmtc.ensemble.fusion import Fusion
from xmtc.ensemble.label_evidence import LabelEvidence
from xmtc.ensemble.settings import EnsembleSettings
from xmtc.ensemble.signals import Candidates
from xmtc.files import write_json
from xmtc.methods.base import Task
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.model_files import ModelFiles
from xmtc_baselines import Ranking, storage
from xmtc_baselines.shape import Shape

_BLOCK = 4096  # The candidates of this many documents are held at once.
_HELD_OUT = 0.25  # Without a validation set, this share of the training set fits the fusion.
_FOLDS = 3
_MAX_FITTED = 20_000  # The fusion learns from at most this many validation documents.
_CANDIDATE_BYTES = 400  # A candidate's signals take this much, with their copies.
_VECTOR_BYTES = 8  # So does a number in a label's vector, with its index and its copies.


class Ensemble(Committee[EnsembleSettings]):
    """An `Ensemble` trains several models, and learns to fuse their rankings into one.

    Each member proposes a shortlist of labels for a document, and the fusion scores those
    candidates. The members learn from the training set, and the fusion from the validation set.

    Args:
        settings: The keys of conf/model/ensemble.yaml, which explains them.
    """

    settings_class = EnsembleSettings
    evidence: LabelEvidence
    signals: list[str]  # These are the names of the fusion's inputs, in order.
    fusion: Fusion
    fold_fusions: list[Fusion]  # Each was fitted without one fold of the validation set.

    @property
    def keeps_documents(self) -> bool:
        return any(member.keeps_documents for member in self.members.values())

    def memory(self, task: Task, shape: Shape) -> int:
        """Add up the members, since each is kept while the later ones train."""
        members = sum(member.memory(its_task, shape) for _, member, its_task in self._each(task))
        label_vectors = (2 if self.options.label_names else 1) * shape.labels
        documents = min(len(task.val) or int(_HELD_OUT * len(task.train)), _MAX_FITTED)
        candidates = min(self.options.shortlist * len(self.members), shape.labels)
        evidence = _VECTOR_BYTES * label_vectors * task.vector_dim * self.needs_vectors
        return members + evidence + _CANDIDATE_BYTES * documents * candidates

    def fit(self, task: Task) -> TrainingFacts:
        """Train the members and the fusion.

        Without a validation set, a part of the training set is held out for the fusion, and the
        members are then trained again on all of it.
        """
        if len(task.val):
            return self._fit(task, _FOLDS)
        facts = self._fit(_with_validation(task), n_folds=0)
        self.refit(replace(task, runtime=task.runtime.for_part("refit")), facts)
        return facts

    def refit(self, task: Task, earlier: TrainingFacts) -> None:
        """Train the members and the label evidence again. The fusion stays as it is."""
        for name, member, member_task in self._each(task):
            member.refit(member_task, earlier.members[name])
        self.evidence = LabelEvidence.fit(task, self.options)

    def rank(self, documents: Documents, k: int) -> Ranking:
        return self._rank(documents, k, [self.fusion])

    def rank_validation(self, val: Documents, k: int) -> Ranking:
        """Rank each validation document with the fusion that was fitted without its fold."""
        return self._rank(val, k, self.fold_fusions)

    def nearest(self, documents: Documents, k: int) -> Ranking:
        return next(m for m in self.members.values() if m.keeps_documents).nearest(documents, k)

    def save(self, folder: Path) -> None:
        storage.save(folder / "fusion.npz", {"evidence": self.evidence, "fusion": self.fusion})
        write_json(folder / "signals.json", self.signals)
        super().save(folder)

    def load(self, files: ModelFiles) -> Self:
        types = {"evidence": LabelEvidence, "fusion": Fusion}
        state = storage.restore(files.arrays("fusion.npz"), types)
        self.evidence, self.fusion = state["evidence"], state["fusion"]
        self.signals = files.json("signals.json")
        return super().load(files)

    def _fit(self, task: Task, n_folds: int) -> TrainingFacts:
        """Train the members, the fusion, and one more fusion for each validation fold."""
        self.threads = task.runtime.threads
        facts = {name: member.fit(member_task) for name, member, member_task in self._each(task)}
        self.evidence = LabelEvidence.fit(task, self.options)
        rows = np.sort(np.random.RandomState(task.seed).permutation(len(task.val))[:_MAX_FITTED])
        val = task.val.take(rows)
        candidates = self._candidates(val, self.options.shortlist)
        self.signals = list(candidates.signals)
        inputs = candidates.matrix(self.signals)
        is_true = val.labels[candidates.rows, candidates.labels] != 0

        def fit_fusion(pairs: np.ndarray) -> Fusion:
            pairs = pairs if pairs.any() else ~pairs  # One document alone leaves no other fold.
            hidden, penalty = self.options.hidden, self.options.penalty
            return Fusion.fit(inputs[pairs], is_true[pairs], hidden, penalty, task.seed)

        self.fusion = fit_fusion(np.ones(len(is_true), bool))
        documents = rows[candidates.rows]
        self.fold_fusions = [fit_fusion(documents % n_folds != fold) for fold in range(n_folds)]
        return facts_of(facts)

    def _rank(self, documents: Documents, k: int, fusions: list[Fusion]) -> Ranking:
        """Rank the documents. Document i is in fold i % len(fusions), and gets that fusion."""
        parts = []
        for rows in np.split(np.arange(len(documents)), range(_BLOCK, len(documents), _BLOCK)):
            candidates = self._candidates(documents.take(rows), max(k, self.options.shortlist))
            inputs = candidates.matrix(self.signals)
            folds, scores = rows[candidates.rows] % len(fusions), np.empty(len(inputs))
            for fold, fusion in enumerate(fusions):
                scores[folds == fold] = fusion(inputs[folds == fold])
            parts.append(candidates.top(scores, len(rows), k))
        return Ranking.concatenate(parts)

    def _candidates(self, documents: Documents, k: int) -> Candidates:
        shortlists = {name: member.rank(documents, k) for name, member in self.members.items()}
        return Candidates.of(
            documents, shortlists, self.options.shortlist, self.evidence, self.threads
        )


def _with_validation(task: Task) -> Task:
    """Hold out a part of the training set to fit the fusion on.

    All copies of a document go to the same side. Otherwise the fusion would reward members for
    remembering their training documents.
    """
    train, random = task.train, np.random.RandomState(task.seed)
    rows = np.arange(len(train))
    digests = train.features @ random.random_sample(train.features.shape[1])
    kept, held = draw(rows, digests if np.ptp(digests) else rows, _HELD_OUT, random)
    scoring = task.scoring.take(slice(train.labels.shape[1]))
    return replace(task, train=train.take(kept), val=train.take(held), scoring=scoring)
