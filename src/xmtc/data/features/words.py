"""This module finds a text's terms: its words, its word pairs and its words' character n-grams.

A term is known by a 64-bit hash of its characters. Saved models depend on these hashes, so any
change to them needs a new version of the model format.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.features.tokens import is_unspaced
from xmtc.data.ragged import Ragged
from xmtc_baselines.jit import kernel

EMPTY_HASH = np.uint64(14695981039346656037)
_PRIME = np.uint64(1099511628211)
_BLOCK_WORDS = 1 << 20
_LONGEST = 64  # Only so many characters of a word are read.


class Bag(NamedTuple):
    """A `Bag` says how often each text has each term.

    Attributes:
        keys: The terms' hashes, in rising order.
        counts: The counts, of shape (texts, keys).
    """

    keys: np.ndarray
    counts: csr_array

    @classmethod
    def of(cls, hashes: Ragged) -> Self:
        """Count the hashes of each row."""
        keys, columns = np.unique(hashes.values, return_inverse=True)
        return cls(keys, Ragged(columns.astype(np.int32), hashes.offsets).counts(len(keys)))


@dataclass(frozen=True)
class Words:
    """`Words` holds the words of some texts, with what is computed once for each distinct word.

    Attributes:
        tokens: Each text's words, as rows of `spellings`.
        spellings: The code points of each distinct word.
        hashes: The hash of each distinct word.
        is_unspaced: Whether each distinct word is in a script that is written without spaces.
    """

    tokens: Ragged
    spellings: Ragged
    hashes: np.ndarray
    is_unspaced: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Self:
        """Take texts that `tokenise` has split into words."""
        ids: dict[str, int] = defaultdict(count().__next__)
        tokens = Ragged.from_lists([list(map(ids.__getitem__, words)) for words in texts])
        # Decomposing turns a Korean syllable into its letters, so that its n-grams are of use.
        words = [unicodedata.normalize("NFD", word[:_LONGEST]) for word in ids]
        points = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).copy()
        spellings = Ragged.from_lengths(points, list(map(len, words)))
        unspaced = np.fromiter(map(is_unspaced, ids), bool, len(ids))
        return cls(
            tokens, spellings, hash_rows(points.astype(np.uint64), spellings.offsets), unspaced
        )

    def __len__(self) -> int:
        return len(self.tokens)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, tokens=self.tokens.take(rows))

    def blocks(self) -> Iterator[Self]:
        """Yield the texts in order, in blocks whose terms take a bounded amount of memory."""
        numbers = self.tokens.offsets[:-1] // _BLOCK_WORDS
        rows = np.split(np.arange(len(self)), np.flatnonzero(np.diff(numbers)) + 1)
        return map(self.take, rows)

    @property
    def hashed(self) -> Ragged:
        """Return the hashes of each text's words, in their order."""
        return Ragged(self.hashes[self.tokens.values], self.tokens.offsets)

    def singles(self) -> Bag:
        """Count the words."""
        return Bag.of(self.hashed)

    def pairs(self) -> Bag:
        """Count the pairs of neighbouring words."""
        words, lengths = self.hashed, self.tokens.lengths
        has_next = np.ones(len(words.values), bool)
        has_next[words.offsets[1:][lengths > 0] - 1] = False
        hashes = (words.values * _PRIME ^ np.roll(words.values, -1))[has_next]
        return Bag.of(Ragged.from_lengths(hashes, (lengths - 1).clip(0)))

    def grams(self, shortest: int, longest: int) -> Bag:
        """Count the character n-grams within words, for n from `shortest` to `longest`.

        A word's start and its end count as characters, and a shorter word is one n-gram. The
        "words" of a script without spaces are pairs of characters already, so they give
        themselves and their single characters.
        """
        used, columns = np.unique(self.tokens.values, return_inverse=True)
        spellings, is_unspaced = self.spellings.take(used), self.is_unspaced[used]
        grams = _grams(spellings.values, spellings.offsets, is_unspaced, shortest, longest)
        keys, of_words = Bag.of(Ragged(*grams))
        words = Ragged(columns.astype(np.int32), self.tokens.offsets).counts(len(used))
        return Bag(keys, words @ of_words)


@kernel(_nrt=False)
def extended(hash_: np.uint64, value: np.uint64) -> np.uint64:
    """Return the hash of a sequence, given its last value and the hash of all before that."""
    return (hash_ ^ value) * _PRIME


@kernel()
def hash_rows(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the hash of each row of a ragged array of uint64."""
    hashes = np.full(len(offsets) - 1, EMPTY_HASH)
    for row in range(len(hashes)):
        for value in values[offsets[row] : offsets[row + 1]]:
            hashes[row] = extended(hashes[row], value)
    return hashes


@kernel()
def _grams(
    points: np.ndarray, offsets: np.ndarray, is_unspaced: np.ndarray, shortest: int, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the hashes of each word's n-grams, as the values and offsets of a ragged array."""
    room = (len(points) + 2 * len(offsets)) * (longest - shortest + 1)
    hashes, ends, size = np.empty(room, np.uint64), np.zeros(len(offsets), np.int64), 0
    for word in range(len(offsets) - 1):
        first, last = offsets[word], offsets[word + 1] - 1
        low, high, margin = (1, 1, 0) if is_unspaced[word] else (shortest, longest, 1)
        length = last - first + 1 + 2 * margin
        for start in range(length):
            hash_ = EMPTY_HASH
            for n in range(1, (min(high, length - start) if start else length) + 1):
                at = first - margin + start + n - 1
                hash_ = extended(hash_, np.uint64(points[at] if first <= at <= last else 0))
                if low <= n <= high or (n == length and (n < low or not margin)):
                    hashes[size] = hash_
                    size += 1
        ends[word + 1] = size
    return hashes[:size], ends
