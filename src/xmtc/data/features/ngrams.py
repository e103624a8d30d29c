"""This module makes the features of `features=ngrams`, which suit any language.

They are several blocks of TF-IDF side by side. Each block counts one kind of term, in the whole
text or in its title, and is scaled to a length of its own.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from xmtc.data.features.terms import Terms
from xmtc.data.features.titles import find_title_fields, title_words
from xmtc.data.features.tokens import tokenise
from xmtc.data.features.words import Bag, Words
from xmtc.data.texts import Texts
from xmtc_baselines.parallel import Workers
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import keep_top_k

_MIN_DF, _MAX_TERMS = 2, 1_000_000  # These limit the terms of each block.
_IDF_POWER = 1.5  # Above 1, it weighs down the n-grams of endings and other common parts of words.


class _Block(NamedTuple):
    """A `_Block` of features has the length `weight`, and a text's `top` heaviest terms."""

    part: str
    bag: Callable[[Words], Bag]
    weight: float
    top: int
    needs: tuple[str, ...] = ()  # the switches of `NgramSettings` that must be on


# Saved models know a block by its position here, so an existing one must stay as it is.
_BLOCKS = (
    _Block("text", Words.singles, 0.7, 1000),
    _Block("text", partial(Words.grams, shortest=5, longest=5), 1.0, 150, ("characters",)),
    _Block("title", Words.singles, 0.35, 1000, ("titles",)),
    _Block(
        "title", partial(Words.grams, shortest=4, longest=5), 0.8, 1000, ("titles", "characters")
    ),
    _Block("title", Words.pairs, 0.3, 1000, ("titles", "pairs")),
)


@dataclass(frozen=True)
class Wording:
    """A `Wording` holds the words of some texts and of their titles, and their n-gram features."""

    text: Words
    title: Words
    features: csr_array

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]], titles: Iterable[Sequence[str]]) -> Self:
        """Take the words of texts and of their titles. They have no features yet."""
        text = Words.of(texts)
        return cls(text, Words.of(titles), csr_array((len(text), 0), dtype=np.float32))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.text.take(rows), self.title.take(rows), self.features[rows])


class NgramVocabulary(NamedTuple):
    """An `NgramVocabulary` is what the training texts say about titles and terms.

    Attributes:
        title_fields: The numbers of the text fields that count as the title.
        terms: The terms of each block of features. A block that is turned off has none.
    """

    title_fields: np.ndarray
    terms: list[Terms]

    @classmethod
    def fit(
        cls, texts: Texts, switches: dict[str, bool], threads: int | None
    ) -> tuple[Self, Wording]:
        """Return the vocabulary of the training texts, and their wording."""
        title_fields = find_title_fields(texts)
        wording = Wording.of(map(tokenise, texts), title_words(texts, title_fields.tolist()))
        terms = []
        with Workers(threads) as workers:
            for block in _BLOCKS:
                is_on = all(switches[name] for name in block.needs)
                parts = getattr(wording, block.part).blocks() if is_on else ()
                terms.append(Terms.frequent(workers.map(block.bag, parts), _MIN_DF, _MAX_TERMS))
        vocabulary = cls(title_fields, terms)
        return vocabulary, vocabulary.with_features(wording, threads)

    def encode(self, texts: Texts, threads: int | None) -> Wording:
        titles = title_words(texts, self.title_fields.tolist())
        return self.with_features(Wording.of(map(tokenise, texts), titles), threads)

    def with_features(self, wording: Wording, threads: int | None) -> Wording:
        """Return the wording with its features, whose rows have unit length."""
        with Workers(threads) as workers:
            blocks = [
                _tfidf(getattr(wording, block.part), block, terms, workers)
                for block, terms in zip(_BLOCKS, self.terms, strict=False)
            ]
        return replace(wording, features=unit_rows(hstack(blocks, format="csr")))


def _tfidf(words: Words, block: _Block, terms: Terms, workers: Workers) -> csr_array:
    def weigh(part: Words) -> csr_array:
        matrix = terms.counts(block.bag(part))
        # The order of a row's entries must not depend on the other texts, or its sums would.
        matrix.sort_indices()
        matrix.data = (1 + np.log(matrix.data)) * terms.idf[matrix.indices] ** _IDF_POWER
        return unit_rows(keep_top_k(matrix, block.top).sorted_indices()) * np.float32(block.weight)

    return vstack(list(workers.map(weigh, words.blocks())), format="csr")
