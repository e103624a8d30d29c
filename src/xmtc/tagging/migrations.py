"""These steps let a model that was saved in an older format open as one of the current format.

A step converts the files of one format version to the next, in memory. It describes those two
formats as they were, so it must never change, and never call the code that saves today's format.
"""

from collections.abc import Callable, Mapping
from typing import Any

from xmtc.methods.model_files import ModelFiles

_MEMBER_SIGNALS_OF_1 = ("score", "log_score", "log_rank", "listed", "best")
_EVIDENCE_OF_1 = {
    "knowledge.vectors.0": "centroids",
    "knowledge.vectors.1": "name_vectors",
    "knowledge.words.0": "name_words",
}


def _from_version_1(files: ModelFiles) -> None:
    """Convert format 1 to format 2, which added the recipe and named the ensemble's inputs."""
    files.replace("training.json", None)
    _name_fusion_inputs(files, files.json("model.json")["settings"])


def _name_fusion_inputs(files: ModelFiles, settings: Mapping[str, Any]) -> None:
    """Give names to an ensemble's label evidence and fusion inputs, which had only positions."""
    if not (files.folder / "fusion.npz").exists():  # The model is not an ensemble.
        return
    arrays = files.arrays("fusion.npz")
    renamed = {key: value for key, value in arrays.items() if key.startswith("fusion.")}
    renamed["evidence.counts"] = arrays["knowledge.counts"]
    signals = ["label.log_count"]
    members = {name: values for name, values in settings["members"].items() if values}
    for number, (name, values) in enumerate(members.items(), 1):
        signals += [f"member.{name}.{signal}" for signal in _MEMBER_SIGNALS_OF_1]
        _name_fusion_inputs(files.subfolder(f"member-{number}"), values)  # Ensembles can nest.
    for old_name, kind in _EVIDENCE_OF_1.items():
        if keys := [key for key in arrays if key.startswith(old_name)]:
            renamed |= {key.replace(old_name, f"evidence.{kind}"): arrays[key] for key in keys}
            signals += [f"{kind}.similarity", f"{kind}.best"]
    files.replace("fusion.npz", renamed)
    files.replace("signals.json", signals)


# The step at index i leads from version i + 1 to version i + 2.
STEPS: list[Callable[[ModelFiles], None]] = [_from_version_1]
