"""The ensemble trains its members, and fuses their shortlists into one ranking."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from xmtc.data.cache.splits import draw
from xmtc.data.documents import Documents
from xmtc.ensemble.fusion import Fusion
from xmtc.ensemble.label_evidence import LabelEvidence
from xmtc.ensemble.settings import EnsembleSettings
from xmtc.ensemble.signals import Candidates
from xmtc.errors import SettingError, Skipped, require
from xmtc.files import write_json
from xmtc.methods.base import Log, Method, Task
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.model_files import ModelFiles
from xmtc.methods.spec import ModelSpec
from xmtc.support.settings import as_config, names_of, require_known
from xmtc_baselines import Ranking, storage
from xmtc_baselines.shape import Shape

_BLOCK = 4096  # The candidates of this many documents are held at once.
_HELD_OUT = 0.25  # Without a validation set, this share of the training set fits the fusion.
_FOLDS = 3
_MAX_FITTED = 20_000  # The fusion learns from at most this many validation documents.
_CANDIDATE_BYTES = 400  # A candidate's signals take this much, with their copies.
_VECTOR_BYTES = 8  # So does a number in a label's vector, with its index and its copies.


class Ensemble(Method):
    """An `Ensemble` trains several models, and learns to fuse their rankings into one.

    Each member proposes a shortlist of labels for a document, and the fusion scores those
    candidates. The members learn from the training set, and the fusion from the validation set.

    Args:
        settings: The keys of conf/model/ensemble.yaml, which explains them.
    """

    evidence: LabelEvidence
    signals: list[str]  # These are the names of the fusion's inputs, in order.
    fusion: Fusion
    fold_fusions: list[Fusion]  # Each was fitted without one fold of the validation set.
    threads: int | None = None

    def __init__(self, settings: Mapping[str, Any]) -> None:
        if "features" in settings:
            raise Skipped("an ensemble's members choose their features: see model.members")
        require_known(settings, names_of(EnsembleSettings), "model.")
        self.options = EnsembleSettings(**settings)
        members = self.options.members.items()
        self.specs = {name: ModelSpec.of_member(name, values) for name, values in members if values}
        self.members = {name: spec.create() for name, spec in self.specs.items()}
        # Every default is written out, so that a saved model outlives changes to the defaults.
        configs = {name: spec.config() for name, spec in self.specs.items()}
        super().__init__(as_config(self.options) | {"members": configs})

    @property
    def needs_vectors(self) -> bool:
        return any(member.needs_vectors for member in self.members.values())

    @property
    def needs_encoder(self) -> bool:
        return any(member.needs_encoder for member in self.members.values())

    @property
    def can_use_gpu(self) -> bool:
        return any(member.can_use_gpu for member in self.members.values())

    def check(self, task: Task) -> None:
        require(len(task.train) + len(task.val) > 1, "an ensemble needs more than one document")
        for name, member, member_task in self._each(task):
            try:
                member.check(member_task)
            except SettingError as error:
                message = f" {error}".replace(" model.", f" model.members.{name}.")
                raise SettingError(f"the member {name}:{message}") from error

    def devices(self, task: Task) -> list[str]:
        return [name for _, member, its in self._each(task) for name in member.devices(its)]

    def memory(self, task: Task, shape: Shape) -> int:
        """Add up the members, since each is kept while the later ones train."""
        members = sum(member.memory(its_task, shape) for _, member, its_task in self._each(task))
        label_vectors = (2 if self.options.label_names else 1) * shape.labels
        documents = min(len(task.val) or int(_HELD_OUT * len(task.train)), _MAX_FITTED)
        candidates = min(self.options.shortlist * len(self.members), shape.labels)
        evidence = _VECTOR_BYTES * label_vectors * task.vector_dim * self.needs_vectors
        return members + evidence + _CANDIDATE_BYTES * documents * candidates

    def size_settings(self, task: Task, shape: Shape) -> dict[str, Any]:
        return {
            f"members.{name}.{setting}": value
            for name, member, member_task in self._each(task)
            for setting, value in member.size_settings(member_task, shape).items()
        }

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

    def save(self, folder: Path) -> None:
        storage.save(folder / "fusion.npz", {"evidence": self.evidence, "fusion": self.fusion})
        write_json(folder / "signals.json", self.signals)
        for number, member in enumerate(self.members.values(), 1):
            (folder / f"member-{number}").mkdir()
            member.save(folder / f"member-{number}")

    def load(self, files: ModelFiles) -> Self:
        types = {"evidence": LabelEvidence, "fusion": Fusion}
        state = storage.restore(files.arrays("fusion.npz"), types)
        self.evidence, self.fusion = state["evidence"], state["fusion"]
        self.signals = files.json("signals.json")
        for number, member in enumerate(self.members.values(), 1):
            member.load(files.subfolder(f"member-{number}"))
        return self

    def place(self, device: str, threads: int | None) -> None:
        self.threads = threads
        for member in self.members.values():
            member.place(device, threads)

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
        return TrainingFacts(
            members=facts,
            device=next((member.device for member in facts.values() if member.device), None),
            world_size=max(member.world_size for member in facts.values()),
            earlier_seconds=sum(member.earlier_seconds for member in facts.values()),
        )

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

    def _each(self, task: Task) -> Iterator[tuple[str, Method, Task]]:
        """Yield each member with its name and its task.

        Networks come first. Under DDP the other ranks start with the first network, and rank 0
        would have to wait while they repeated any member before it.
        """
        names = sorted(self.members, key=lambda name: "trainer" not in self.specs[name].needs)
        for number, name in enumerate(names, 1):
            needs, log = self.specs[name].needs, partial(_log_as, name, task.runtime.log)
            member_task = replace(
                task,
                runtime=task.runtime.for_part(f"member-{number}", log),
                word_vectors=task.word_vectors if "embeddings" in needs else None,
                cooccurrence=task.cooccurrence if "cooccurrence" in needs else None,
            )
            yield name, self.members[name], member_task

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
    scoring = replace(task.scoring, weights=task.scoring.weights[: train.labels.shape[1]])
    return replace(task, train=train.take(kept), val=train.take(held), scoring=scoring)


def _log_as(name: str, log: Log, points: dict[str, float]) -> None:
    """Log a member's points, with the member's name before each curve's name."""
    log({f"{name}/{key}": value for key, value in points.items()})
