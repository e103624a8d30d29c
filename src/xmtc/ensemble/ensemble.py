"""Trains the members, and fuses their shortlists."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from xmtc.data.cache.splits import draw
from xmtc.data.documents import Documents
from xmtc.ensemble.fusion import Fusion
from xmtc.ensemble.label_evidence import LabelKnowledge
from xmtc.ensemble.signals import Candidates
from xmtc.errors import SettingError, Skipped, require, require_count
from xmtc.methods.base import Log, Method, Task
from xmtc.methods.spec import ModelSpec
from xmtc_baselines import Ranking, storage

_BLOCK = 4096  # documents whose candidates are held at once
_HELD_OUT = 0.25  # of the training set, where there is no validation set
_FOLDS = 3
_MAX_FITTED = 20_000  # validation documents that the fusion learns from


class Ensemble(Method):
    """The members learn from the training set, and the fusion from validation.

    Its settings are explained in conf/model/ensemble.yaml.
    """

    knowledge: LabelKnowledge
    fusion: Fusion
    fusions_without: list[Fusion]  # each fold of the validation set

    def __init__(self, model_class: type, settings: Mapping[str, Any]) -> None:
        if "features" in settings:
            raise Skipped("an ensemble's members choose their features: see model.members")
        own = {"members", "shortlist", "label_names", "hidden", "penalty"}
        require(settings.keys() == own, f"an ensemble's settings are {', '.join(sorted(own))}")
        require_count("model.shortlist", settings["shortlist"])
        require_count("model.hidden", settings["hidden"], at_least=0)
        members = settings["members"]
        require(isinstance(members, Mapping) and any(members.values()), "model.members is empty")
        self.models = {name: _model(name, values) for name, values in members.items() if values}
        self.members = {name: model.create() for name, model in self.models.items()}
        # With every default written out, so that a saved model outlives changes to them.
        resolved = {n: {"_target_": m.target, **m.settings} for n, m in self.models.items()}
        super().__init__(model_class, {**settings, "members": resolved})

    @property
    def needs_vectors(self) -> bool:
        return any(member.needs_vectors for member in self.members.values())

    @property
    def needs_encoder(self) -> bool:
        return any(member.needs_encoder for member in self.members.values())

    def check(self, task: Task) -> None:
        require(len(task.train) + len(task.val) > 1, "an ensemble needs more than one document")
        for name, member, own in self._each(task):
            for group, given in {"trainer": task.trainer, "embeddings": task.word_vectors}.items():
                is_given = given or group not in self.models[name].uses or not task.train.tokens
                require(is_given, f"the member {name} needs {group}: add it to model.uses")
            try:
                member.check(own)
            except SettingError as error:
                raise SettingError(f"the member {name}: {error}") from error

    def fit(self, task: Task) -> dict[str, Any]:
        if len(task.val):
            return self._fit(task, _FOLDS)
        facts = self._fit(_with_validation(task), n_folds=0)
        self.refit(replace(task, work_dir=task.work_dir / "refit"))
        return facts

    def refit(self, task: Task) -> None:
        for _, member, own in self._each(task):
            member.refit(own)
        self.knowledge = self._knowledge(task)

    def rank(self, documents: Documents, k: int) -> Ranking:
        return self._rank(documents, k, [self.fusion])

    def rank_validation(self, val: Documents, k: int) -> Ranking:
        return self._rank(val, k, self.fusions_without)

    def save(self, folder: Path) -> None:
        storage.save(folder / "fusion.npz", {"knowledge": self.knowledge, "fusion": self.fusion})
        for number, member in enumerate(self.members.values(), 1):
            (folder / f"member-{number}").mkdir()
            member.save(folder / f"member-{number}")

    def load(self, folder: Path) -> Self:
        state = storage.load(folder / "fusion.npz", {"knowledge": LabelKnowledge, "fusion": Fusion})
        self.knowledge, self.fusion = state["knowledge"], state["fusion"]
        for number, member in enumerate(self.members.values(), 1):
            member.load(folder / f"member-{number}")
        return self

    def _fit(self, task: Task, n_folds: int) -> dict[str, Any]:
        facts = {name: member.fit(own) for name, member, own in self._each(task)}
        self.knowledge = self._knowledge(task)
        rows = np.sort(np.random.RandomState(task.seed).permutation(len(task.val))[:_MAX_FITTED])
        val = task.val.take(rows)
        candidates = self._candidates(val, self.settings["shortlist"])
        is_true = val.labels[candidates.rows, candidates.labels] != 0

        def learn(pairs: np.ndarray) -> Fusion:
            pairs = pairs if pairs.any() else ~pairs
            settings = self.settings["hidden"], self.settings["penalty"], task.seed
            return Fusion.fit(candidates.signals[pairs], is_true[pairs], *settings)

        self.fusion = learn(np.ones(len(is_true), bool))
        documents = rows[candidates.rows]
        self.fusions_without = [learn(documents % n_folds != fold) for fold in range(n_folds)]
        world_size = max(own.get("world_size", 1) for own in facts.values())
        return {"members": facts, "world_size": world_size}

    def _rank(self, documents: Documents, k: int, fusions: list[Fusion]) -> Ranking:
        """The documents take the fusions in turn."""
        parts = []
        for rows in np.split(np.arange(len(documents)), range(_BLOCK, len(documents), _BLOCK)):
            candidates = self._candidates(documents.take(rows), max(k, self.settings["shortlist"]))
            turns, scores = rows[candidates.rows] % len(fusions), np.empty(len(candidates.rows))
            for turn, fusion in enumerate(fusions):
                scores[turns == turn] = fusion(candidates.signals[turns == turn])
            parts.append(candidates.top(scores, len(rows), k))
        return Ranking.concatenate(parts)

    def _each(self, task: Task) -> Iterator[tuple[str, Method, Task]]:
        """Networks first: further processes start with the first, and must not lag behind."""
        names = sorted(self.members, key=lambda name: "trainer" not in self.models[name].uses)
        for number, name in enumerate(names, 1):
            uses = self.models[name].uses
            own = replace(
                task,
                work_dir=task.work_dir / f"member-{number}",
                log=partial(_log_as, name, task.log),
                word_vectors=task.word_vectors if "embeddings" in uses else None,
                cooccurrence=task.cooccurrence if "cooccurrence" in uses else None,
            )
            yield name, self.members[name], own

    def _knowledge(self, task: Task) -> LabelKnowledge:
        return LabelKnowledge.fit(task, self.settings["label_names"])

    def _candidates(self, documents: Documents, k: int) -> Candidates:
        shortlists = [member.rank(documents, k) for member in self.members.values()]
        return Candidates.of(documents, shortlists, self.settings["shortlist"], self.knowledge)


def _with_validation(task: Task) -> Task:
    """Copies of a document go one way, or the fusion would overrate the members' memory."""
    train, random = task.train, np.random.RandomState(task.seed)
    rows = np.arange(len(train))
    digests = train.features @ random.random_sample(train.features.shape[1])
    kept, held = draw(rows, digests if np.ptp(digests) else rows, _HELD_OUT, random)
    scoring = replace(task.scoring, weights=task.scoring.weights[: train.labels.shape[1]])
    return replace(task, train=train.take(kept), val=train.take(held), scoring=scoring)


def _model(name: str, values: Any) -> ModelSpec:
    is_named = isinstance(values, Mapping) and values.keys() & {"model", "_target_"}
    require(is_named, f"write model.members.{name} as {{model: NAME, SETTING: VALUE, ...}}")
    if "_target_" in values:
        return ModelSpec.from_config(values)
    return ModelSpec.named(values["model"]).changed(
        {k: v for k, v in values.items() if k != "model"}
    )


def _log_as(name: str, log: Log, points: dict[str, float]) -> None:
    log({f"{name}/{key}": value for key, value in points.items()})
