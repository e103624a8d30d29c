"""This module says which file of a saved model holds which part of a tagger."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from xmtc.data.display import Display
from xmtc.data.features.featuriser import featuriser_from_json, featuriser_to_json
from xmtc.data.features.ngrams import NgramVocabulary
from xmtc.data.formats.options import Layout
from xmtc.errors import InputError
from xmtc.files import plain_value, write_json
from xmtc.methods.model_files import ModelFiles
from xmtc.methods.spec import ModelSpec
from xmtc.tagging import saved
from xmtc.tagging.base import BaseTagger
from xmtc.tagging.examples import Examples
from xmtc.tagging.exposure import Exposure
from xmtc.tagging.recipe import Recipe
from xmtc.tagging.threshold import Decision
from xmtc_baselines import storage

Kind = TypeVar("Kind", bound=BaseTagger)


def write(tagger: BaseTagger, folder: Path) -> None:
    """Write the model to `folder`, replacing whatever that holds."""
    manifest = {"target": tagger.target, "settings": tagger.method.settings}
    with saved.writing(folder, manifest) as draft:
        tagger.method.save(draft)
        if tagger.sentence_encoder:
            tagger.sentence_encoder.save(draft / "encoder")
        for name, part in {"ngrams": tagger.ngrams, "examples": tagger.examples}.items():
            if part:
                storage.save(draft / f"{name}.npz", {name: part})
        if tagger.label_files:
            (draft / "label_files.zip").write_bytes(tagger.label_files)
        tagging = {
            "layout": asdict(tagger.layout),
            "decision": tagger.decision and asdict(tagger.decision),
            "label_captions": tagger.label_captions,
            "display": tagger.display and tagger.display._asdict(),
        }
        write_json(draft / "tagging.json", tagging, indent=None)
        write_json(draft / "vocabulary.json", featuriser_to_json(tagger.featuriser), indent=None)
        write_json(draft / "labels.json", tagger.label_names, indent=None)
        write_json(draft / "training.json", tagger.recipe, default=plain_value)
        arrays: dict[str, Any] = tagger.exposure._asdict() if tagger.exposure else {}
        if tagger.trained_features is not None:
            arrays["features"] = tagger.trained_features
        np.savez_compressed(draft / "outputs.npz", labels=tagger.trained_labels, **arrays)


def read(
    kind: type[Kind], files: ModelFiles, device: str, threads: int | None, outside_classes: bool
) -> Kind:
    """Build a tagger from a saved model's files, none of which it reads later."""
    with saved.reporting_damage(files.folder):
        manifest = files.json("model.json")
        spec = ModelSpec(manifest["target"], manifest["settings"])
        recipe = files.json("training.json")
        if not outside_classes:
            _shut_out_classes(files.folder, spec, recipe)
        method = spec.create().load(files)
    method.place(device, threads)
    sentence_encoder = None
    if method.needs_vectors:
        from xmtc.encoders.sentence import SentenceEncoder

        with files.on_disk("encoder") as encoder:
            sentence_encoder = SentenceEncoder.load(encoder, device)

    def restored(name: str, part: type) -> Any:
        return storage.restore(files.arrays(f"{name}.npz"), {name: part})[name]

    tagging, arrays, listed = (
        files.json("tagging.json"),
        files.arrays("outputs.npz"),
        manifest["sha256"],
    )
    has_label_files = "label_files.zip" in listed
    return kind(
        target=manifest["target"],
        method=method,
        featuriser=featuriser_from_json(files.json("vocabulary.json")),
        label_names=files.json("labels.json"),
        label_captions=tagging["label_captions"],
        trained_labels=arrays["labels"],
        layout=Layout(**tagging["layout"]),
        decision=Decision(**tagging["decision"]) if tagging["decision"] else None,
        sentence_encoder=sentence_encoder,
        recipe=recipe,
        exposure=Exposure.from_arrays(arrays),
        trained_features=arrays.get("features"),
        threads=threads,
        display=Display(**tagging["display"]) if tagging.get("display") else None,
        ngrams=restored("ngrams", NgramVocabulary) if method.needs_ngrams else None,
        examples=restored("examples", Examples) if "examples.npz" in listed else None,
        label_files=(files.folder / "label_files.zip").read_bytes() if has_label_files else b"",
    )


def _shut_out_classes(folder: Path, spec: ModelSpec, recipe: Recipe | None) -> None:
    """Refuse a model class from outside xmtc, and take any custom metrics out of the recipe."""
    outside = spec.outside_classes()
    if recipe:
        outside += (
            ModelSpec.from_config(recipe["config"]["model"])
            .changed(recipe["tuned"])
            .outside_classes()
        )
        recipe["config"]["metrics"].pop("custom", None)
    if outside:
        raise InputError(
            f"{folder}: needs the class {outside[0]!r}, which is not one of xmtc's; importing it "
            "would run its code, so allow outside classes only if you trust it"
        )
