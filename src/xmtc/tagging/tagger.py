"""A trained method with all that it needs to tag new documents."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Self, TypedDict

import numpy as np

from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import Featuriser, featuriser_from_json, featuriser_to_json
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats.blocks import Layout, batched
from xmtc.data.formats.tables.column_roles import as_text
from xmtc.errors import InputError, SettingError, require, require_count
from xmtc.files import read_json, write_json
from xmtc.methods.base import Method
from xmtc.methods.spec import ModelSpec
from xmtc.tagging import saved
from xmtc.tagging.threshold import Decision
from xmtc_baselines import Ranking

if TYPE_CHECKING:
    from xmtc.encoders.sentence import SentenceEncoder

Threshold = float | Literal["auto"] | None
_TOP_K = 5


class Prediction(TypedDict):
    id: Any
    labels: list[str]  # best first
    scores: list[float]
    names: NotRequired[list[str]]  # of the labels, where the dataset had a table of them
    reason: NotRequired[str]  # why there are no labels


@dataclass(frozen=True, repr=False)
class Tagger:
    """Get one from `xmtc.fit` or `Tagger.load`. Its public methods are `predict` and `save`.

    Attributes:
        target: The dotted name of the method's model class.
        label_names, label_captions: By label id.
        trained_labels: The label id behind each of the method's outputs.
        layout: The columns of the training table.
        decision: None where there was no validation set.
        sentence_encoder: For a method that needs its vectors.
    """

    target: str
    method: Method
    featuriser: Featuriser
    label_names: list[str]
    label_captions: list[str] | None
    trained_labels: np.ndarray
    layout: Layout
    decision: Decision | None = None
    sentence_encoder: "SentenceEncoder | None" = None

    def __repr__(self) -> str:
        return f"Tagger({self.target}, {len(self.trained_labels):,} labels)"

    @property
    def encoder(self) -> Featuriser:
        """Return the featuriser. This name for it is kept for programs that use it."""
        return self.featuriser

    def predict(
        self, texts: Iterable[str], top_k: int | None = None, threshold: Threshold = None
    ) -> list[Prediction]:
        """The best labels of each text, as `xmtc predict` gives them. Ids count from 1."""
        is_column = not (isinstance(texts, str | Mapping) or hasattr(texts, "columns"))
        require(is_column, "give a list or one column of texts, even for a single one")
        if not isinstance(encoder := self.featuriser, Vocabulary):
            raise SettingError("the model takes features, not text; use `xmtc predict`")
        blocks = (
            (encoder.encode(block), [None] * len(block)) for block in batched(map(_text, texts))
        )
        return list(self.tag(blocks, top_k, threshold))

    def tag(
        self,
        blocks: Iterable[tuple[Documents, Sequence[Any]]],
        top_k: int | None,
        threshold: Threshold,
    ) -> Iterator[Prediction]:
        """From blocks of documents with their ids. One without an id gets its number."""
        k, floor = self._cut(top_k, threshold)
        n_before = 0
        for documents, ids in blocks:
            labels, scores = self.rank(documents, k)
            for row, (id_, reason) in enumerate(zip(ids, self._reasons(documents), strict=True)):
                kept = (labels[row] >= 0) & (scores[row] >= floor) & (not reason)
                own = labels[row, kept].tolist()
                prediction = Prediction(
                    id=n_before + row + 1 if id_ is None else id_,
                    labels=[self.label_names[label] for label in own],
                    scores=[float(str(score)) for score in scores[row, kept]],  # 32-bit digits
                )
                if self.label_captions:
                    prediction["names"] = [self.label_captions[label] for label in own]
                if not own:
                    prediction["reason"] = reason or "no label scores high enough"
                yield prediction
            n_before += len(ids)

    def rank(self, documents: Documents, k: int) -> Ranking:
        if self.sentence_encoder and documents.texts is not None:
            documents = replace(documents, vectors=self.sentence_encoder.vectors(documents.texts))
        ranking = self.method.rank(documents, k).renamed(self.trained_labels)
        return self.decision.calibrate(ranking) if self.decision else ranking

    def save(self, folder: str | os.PathLike[str]) -> None:
        """The folder may be new, or empty, or hold a model, which is then replaced."""
        saved.require_replaceable(Path(folder))
        self.write(Path(folder))

    def write(self, folder: Path) -> None:
        """In place of whatever is there."""
        manifest = {"target": self.target, "settings": self.method.settings}
        with saved.writing(folder, manifest) as draft:
            self.method.save(draft)
            if self.sentence_encoder:
                self.sentence_encoder.save(draft / "encoder")
            tagging = {
                "layout": asdict(self.layout),
                "decision": self.decision and asdict(self.decision),
                "label_captions": self.label_captions,
            }
            write_json(draft / "tagging.json", tagging, indent=None)
            write_json(draft / "vocabulary.json", featuriser_to_json(self.featuriser), indent=None)
            write_json(draft / "labels.json", self.label_names, indent=None)
            np.savez_compressed(draft / "outputs.npz", labels=self.trained_labels)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """`folder` is what `save` wrote, or the run folder around it."""
        folder = Path(folder)
        if (folder / "model" / "model.json").is_file():
            folder = folder / "model"
        manifest, sentence_encoder = saved.read_manifest(folder), None
        try:
            method = ModelSpec(manifest["target"], manifest["settings"]).create().load(folder)
        except (KeyError, TypeError, RuntimeError) as error:
            problem = f"is damaged ({' '.join(str(error).split())[:200]})"
            raise InputError(f"{folder / 'model.json'}: {problem}; copy the model again") from error
        if method.needs_vectors:
            from xmtc.encoders.sentence import SentenceEncoder

            sentence_encoder = SentenceEncoder.load(folder / "encoder")
        with np.load(folder / "outputs.npz") as outputs:
            trained_labels = outputs["labels"]
        tagging = read_json(folder / "tagging.json")
        return cls(
            manifest["target"],
            method,
            featuriser_from_json(read_json(folder / "vocabulary.json")),
            read_json(folder / "labels.json"),
            tagging["label_captions"],
            trained_labels,
            Layout(**tagging["layout"]),
            Decision(**tagging["decision"]) if tagging["decision"] else None,
            sentence_encoder,
        )

    def _cut(self, top_k: int | None, threshold: Threshold) -> tuple[int, float]:
        """How many labels to rank, and the score that they must reach."""
        if top_k is None:
            top_k = self.decision.depth if self.decision and threshold is not None else _TOP_K
        top_k = int(top_k) if isinstance(top_k, np.integer) else top_k
        require_count("top-k", top_k)
        if threshold == "auto":
            if not self.decision:
                raise SettingError("the model had no validation set to choose a threshold on")
            threshold = self.decision.threshold
        floor = -math.inf if threshold is None else threshold
        is_number = isinstance(floor, int | float | np.number) and not math.isnan(floor)
        require(is_number, f"the threshold must be a number or auto, got {threshold!r}")
        return min(top_k, len(self.trained_labels)), floor

    def _reasons(self, documents: Documents) -> list[str | None]:
        """Why a document gets no labels: any would be guesses from their frequency alone."""
        if documents.tokens is None:
            return [None] * len(documents)
        # A pretrained encoder knows words that the training text lacks.
        knows_all = self.method.needs_encoder
        return [
            "no text" if not n_words else None if n_known or knows_all else "no known word"
            for n_words, n_known in zip(
                documents.tokens.lengths, np.diff(documents.features.indptr), strict=True
            )
        ]


def _text(value: Any) -> str:
    """None and NaN are empty texts."""
    require(
        not isinstance(value, dict | list | tuple), f"a text must be a string, got {value!r:.60}"
    )
    return as_text(value)
