"""This module finds the words behind a document's labels, by deleting one word at a time.

That needs nothing of a model but its ranking, so it explains every model of text in the same way.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from xmtc.data.features.tokens import tokenise, word_spans
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.texts import Texts
from xmtc.tagging.examples import Similar
from xmtc_baselines import Ranking

_SHOWN = 5  # the most words for one label
_LEAST_SHARE = 0.1  # A word is named if it has this share of the effect of the label's first word.
# The most words that are tried, and the fewest. Between these, all of a document's variants have
# about `_CHARACTERS` characters together.
_MOST_WORDS, _FEWEST_WORDS, _CHARACTERS = 200, 25, 2_000_000


class Explanation(TypedDict):
    """An `Explanation` says why a document got one label.

    Attributes:
        words: The words whose deletion lowers the label's score the most, as the text writes them.
        weights: How much the score falls when each word alone is deleted.
        records: The most similar training records that have the label, if the model keeps any.
    """

    words: list[str]
    weights: list[float]
    records: NotRequired[list[Similar]]


class _Place(NamedTuple):
    """A `_Place` is where a word stands in one of a document's fields."""

    field: int
    start: int
    end: int


def explain(
    fields: Sequence[str],
    labels: Sequence[int],
    vocabulary: Vocabulary,
    rank: Callable[[Texts], Ranking],
    calibrate: Callable[[Ranking], Ranking],
) -> list[Explanation]:
    """Return the words behind each of a document's labels.

    Args:
        rank: A function that ranks texts without calibration, whose flat parts would hide small
            effects. A label that it leaves out counts with the lowest score that it gives.
        calibrate: The function that turns those scores into the ones that users see.
    """
    words = _words_to_try(fields, vocabulary)
    ranking = rank(Texts.of_fields([fields, *(_without(fields, places) for places in words)]))
    is_listed = ranking.labels >= 0
    lowest = np.where(is_listed, ranking.scores, ranking.scores[is_listed].max(initial=0)).min()
    written = [fields[field][start:end] for (field, start, end), *_ in words]
    explanations = []
    for label in labels:
        raw = np.where(ranking.labels == label, ranking.scores, lowest).max(axis=1, keepdims=True)
        shown = calibrate(Ranking(np.zeros(raw.shape, np.int32), raw)).scores[:, 0].tolist()
        falls = raw[0, 0] - raw[1:, 0]
        least = max(_LEAST_SHARE * falls.max(initial=0), 1e-6 * abs(raw[0, 0]))
        best = [at for at in np.argsort(-falls, kind="stable")[:_SHOWN] if falls[at] > least]
        weights = [round(shown[0] - shown[at + 1], 4) for at in best]
        explanations.append(Explanation(words=[written[at] for at in best], weights=weights))
    return explanations


def _words_to_try(fields: Sequence[str], vocabulary: Vocabulary) -> list[list[_Place]]:
    """Return the places of each distinct word. Of a long text, only the heaviest are tried."""
    places: dict[str, list[_Place]] = defaultdict(list)
    for field, text in enumerate(fields):
        for start, end in word_spans(text):
            places[" ".join(tokenise(text[start:end]))].append(_Place(field, start, end))

    def weight(word: str) -> float:
        if word not in vocabulary.ids:  # Only n-grams or an encoder can make anything of it.
            return len(places[word])
        share = vocabulary.counts[vocabulary.ids[word]] / (1 + vocabulary.n_documents)
        return -len(places[word]) * math.log(share)

    n_words = np.clip(_CHARACTERS // max(sum(map(len, fields)), 1), _FEWEST_WORDS, _MOST_WORDS)
    return [places[word] for word in sorted(places, key=weight, reverse=True)[:n_words]]


def _without(fields: Sequence[str], places: Sequence[_Place]) -> list[str]:
    """Return the fields with a space in each of these places."""
    pieces: list[list[str]] = [[] for _ in fields]
    ends = [0] * len(fields)
    for field, start, end in places:
        pieces[field].append(fields[field][ends[field] : start])
        ends[field] = end
    return [" ".join([*pieces[at], text[ends[at] :]]) for at, text in enumerate(fields)]
