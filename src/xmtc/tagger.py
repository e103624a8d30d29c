"""A trained method with all that it needs to tag new documents, and its folder on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from xmtc.data.documents import Documents
from xmtc.data.encoder import Encoder, encoder_from_json, encoder_to_json
from xmtc.data.formats.contents import Hints
from xmtc.data.incoming import read_documents
from xmtc.data.source import Source
from xmtc.errors import InputError
from xmtc.files import read_json, sha256, staged, write_json
from xmtc.method import Method
from xmtc.targets import create_method
from xmtc_baselines import Ranking

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Tagger:
    """
    Attributes:
        target: The dotted name of the method's model class.
        label_names: By label id.
        trained_labels: The label id behind each of the method's outputs.
        text_fields: The JSON keys that held the training text, if they were named.
    """

    target: str
    method: Method
    encoder: Encoder
    label_names: list[str]
    trained_labels: np.ndarray
    text_fields: Sequence[str] = ()

    def rank(self, documents: Documents, k: int) -> Ranking:
        return self.method.rank(documents, k).renamed(self.trained_labels)

    def tag(
        self, source: Source, k: int, format: str = "auto", index_base: int | None = None
    ) -> Iterator[dict[str, Any]]:
        """The best labels for each document of a file. One without an id gets its number."""
        k, n_before = min(k, len(self.trained_labels)), 0
        hints = Hints(self.text_fields, label_attributes=self.label_names, ignore_labels=True)
        for documents, ids in read_documents(source, self.encoder, hints, format, index_base):
            labels, scores = self.rank(documents, k)
            for row, id_ in enumerate(ids):
                filled = labels[row] >= 0
                yield {
                    "id": n_before + row + 1 if id_ is None else id_,
                    "labels": [self.label_names[label] for label in labels[row, filled]],
                    "scores": [float(str(score)) for score in scores[row, filled]],  # 32-bit digits
                }
            n_before += len(ids)

    def save(self, folder: Path) -> None:
        with staged(folder) as draft:
            draft.mkdir()
            self.method.save(draft)
            write_json(draft / "vocabulary.json", encoder_to_json(self.encoder), indent=None)
            write_json(draft / "labels.json", self.label_names, indent=None)
            np.savez_compressed(draft / "outputs.npz", labels=self.trained_labels)
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            manifest = _Manifest(
                FORMAT_VERSION,
                self.target,
                self.method.settings,
                list(self.text_fields),
                {path.relative_to(draft).as_posix(): sha256(path) for path in files},
            )
            write_json(draft / "model.json", asdict(manifest))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """`folder` is what `save` wrote, or the run folder around it."""
        if (folder / "model" / "model.json").is_file():
            folder = folder / "model"
        manifest = _read_manifest(folder)
        with np.load(folder / "outputs.npz") as outputs:
            trained_labels = outputs["labels"]
        return cls(
            manifest.target,
            create_method(manifest.target, manifest.settings).load(folder),
            encoder_from_json(read_json(folder / "vocabulary.json")),
            read_json(folder / "labels.json"),
            trained_labels,
            manifest.text_fields,
        )


@dataclass(frozen=True)
class _Manifest:
    format_version: int
    target: str
    settings: dict[str, Any]
    text_fields: list[str]
    sha256: dict[str, str]


def _read_manifest(folder: Path) -> _Manifest:
    """Also checks that the files it lists are whole."""
    path = folder / "model.json"
    if not path.is_file():
        raise InputError(f"{folder}: holds no model.json; give the model folder of a finished run")
    try:
        values = read_json(path)
        is_newer = values["format_version"] > FORMAT_VERSION
        manifest = None if is_newer else _Manifest(**values)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error}); copy the model again") from error
    if manifest is None:
        raise InputError(
            f"{folder}: has format version {values['format_version']}, and this xmtc reads up to "
            f"{FORMAT_VERSION}; upgrade xmtc"
        )
    for name, digest in manifest.sha256.items():
        if not (folder / name).is_file() or sha256(folder / name) != digest:
            raise InputError(f"{folder / name}: is missing or damaged; copy the model again")
    return manifest
