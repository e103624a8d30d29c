"""This module holds the vocabulary, which turns texts into both token ids and TF-IDF."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.tokens import tokenise
from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.errors import require


@dataclass(frozen=True)
class Vocabulary:
    """A `Vocabulary` holds the words that a model knows, with their document frequencies.

    Word i has the id i. Every unknown word has the id `len(words)`.

    Attributes:
        words: The words, in order of falling document frequency.
        counts: The number of training documents in which each word occurs.
        n_documents: The number of training documents.
    """

    words: list[str]
    counts: list[int]
    n_documents: int

    @classmethod
    def fit(
        cls, words: Sequence[str], blocks: Iterable[Ragged], min_df: int, max_words: int
    ) -> Self:
        """Return the vocabulary of the words that occur in the most training documents.

        Args:
            words: All the words to choose from.
            blocks: The training documents, a block at a time. Their tokens are indices into
                `words`.
            min_df: The number of documents that a word must at least occur in.
            max_words: The largest number of words to keep. Ties go by the words' sort order.
        """
        counts, n_documents = np.zeros(len(words), np.int64), 0
        for block in blocks:
            np.add.at(counts, block.counts(len(words)).indices, 1)
            n_documents += len(block)
        frequent = np.flatnonzero(counts >= min_df)
        require(
            frequent.size,
            f"no word occurs in {min_df} or more training documents; "
            "check the text, or lower vocabulary.min_df",
        )
        pairs = zip(
            (-counts[frequent]).tolist(), (words[i] for i in frequent.tolist()), strict=True
        )
        kept = sorted(pairs)[:max_words]
        return cls([word for _, word in kept], [-count for count, _ in kept], n_documents)

    @property
    def n_features(self) -> int:
        """Return the number of TF-IDF columns. The unknown word has none."""
        return len(self.words)

    @cached_property
    def ids(self) -> dict[str, int]:
        """Return the id of each known word."""
        return {word: index for index, word in enumerate(self.words)}

    def look_up(self, words: Iterable[str]) -> list[int]:
        """Return the ids of `words`, with `len(self.words)` for each unknown one."""
        return list(map(self.ids.get, words, repeat(len(self.words))))

    def encode(self, texts: Sequence[str] | Texts) -> Documents:
        """Return `texts` as documents with token ids and TF-IDF features, but without labels.

        `Texts` keep their fields and their cache key. Strings become single texts.
        """
        tokens = Ragged.from_lists([self.look_up(tokenise(text)) for text in texts])
        kept = texts if isinstance(texts, Texts) else Texts.of(texts)
        return Documents(self.tfidf(tokens), tokens, csr_array((len(texts), 0)), kept)

    def tfidf(self, tokens: Ragged) -> csr_array:
        """Return the TF-IDF matrix of the documents whose word ids are `tokens`.

        A word's weight is (1 + ln count) times its smoothed inverse document frequency. Unknown
        words are dropped, and each row is scaled to unit norm.
        """
        matrix = tokens.counts(self.n_features + 1)[:, :-1]
        weights = (1 + np.log(matrix.data, dtype=np.float64)) * self._idf[matrix.indices]
        rows = np.repeat(np.arange(len(tokens)), np.diff(matrix.indptr))
        matrix.data[:] = weights / np.sqrt(np.bincount(rows, weights**2))[rows]
        return matrix

    @cached_property
    def _idf(self) -> np.ndarray:
        return 1 + np.log((1 + self.n_documents) / (1 + np.array(self.counts)))
