"""This module turns the names of labels into documents, in each form that a method reads."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from xmtc.data.documents import Documents
from xmtc.data.features.ngrams import NgramVocabulary, Wording
from xmtc.data.features.tokens import tokenise
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.label_set import LabelSet
from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.files import fingerprint

if TYPE_CHECKING:
    from xmtc.encoders.sentence import SentenceEncoder

# Thesauri tell homonyms apart by a qualifier, as in "Mercury (planet)" or "Java <Insel>".
_QUALIFIER = re.compile(r"\s+[(<][^(<]*[)>]\s*$")
_CACHED_NAMES = 1000  # The vectors of so many names are worth keeping.


@dataclass(frozen=True)
class Names:
    """`Names` turns the names of labels into documents, when a method first asks for them.

    Args:
        ngrams: The n-gram vocabulary, if the method reads n-grams.
        encoder: The pretrained encoder, if the method reads sentence vectors.
    """

    label_set: LabelSet
    vocabulary: Vocabulary
    ngrams: NgramVocabulary | None
    encoder: "SentenceEncoder | None"
    threads: int

    def __call__(self) -> Documents:
        return self._documents

    @cached_property
    def _documents(self) -> Documents:
        """Return a document for each name. Its title is the name without any qualifier."""
        names = [name for its_names in self.label_set.texts for name in its_names]
        n_labels = len(self.label_set)
        owners = np.repeat(np.arange(n_labels), list(map(len, self.label_set.texts)))
        labels = Ragged(owners.astype(np.int32), np.arange(len(names) + 1)).counts(n_labels)
        texts = _cacheable(names)
        documents = replace(self.vocabulary.encode(names), labels=labels, texts=texts)
        if self.ngrams:
            titles = (tokenise(_QUALIFIER.sub("", name)) for name in names)
            wording = Wording.of(map(tokenise, names), titles)
            documents = replace(documents, wording=self.ngrams.with_features(wording, self.threads))
        if self.encoder:
            documents = replace(documents, vectors=self.encoder.vectors(texts))
        return documents


def _cacheable(names: list[str]) -> Texts:
    """Return the names as texts whose vectors are cached, in whatever order the labels come."""
    distinct = sorted(set(names))
    rows = {name: row for row, name in enumerate(distinct)}
    key = fingerprint(distinct) if len(distinct) >= _CACHED_NAMES else None
    texts = replace(Texts.of(distinct), key=key)
    return texts.take(np.array([rows[name] for name in names], np.int64))
