"""This evidence finds the labels whose names stand in a text, word for word."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.words import EMPTY_HASH, Words, extended
from xmtc.data.ragged import Ragged
from xmtc.ensemble.reranking.evidence import Finding, wording_of
from xmtc.ensemble.reranking.pairs import Pairs, Signals, with_data
from xmtc_baselines.jit import kernel
from xmtc_baselines.parallel import Workers
from xmtc_baselines.selection import top_k

_PROPOSED = 20


class Phrases(NamedTuple):
    """`Phrases` is an index of the labels' names, as sequences of words.

    Attributes:
        keys: The hash of each name, and of each sequence that begins one, in rising order.
        labels: The labels that each key names, of shape (keys, labels).
    """

    keys: np.ndarray
    labels: csr_array

    @classmethod
    def of(cls, names: Documents) -> Self:
        words = wording_of(names).title.hashed
        keys, places = np.unique(_prefixes(words.values, words.offsets), return_inverse=True)
        has_words = words.lengths > 0
        whole = places[words.offsets[1:][has_words] - 1].astype(np.int32)
        named = Ragged.from_lengths(whole, has_words).counts(len(keys))
        return cls(keys, csr_array(named.T @ names.labels).sign())

    def find(self, words: Words) -> tuple[csr_array, csr_array, csr_array]:
        """Return three matrices (texts, labels) that count the mentions of each label.

        The first counts all, and the second those that are no part of a longer name. In the
        third, a mention counts for less the later it comes.
        """
        hashed, is_name = words.hashed, np.diff(self.labels.indptr) > 0
        found = _find(hashed.values, hashed.offsets, self.keys, is_name)
        rows, keys, places, is_whole = found.T
        shape = len(words), len(self.keys)

        def counted(weights: np.ndarray) -> csr_array:
            return csr_array((weights.astype(np.float32), (rows, keys)), shape) @ self.labels

        return counted(np.ones(len(rows))), counted(is_whole), counted(10 / (10 + places))


class Mentions(NamedTuple):
    """`Mentions` holds the names, and how often a mention of each was right in training.

    Attributes:
        phrases: The index of the names.
        tallies: For each label, the number of training documents that mention it, of those among
            them that have it, and the same two for the titles. Its shape is (4, labels).
        counts: The number of each label's training documents.
    """

    phrases: Phrases
    tallies: np.ndarray
    counts: np.ndarray

    @classmethod
    def fit(cls, train: Documents, phrases: Phrases, workers: Workers) -> Self:
        wording, tallies = wording_of(train), []
        for words in (wording.text, wording.title):
            tally, start = np.zeros((2, train.labels.shape[1]), np.float32), 0
            for found in workers.map(lambda part: phrases.find(part)[0].sign(), words.blocks()):
                labels = train.labels[start : (start := start + found.shape[0])]
                tally += [found.sum(axis=0), (found * labels).sum(axis=0)]
            tallies.append(tally)
        return cls(phrases, np.vstack(tallies), train.labels.sum(axis=0))

    def examine(self, documents: Documents, likely: csr_array) -> Finding:
        wording = wording_of(documents)
        in_text, whole, early = self.phrases.find(wording.text)
        in_title, whole_in_title, _ = self.phrases.find(wording.title)
        mentioned, right = self.tallies[:2, in_text.indices]
        promise = with_data(in_text, np.sqrt(in_text.data) * (right + 0.3) / (mentioned + 3))

        def signals(pairs: Pairs) -> Signals:
            mentioned, right, titled, right_titled = self.tallies[:, pairs.labels]
            counts, text, title = self.counts[pairs.labels], *map(pairs.values, (in_text, in_title))
            # A label that no document has may be new, and then its past mentions say nothing.
            precision = np.where(counts, (right + 0.1) / (mentioned + 1), 0.1)
            title_precision = np.where(counts, (right_titled + 0.1) / (titled + 1), 0.1)
            return {
                "text": np.log1p(text),
                "title": np.log1p(title),
                "whole": np.log1p(pairs.values(whole)),
                "whole_title": np.log1p(pairs.values(whole_in_title)),
                "early": np.log1p(pairs.values(early)),
                "others_in_title": np.log1p(np.diff(in_title.indptr))[pairs.rows],
                "mentioned": np.log1p(mentioned),
                "titled": np.log1p(titled),
                "precision": precision,
                "title_precision": title_precision,
                "recall": (right + 0.5) / (counts + 1),
                "expected": np.maximum(precision * (text > 0), title_precision * (title > 0)),
            }

        return Finding([top_k(promise, _PROPOSED).labels], signals)


@kernel()
def _prefixes(words: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return for each word of each name the hash of the name up to that word."""
    hashes = np.empty_like(words)
    for name in range(len(offsets) - 1):
        hash_ = EMPTY_HASH
        for at in range(offsets[name], offsets[name + 1]):
            hashes[at] = hash_ = extended(hash_, words[at])
    return hashes


@kernel()
def _find(
    words: np.ndarray, offsets: np.ndarray, keys: np.ndarray, is_name: np.ndarray
) -> np.ndarray:
    """Return a row for each mention: its text, its key, its place, and 1 unless within another."""
    found, size = np.empty((len(words) + 1, 4), np.int32), 0
    for text in range(len(offsets) - 1):
        covered = 0  # The mentions so far reach up to this word.
        for start in range(offsets[text], offsets[text + 1]):
            hash_, longest = EMPTY_HASH, 0
            for at in range(start, offsets[text + 1]):
                hash_ = extended(hash_, words[at])
                key = np.searchsorted(keys, hash_)
                if key == len(keys) or keys[key] != hash_:
                    break
                if is_name[key]:
                    if size == len(found):
                        found = np.concatenate((found, found))
                    found[size, 0], found[size, 1] = text, key
                    found[size, 2], found[size, 3] = start - offsets[text], 0
                    size, longest = size + 1, at + 1
            if longest > covered:
                found[size - 1, 3], covered = 1, longest
    return found[:size]
