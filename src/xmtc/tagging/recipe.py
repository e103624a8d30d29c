"""A saved model keeps the recipe that trained it, as training.json."""

from typing import Any, TypedDict

from xmtc.methods.facts import TrainingRecord


class Recipe(TypedDict):
    """A `Recipe` holds all that is needed, besides the documents, to train the same model again.

    Attributes:
        config: The model as it was configured, and the settings that prepared the data and trained
            it, under the keys of conf/config.yaml.
        tuned: The model's settings that tuning changed, by dotted key.
        training: How training went, with the epoch that validation chose.
        data: The corpus's counts, its hashes `source` and `fingerprint`, and under `parts` which
            of training, validation and test had files of their own.
    """

    config: dict[str, Any]
    tuned: dict[str, Any]
    training: TrainingRecord
    data: dict[str, Any]
