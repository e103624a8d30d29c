"""A `Tagger` is a trained method, with all that it needs to tag new documents."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Self, TypedDict

import numpy as np

from xmtc.data.display import Display
from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import Featuriser, featuriser_from_json, featuriser_to_json
from xmtc.data.features.ngrams import NgramVocabulary
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats.options import Layout
from xmtc.data.label_set import LabelSet
from xmtc.errors import InputError, SettingError, require, require_count
from xmtc.files import plain_value, write_json
from xmtc.methods.base import Method, label_text
from xmtc.methods.model_files import ModelFiles
from xmtc.methods.spec import ModelSpec
from xmtc.support import devices
from xmtc.support.threads import limited_to
from xmtc.tagging import saved
from xmtc.tagging.exposure import Exposure
from xmtc.tagging.given import read_given
from xmtc.tagging.new_labels import NewLabels, captions_with, read_new_labels, with_known_names
from xmtc.tagging.recipe import Recipe
from xmtc.tagging.threshold import Decision
from xmtc_baselines import Ranking, storage

if TYPE_CHECKING:
    from xmtc.encoders.sentence import SentenceEncoder

logger = logging.getLogger(__name__)

Threshold = float | Literal["auto"] | None
_TOP_K = 5


class Prediction(TypedDict):
    """A `Prediction` holds one document's labels. `xmtc predict` prints one on each line.

    Attributes:
        id: The record's id, or else its number, counted from 1.
        labels: The labels, best first.
        scores: Each label's score.
        names: Each label's readable name, if the dataset had a table of them.
        notations: Each label's notation, or "" for one without, if the label set has any.
        reason: Why there are no labels, if there are none.
    """

    id: Any
    labels: list[str]
    scores: list[float]
    names: NotRequired[list[str]]
    notations: NotRequired[list[str]]
    reason: NotRequired[str]


@dataclass(frozen=True, repr=False)
class Tagger:
    """A `Tagger` gives labels to new documents. `xmtc.fit` and `Tagger.load` return one.

    Its public members are `predict`, `with_labels`, `save`, `load`, `label_names` and `recipe`.

    Attributes:
        target: The dotted name of the model's class.
        method: The trained model.
        featuriser: The vocabulary or the feature space, which turns documents into model input.
        label_names: The name of each label, by its id.
        label_captions: A readable name for each label, if the dataset had a table of them.
        trained_labels: The label id of each of the model's outputs.
        layout: The fields of the training table, which are looked for again in new tables, and
            which of them held HTML.
        decision: The threshold and the calibration. It is None without a validation set.
        sentence_encoder: The pretrained encoder, if the model reads its sentence vectors.
        recipe: The settings that trained it. It is None for a model saved in format 1.
        exposure: A summary of the documents that it has seen. Older models have none.
        trained_features: The features that the model takes, if it does not take them all.
        threads: The number of cores that it predicts with, if that is limited.
        display: The labels' notations, and their names in other languages. Older models have none.
        ngrams: The n-gram vocabulary, if the model reads n-grams.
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
    recipe: Recipe | None = None
    exposure: Exposure | None = None
    trained_features: np.ndarray | None = None
    threads: int | None = None
    display: Display | None = None
    ngrams: NgramVocabulary | None = None

    def __repr__(self) -> str:
        return f"Tagger({self.target}, {len(self.trained_labels):,} labels)"

    @property
    def encoder(self) -> Featuriser:
        """Return `featuriser`. This older name for it is kept for backward compatibility."""
        return self.featuriser

    def predict(
        self,
        texts: Iterable[str] | Iterable[Mapping[str, Any]],
        top_k: int | None = None,
        threshold: Threshold = None,
        *,
        ids: Iterable[Any] | None = None,
        language: str | None = None,
    ) -> list[Prediction]:
        """Return the best labels of each text, as `xmtc predict` gives them.

        Args:
            texts: A list of texts, or one column of a DataFrame. If the model was trained on HTML,
                any HTML in them is turned into text. Or else records or a whole DataFrame with the
                training's text columns, which are read as the rows of a file are.
            top_k: The most labels to give a text. By default it is 5. With a threshold, the default
                is `decision.depth`, which covers all the labels of nearly every training document.
            threshold: The lowest score to give, or "auto" for the one that validation chose.
            ids: An id for each text, such as a Series's index. By default they come from the
                records' column of ids, or else count from 1.
            language: The language of the names, such as "de". By default it is that of training.
        """
        if not isinstance(vocabulary := self.featuriser, Vocabulary):
            raise SettingError("the model takes features, not text; use `xmtc predict`")
        blocks = read_given(texts, ids, vocabulary, self.layout)
        return list(self.in_language(language).tag(blocks, top_k, threshold))

    def with_labels(self, labels: NewLabels) -> Self:
        """Return a tagger that also ranks these labels, by their texts and without training.

        Only a model that knows labels by their texts alone can do this, such as `dual_encoder`.
        The labels that it ranks already stay as they are, and so does this tagger. A new label
        whose name or notation is a known label is taken for that one, with a warning.

        Args:
            labels: A list of labels that are their own names, a mapping of each label to its name
                or to a list of its names, or the path of a file as for `dataset.label_set`.
        """
        given, languages = read_new_labels(labels, self.label_names)
        ranked = {self.label_names[label] for label in self.trained_labels.tolist()}
        unranked = [concept for label, concept in given.items() if label not in ranked]
        added = with_known_names(unranked, self.label_names, self.label_captions or ())
        pairs = zip(LabelSet.of(added).texts, added, strict=True)
        with limited_to(self.threads):
            method = self.method.with_labels([label_text(n, each.label) for n, each in pairs])
        names = list(dict.fromkeys([*self.label_names, *given]))
        ids, new = {label: at for at, label in enumerate(names)}, names[len(self.label_names) :]
        outputs = np.array([ids[concept.label] for concept in added], self.trained_labels.dtype)
        further = Display.of([given[label] for label in new], languages)
        return replace(
            self,
            method=method,
            label_names=names,
            label_captions=captions_with(added, names, self.label_captions or ()),
            trained_labels=np.concatenate([self.trained_labels, outputs]),
            exposure=self.exposure and self.exposure.with_labels(len(new)),
            display=self.display and self.display.joined(len(self.label_names), further, len(new)),
        )

    def in_language(self, language: str | None) -> Self:
        """Return the tagger with its labels' names in this language, where they have one in it."""
        if language is None:
            return self
        if self.display is None:
            raise SettingError(
                "the model was saved by an older version of xmtc, which kept no more than one name "
                "for each label; train it again to choose a language"
            )
        names = self.display.names_in(language, self.label_captions or self.label_names)
        return replace(self, label_captions=names)

    @property
    def shown(self) -> dict[str, Sequence[str]]:
        """Return the lists that a prediction has for its labels, each with a value by label id."""
        notations = self.display.notations if self.display else None
        lists = {"names": self.label_captions, "notations": notations}
        return {key: values for key, values in lists.items() if values}

    def tag(
        self,
        blocks: Iterable[tuple[Documents, Sequence[Any]]],
        top_k: int | None,
        threshold: Threshold,
    ) -> Iterator[Prediction]:
        """Yield a prediction for each document. Each block comes with its documents' ids.

        An id of None is replaced by the document's number, counted from 1. `top_k` and `threshold`
        are as for `predict`.
        """
        k, floor = self._cut(top_k, threshold)
        n_before, shown = 0, self.shown
        for documents, ids in blocks:
            labels, scores = self.rank(documents := self._with_wording(documents), k)
            reasons = self._reasons(documents, labels[:, 0])
            for row, (id_, reason) in enumerate(zip(ids, reasons, strict=True)):
                kept = (labels[row] >= 0) & (scores[row] >= floor) & (not reason)
                given = labels[row, kept].tolist()
                prediction = Prediction(
                    id=n_before + row + 1 if id_ is None else id_,
                    labels=[self.label_names[label] for label in given],
                    # Going through `str` gives the float32 0.1 as 0.1, not as 0.10000000149.
                    scores=[float(str(score)) for score in scores[row, kept]],
                )
                for key, values in shown.items():
                    prediction[key] = [values[at] for at in given]  # type: ignore[literal-required]
                if not given:
                    prediction["reason"] = reason or "no label scores high enough"
                yield prediction
            n_before += len(ids)

    def rank(self, documents: Documents, k: int) -> Ranking:
        """Return the ids and scores of each document's k best labels, after any calibration."""
        documents = self._with_wording(documents.with_features(self.trained_features))
        with limited_to(self.threads):
            if self.sentence_encoder and documents.texts is not None:
                vectors = self.sentence_encoder.vectors(documents.texts)
                documents = replace(documents, vectors=vectors)
            ranking = self.method.rank(documents, k).renamed(self.trained_labels)
        return self.decision.calibrate(ranking) if self.decision else ranking

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model to `folder`, which must be new, be empty or hold a model to replace."""
        saved.require_replaceable(Path(folder))
        if self.target.startswith("__main__.") or "<locals>" in self.target:
            logger.warning(
                f"other programs cannot import {self.target}, so they cannot load this model; "
                "define the class at the top level of a module"
            )
        self.write(Path(folder))

    def write(self, folder: Path) -> None:
        """Write the model to `folder`, replacing whatever it holds, without `save`'s check."""
        manifest = {"target": self.target, "settings": self.method.settings}
        with saved.writing(folder, manifest) as draft:
            self.method.save(draft)
            if self.sentence_encoder:
                self.sentence_encoder.save(draft / "encoder")
            if self.ngrams:
                storage.save(draft / "ngrams.npz", {"ngrams": self.ngrams})
            tagging = {
                "layout": asdict(self.layout),
                "decision": self.decision and asdict(self.decision),
                "label_captions": self.label_captions,
                "display": self.display and self.display._asdict(),
            }
            write_json(draft / "tagging.json", tagging, indent=None)
            write_json(draft / "vocabulary.json", featuriser_to_json(self.featuriser), indent=None)
            write_json(draft / "labels.json", self.label_names, indent=None)
            write_json(draft / "training.json", self.recipe, default=plain_value)
            arrays: dict[str, Any] = self.exposure._asdict() if self.exposure else {}
            if self.trained_features is not None:
                arrays["features"] = self.trained_features
            np.savez_compressed(draft / "outputs.npz", labels=self.trained_labels, **arrays)

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        *,
        device: str = "auto",
        threads: int | None = None,
        outside_classes: bool = True,
    ) -> Self:
        """Read a model that `save` wrote, in this or any earlier version of xmtc.

        Args:
            folder: The model's folder, or the run folder around it.
            device: Where a network or an encoder runs: "cpu", "cuda", "cuda:N", or "auto" for a
                GPU if one is usable. CPU methods always run on the CPU.
            threads: The number of cores to predict with. By default it takes all.
            outside_classes: If false, a model whose class is not one of xmtc's is refused before
                anything is imported. Importing a class runs the code of its module.
        """
        device = devices.checked(device)
        if threads is not None:
            require_count("threads", threads)
        build = partial(cls._of, device=device, threads=threads, outside_classes=outside_classes)
        tagger = saved.read(Path(folder), build)
        if device == "auto" and tagger.method.can_use_gpu:
            devices.warn_of_an_unusable_gpu()
        return tagger

    @classmethod
    def _of(
        cls, files: ModelFiles, device: str, threads: int | None, outside_classes: bool
    ) -> Self:
        """Build the tagger from a saved model's files, none of which it reads later."""
        with saved.reporting_damage(files.folder):
            manifest = files.json("model.json")
            spec = ModelSpec(manifest["target"], manifest["settings"])
            if not outside_classes and (outside := spec.outside_classes()):
                raise InputError(
                    f"{files.folder}: needs the class {outside[0]!r}, which is not one of xmtc's; "
                    "importing it would run its code, so allow outside classes only if you trust it"
                )
            method = spec.create().load(files)
        method.place(device, threads)
        sentence_encoder = None
        if method.needs_vectors:
            from xmtc.encoders.sentence import SentenceEncoder

            with files.on_disk("encoder") as encoder:
                sentence_encoder = SentenceEncoder.load(encoder, device)
        ngrams = None
        if method.needs_ngrams:
            state = storage.restore(files.arrays("ngrams.npz"), {"ngrams": NgramVocabulary})
            ngrams = state["ngrams"]
        tagging, arrays = files.json("tagging.json"), files.arrays("outputs.npz")
        return cls(
            manifest["target"],
            method,
            featuriser_from_json(files.json("vocabulary.json")),
            files.json("labels.json"),
            tagging["label_captions"],
            arrays["labels"],
            Layout(**tagging["layout"]),
            Decision(**tagging["decision"]) if tagging["decision"] else None,
            sentence_encoder,
            files.json("training.json"),
            Exposure.from_arrays(arrays),
            arrays.get("features"),
            threads,
            Display(**tagging["display"]) if tagging.get("display") else None,
            ngrams,
        )

    def _cut(self, top_k: int | None, threshold: Threshold) -> tuple[int, float]:
        """Return how many labels to rank, and the score that they must reach."""
        if top_k is None:
            top_k = self.decision.depth if self.decision and threshold is not None else _TOP_K
        require_count("the number of labels to give (top-k)", top_k)
        if threshold == "auto":
            if not self.decision:
                raise SettingError("the model had no validation set to choose a threshold on")
            threshold = self.decision.threshold
        floor = -math.inf if threshold is None else threshold
        is_number = isinstance(floor, int | float | np.number) and not math.isnan(floor)
        require(is_number, f"the threshold must be a number or auto, got {threshold!r}")
        return min(int(top_k), len(self.trained_labels)), floor

    def _with_wording(self, documents: Documents) -> Documents:
        if not self.ngrams or documents.wording or documents.texts is None:
            return documents
        return replace(documents, wording=self.ngrams.encode(documents.texts, self.threads))

    def _reasons(self, documents: Documents, best_labels: np.ndarray) -> list[str | None]:
        """Return for each document the reason to give it no labels, if there is one.

        Without a known word, its labels would be guesses from their frequency alone.
        """
        if documents.tokens is None:
            return [None] * len(documents)
        # A pretrained encoder knows words that the training text lacks.
        is_known = (np.diff(documents.features.indptr) > 0) | self.method.needs_encoder
        if documents.wording:
            is_known |= np.diff(documents.wording.features.indptr) > 0
        if self.method.ranks_unseen and self.exposure:  # Such a label was found by its name.
            is_known |= self.exposure.label_counts[best_labels] == 0
        return [
            "no text" if not n_words else None if knows else "no known word"
            for n_words, knows in zip(documents.tokens.lengths, is_known, strict=True)
        ]
