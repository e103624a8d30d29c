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
_MODULES_OF_2 = [
    {"name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
    {"name": "1", "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
]
_TRANSFORMER_OF_2 = {"processing_kwargs": {"text": {"return_token_type_ids": False}}}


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


def _from_version_2(files: ModelFiles) -> None:
    """Convert format 2 to format 3, in which each encoder is a sentence-transformers model."""
    names = files.json("model.json")["sha256"]
    for name in names:
        if name.endswith("encoder/reading.json"):  # An ensemble's members may have one too.
            owner = name.removesuffix("encoder/reading.json")
            _describe_encoder(files.subfolder(f"{owner}encoder"))
            if not any(other.startswith(f"{owner}encoder/model") for other in names):
                _move_fine_tuned_weights(files.subfolder(owner))


def _describe_encoder(files: ModelFiles) -> None:
    """Spell out how format 2 read every encoder, whatever its authors had meant.

    It used no code, chat template or token types of theirs, and it pooled in one of two ways.
    """
    reading, config = files.json("reading.json"), files.json("config.json")
    tokeniser = files.json("tokenizer_config.json")
    limit = min(reading["max_tokens"], tokeniser.get("model_max_length", reading["max_tokens"]))
    files.replace("config.json", _without_code(config))
    files.replace("tokenizer_config.json", _without_code(tokeniser) | {"model_max_length": limit})
    files.replace("modules.json", _MODULES_OF_2)
    files.replace("sentence_bert_config.json", _TRANSFORMER_OF_2)
    pooling = {
        "embedding_dimension": config.get("hidden_size", 0),  # No vector depends on this number.
        "pooling_mode": "cls" if reading["pooling"] == "first" else "mean",
    }
    files.replace("1_Pooling/config.json", pooling)
    prompts = {"prompts": {"prefix": reading["prefix"]}, "default_prompt_name": "prefix"}
    files.replace("config_sentence_transformers.json", prompts)


def _without_code(config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key != "auto_map"}


def _move_fine_tuned_weights(files: ModelFiles) -> None:
    """Move a fine-tuned encoder's weights from the network's file into the encoder's folder."""
    weights, prefix = files.tensors("weights.safetensors"), "backbone.model."
    names = [name for name in weights if name.startswith(prefix)]
    moved = {name.removeprefix(prefix): weights.pop(name) for name in names}
    files.replace("encoder/model.safetensors", moved)
    files.replace("weights.safetensors", weights)


def _from_version_3(files: ModelFiles) -> None:
    """Convert nothing, since format 4 only added what an older version would ignore wrongly.

    That is the encoder's precision and passages, the n-gram vocabulary and the labels' languages.
    """


# The step at index i leads from version i + 1 to version i + 2.
STEPS: list[Callable[[ModelFiles], None]] = [_from_version_1, _from_version_2, _from_version_3]
