"""This module holds what the ensemble and the reranker share: the care of their members."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from xmtc.ensemble.settings import EnsembleSettings
from xmtc.errors import SettingError, Skipped, require, require_switch
from xmtc.methods.base import Log, Method, Task
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.model_files import ModelFiles
from xmtc.methods.spec import ModelSpec
from xmtc.support.settings import as_config, names_of, require_known
from xmtc_baselines.shape import Shape

Settings = TypeVar("Settings", bound=EnsembleSettings)


class Committee(Method, Generic[Settings]):
    """A `Committee` is a method that is made of other models, its members."""

    settings_class: type[Settings]
    options: Settings
    threads: int | None = None

    def __init__(self, settings: Mapping[str, Any]) -> None:
        if "features" in settings:
            raise Skipped("this model's members choose their features: see model.members")
        settings = dict(settings)
        require_switch("model.label_rows", label_rows := settings.pop("label_rows", False))
        require_known(settings, names_of(self.settings_class), "model.")
        self.options = self.settings_class(**settings)
        members = self.options.members.items()
        self.specs = {name: ModelSpec.of_member(name, values) for name, values in members if values}
        if label_rows:
            self.specs = {n: spec.changed({"label_rows": True}) for n, spec in self.specs.items()}
        self.members = self._untrained()
        # Every default is written out, so that a saved model outlives changes to the defaults.
        configs = {name: spec.config() for name, spec in self.specs.items()}
        super().__init__(as_config(self.options) | {"members": configs})

    @property
    def shortlist(self) -> int:
        return self.options.shortlist

    @property
    def needs_vectors(self) -> bool:
        return any(member.needs_vectors for member in self.members.values())

    @property
    def needs_ngrams(self) -> bool:
        return any(member.needs_ngrams for member in self.members.values())

    @property
    def needs_encoder(self) -> bool:
        return any(member.needs_encoder for member in self.members.values())

    @property
    def can_use_gpu(self) -> bool:
        return any(member.can_use_gpu for member in self.members.values())

    def check(self, task: Task) -> None:
        require(len(task.train) + len(task.val) > 1, "this model needs more than one document")
        for name, member, member_task in self._each(task):
            try:
                member.check(member_task)
            except SettingError as error:
                message = f" {error}".replace(" model.", f" model.members.{name}.")
                raise SettingError(f"the member {name}:{message}") from error

    def devices(self, task: Task) -> list[str]:
        return [name for _, member, its in self._each(task) for name in member.devices(its)]

    def size_settings(self, task: Task, shape: Shape) -> dict[str, Any]:
        return {
            f"members.{name}.{setting}": value
            for name, member, member_task in self._each(task)
            for setting, value in member.size_settings(member_task, shape).items()
        }

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self.members.values(), 1):
            (folder / f"member-{number}").mkdir()
            member.save(folder / f"member-{number}")

    def load(self, files: ModelFiles) -> Self:
        for number, member in enumerate(self.members.values(), 1):
            member.load(files.subfolder(f"member-{number}"))
        return self

    def place(self, device: str, threads: int | None) -> None:
        self.threads = threads
        for member in self.members.values():
            member.place(device, threads)

    def _untrained(self) -> dict[str, Method]:
        return {name: spec.create() for name, spec in self.specs.items()}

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


def facts_of(facts: dict[str, TrainingFacts]) -> TrainingFacts:
    """Return the facts of a committee's training, given those of its members."""
    return TrainingFacts(
        members=facts,
        device=next((member.device for member in facts.values() if member.device), None),
        world_size=max(member.world_size for member in facts.values()),
        earlier_seconds=sum(member.earlier_seconds for member in facts.values()),
    )


def _log_as(name: str, log: Log, points: dict[str, float]) -> None:
    """Log a member's points, with the member's name before each curve's name."""
    log({f"{name}/{key}": value for key, value in points.items()})
