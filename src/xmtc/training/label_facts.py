"""This module describes a corpus's labels to the custom metrics."""

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.metrics.guarded import LabelFacts
from xmtc.tagging.base import BaseTagger


def of_corpus(corpus: Corpus) -> LabelFacts:
    """Describe the corpus's labels. Like the weights, the counts include any hidden labels."""
    counts = corpus.label_counts if corpus.complete_counts is None else corpus.complete_counts
    names = np.array(corpus.label_names, object)
    captions = np.array(corpus.label_captions, object) if corpus.label_captions else names
    return LabelFacts(names, captions, counts, corpus.label_weights)


def of_tagger(
    tagger: BaseTagger, corpus: Corpus, ids: np.ndarray, weights: np.ndarray
) -> LabelFacts:
    """Describe the corpus's labels, followed by those that only the tagger has.

    `ids` gives each of the tagger's labels its place. The counts are those of its training data.
    """
    names, captions, counts = (
        np.pad(array, (0, len(weights) - len(array))) for array in of_corpus(corpus)[:3]
    )
    is_new = ids >= len(corpus.label_names)
    names[ids] = tagger.label_names
    captions[ids[is_new]] = np.array(tagger.label_captions or tagger.label_names, object)[is_new]
    is_own = tagger.recipe and tagger.recipe["data"]["fingerprint"] == corpus.fingerprint
    if tagger.exposure and not is_own:
        counts[:] = 0
        counts[ids] = tagger.exposure.label_counts
    return LabelFacts(names, captions, counts, weights)
