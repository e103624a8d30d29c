"""A `BaseTagger` is a trained method, with all that it needs to tag new documents."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self, cast

import numpy as np

from xmtc.data.display import Display
from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import Featuriser
from xmtc.data.features.ngrams import NgramVocabulary
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats.options import Layout
from xmtc.data.label_set import LabelSet
from xmtc.data.texts import Texts
from xmtc.errors import SettingError, require, require_count
from xmtc.methods.base import Method, label_text
from xmtc.support.threads import limited_to
from xmtc.tagging import explaining
from xmtc.tagging.examples import Examples
from xmtc.tagging.exposure import Exposure
from xmtc.tagging.given import read_given
from xmtc.tagging.new_labels import NewLabels, captions_with, read_new_labels, with_known_names
from xmtc.tagging.prediction import Labels, Prediction
from xmtc.tagging.recipe import Recipe
from xmtc.tagging.threshold import Cut, Decision
from xmtc_baselines import Ranking

if TYPE_CHECKING:
    from xmtc.encoders.sentence import SentenceEncoder

Threshold = float | Literal["auto"] | None
_TOP_K = 5
# An explanation follows a label down to this rank, and looks among so many training documents.
_EXPLAINED_DEPTH = 50


@dataclass(frozen=True, repr=False)
class BaseTagger:
    """A `BaseTagger` is the part of a `Tagger` that training makes, and that gives labels.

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
        examples: The ids and the labels of the training documents, if the model holds those.
        label_files: The files that described the labels, packed. Older models have none.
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
    examples: Examples | None = None
    label_files: bytes = b""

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
        precision: float | None = None,
        explain: bool = False,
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
            precision: In place of a threshold, the share of the given labels that are to be right.
                It cuts where validation had that share, and puts the next labels under "review".
            explain: If true, "explanations" has the words and the training records behind a label.
        """
        if not isinstance(vocabulary := self.featuriser, Vocabulary):
            raise SettingError("the model takes features, not text; use `xmtc predict`")
        blocks = read_given(texts, ids, vocabulary, self.layout)
        return list(self.in_language(language).tag(blocks, top_k, threshold, precision, explain))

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

    def cut_at(self, precision: float) -> Cut:
        """Return the lowest threshold that had this precision on validation."""
        is_share = isinstance(precision, int | float | np.number) and 0 < precision <= 1
        require(
            is_share, f"the precision must be above 0 and at most 1, such as 0.8; got {precision!r}"
        )
        return self._validated.cut_at(precision)

    def tag(
        self,
        blocks: Iterable[tuple[Documents, Sequence[Any]]],
        top_k: int | None,
        threshold: Threshold = None,
        precision: float | None = None,
        explain: bool = False,
    ) -> Iterator[Prediction]:
        """Yield a prediction for each document. Each block comes with its documents' ids.

        An id of None is replaced by the document's number, counted from 1. The other arguments
        are as for `predict`.
        """
        if precision is not None:
            require(threshold is None, "give a threshold or a precision, and not both")
            threshold = self.cut_at(precision).threshold
        has_words = isinstance(self.featuriser, Vocabulary)
        require(has_words or not explain, "the model takes features, so no words can explain it")
        (k, floor), n_before = self._cut(top_k, threshold), 0
        for documents, ids in blocks:
            ranking = self.rank(documents := self._with_wording(documents), k)
            reasons = self._reasons(documents, ranking.labels[:, 0])
            for row, (id_, reason) in enumerate(zip(ids, reasons, strict=True)):
                is_listed = (ranking.labels[row] >= 0) & (not reason)
                labels, scores = ranking.labels[row, is_listed], ranking.scores[row, is_listed]
                n_given = np.count_nonzero(scores >= floor)
                n_shown = n_given if precision is None else max(n_given, top_k or _TOP_K)
                shown = self._described(labels[:n_shown], scores[:n_shown])
                if explain:
                    shown["explanations"] = self._explained(
                        documents.take(np.array([row])), labels[:n_shown]
                    )
                id_ = n_before + row + 1 if id_ is None else id_
                prediction = cast(Prediction, {"id": id_} | _part(shown, slice(n_given)))
                if not n_given:
                    prediction["reason"] = reason or "no label scores high enough"
                if precision is not None:
                    prediction["review"] = _part(shown, slice(n_given, None))
                yield prediction
            n_before += len(ids)

    def rank(self, documents: Documents, k: int) -> Ranking:
        """Return the ids and scores of each document's k best labels, after any calibration."""
        return self._calibrated(self._uncalibrated(documents, k))

    @property
    def _validated(self) -> Decision:
        if not self.decision:
            raise SettingError("the model had no validation set to choose a threshold on")
        return self.decision

    def _cut(self, top_k: int | None, threshold: Threshold) -> tuple[int, float]:
        """Return how many labels to rank, and the score that they must reach."""
        if top_k is None:
            top_k = self.decision.depth if self.decision and threshold is not None else _TOP_K
        require_count("the number of labels to give (top-k)", top_k)
        if threshold == "auto":
            threshold = self._validated.threshold
        floor = -math.inf if threshold is None else threshold
        is_number = isinstance(floor, int | float | np.number) and not math.isnan(floor)
        require(is_number, f"the threshold must be a number or auto, got {threshold!r}")
        return min(int(top_k), len(self.trained_labels)), floor

    def _described(self, labels: np.ndarray, scores: np.ndarray) -> dict[str, list[Any]]:
        """Return the lists of `Labels` for these label ids."""
        lists, ids = {"labels": self.label_names, **self.shown}, labels.tolist()
        described: dict[str, list[Any]] = {
            key: [values[at] for at in ids] for key, values in lists.items()
        }
        # Going through `str` gives the float32 0.1 as 0.1, not as 0.10000000149.
        return {"labels": [], "scores": [float(str(score)) for score in scores]} | described

    def _explained(self, document: Documents, labels: np.ndarray) -> list[explaining.Explanation]:
        """Say why one document has each of these labels."""
        if not len(labels):
            return []
        vocabulary = self.featuriser
        assert isinstance(vocabulary, Vocabulary)
        assert document.texts is not None
        depth = max(self.method.shortlist or _EXPLAINED_DEPTH, len(labels))

        def rank(texts: Texts) -> Ranking:
            return self._uncalibrated(
                vocabulary.encode(texts), min(depth, len(self.trained_labels))
            )

        [fields] = document.texts.fields()
        found = explaining.explain(fields, labels.tolist(), vocabulary, rank, self._calibrated)
        if self.examples:
            with limited_to(self.threads):
                rows, cosines = self.method.nearest(self._as_input(document), _EXPLAINED_DEPTH)
            for label, explanation in zip(labels.tolist(), found, strict=True):
                explanation["records"] = self.examples.with_label(label, rows[0], cosines[0])
        return found

    def _uncalibrated(self, documents: Documents, k: int) -> Ranking:
        with limited_to(self.threads):
            return self.method.rank(self._as_input(documents), k).renamed(self.trained_labels)

    def _calibrated(self, ranking: Ranking) -> Ranking:
        return self.decision.calibrate(ranking) if self.decision else ranking

    def _as_input(self, documents: Documents) -> Documents:
        """Return the documents in each form that the method reads."""
        documents = self._with_wording(documents.with_features(self.trained_features))
        if self.sentence_encoder and documents.texts is not None:
            return replace(documents, vectors=self.sentence_encoder.vectors(documents.texts))
        return documents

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


def _part(lists: Mapping[str, list[Any]], part: slice) -> Labels:
    return cast(Labels, {key: values[part] for key, values in lists.items()})
