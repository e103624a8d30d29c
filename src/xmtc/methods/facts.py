"""This module holds what a method reports about its own training."""

from dataclasses import dataclass, field
from typing import TypedDict, cast

MANY_LABELS = (
    100_000  # With this many labels, a network on a CPU takes the sampled loss by default.
)


class TrainingRecord(TypedDict, total=False):
    """This is the form of `TrainingFacts` in result.json and training.json."""

    epochs: int
    steps: int
    best_epoch: int
    stopped_early: bool
    device: str
    loss: str
    sampled_labels: int
    label_shards: int
    members: dict[str, "TrainingRecord"]
    threads: int  # Only result.json has it.


@dataclass(frozen=True, kw_only=True)
class TrainingFacts:
    """These facts say how a training went. Those that do not apply to a method are None.

    Attributes:
        epochs: The number of epochs that a network trained for.
        steps: The number of optimiser steps that it took.
        best_epoch: The epoch that scored best on validation, counted from 1.
        stopped_early: True if validation ended the training, and false if its budget did.
        device: The device that trained a network, such as "cuda:0".
        loss: "full" if a network's loss scored all labels, "sampled" if it scored a sample, and
            "shortlist" if it scored those that a label tree proposed.
        sampled_labels: The number of random labels that a sampled loss drew for each batch.
        label_shards: The number of processes among which a network's output layer was split.
        members: The facts of each member of an ensemble.
        world_size: The number of processes that trained together.
        earlier_seconds: The time that training had taken before it was interrupted and resumed.
    """

    epochs: int | None = None
    steps: int | None = None
    best_epoch: int | None = None
    stopped_early: bool | None = None
    device: str | None = None
    loss: str | None = None
    sampled_labels: int | None = None
    label_shards: int | None = None
    members: dict[str, "TrainingFacts"] = field(default_factory=dict)
    world_size: int = 1
    earlier_seconds: float = 0.0

    def record(self) -> TrainingRecord:
        """Return the facts that are not None, in the form in which they are saved.

        `world_size` and `earlier_seconds` are left out, since result.json has the first as a key of
        its own, and counts the second in the training time.
        """
        values = {
            "epochs": self.epochs,
            "steps": self.steps,
            "best_epoch": self.best_epoch,
            "stopped_early": self.stopped_early,
            "device": self.device,
            "loss": self.loss,
            "sampled_labels": self.sampled_labels,
            "label_shards": self.label_shards,
            "members": {name: facts.record() for name, facts in self.members.items()} or None,
        }
        return cast(TrainingRecord, {name: v for name, v in values.items() if v is not None})
