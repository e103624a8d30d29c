"""This module gives the statistics and the records of a corpus that `xmtc data stats` shows."""

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents
from xmtc.data.formats.values import excerpt

RARE = 5  # A label is rare if it has fewer training documents than this.
_SHOWN_CHARACTERS, _SHOWN_LABELS = 200, 12


def describe(corpus: Corpus) -> list[tuple[str, str, float | None]]:
    """Return the symbol, the meaning and the value of each statistic of the corpus.

    The statistics with a symbol are the columns of Table 1 in Liu et al. (2017). Validation
    documents count as training documents. The word counts are None for data without text.
    """
    train, test = corpus.known_labels, corpus.test
    n_train = train.shape[0]
    frequencies = np.bincount(train.indices, minlength=len(corpus.label_names))
    seen = frequencies[frequencies > 0]
    unlabelled = sum(int((np.diff(part.indptr) == 0).sum()) for part in (train, test.labels))
    return [
        ("N", "training documents", n_train),
        ("M", "test documents", len(test)),
        ("D", "features", corpus.featuriser.n_features),
        ("L", "labels", len(frequencies)),
        ("L̄", "labels per training document", train.nnz / n_train),
        ("L̃", "training documents per label", train.nnz / len(frequencies)),
        ("W̄", "words per training document", _mean_words(corpus.train, corpus.val)),
        ("Ŵ", "words per test document", _mean_words(test)),
        ("", "labels seen in training", len(seen)),
        ("", f"% of those that are rare (under {RARE} documents)", 100 * np.mean(seen < RARE)),
        ("", "documents without labels", unlabelled + corpus.n_untagged),
        ("", "test documents that also occur in training", corpus.n_test_in_train),
    ]


def first_records(corpus: Corpus) -> list[dict[str, str]]:
    """Describe the first training documents. Quotes show where each text and label ends."""
    documents, records = corpus.train.take(np.arange(len(corpus.first_ids))), []
    texts = [None] * len(documents) if documents.texts is None else documents.texts
    for row, (id_, text) in enumerate(zip(corpus.first_ids, texts, strict=True)):
        record = {} if id_ is None else {"id": excerpt(id_)}
        if text is None:
            record["values"] = f"{documents.features[[row]].nnz:,} features that are not zero"
        else:
            record["text"] = excerpt(text, _SHOWN_CHARACTERS)
        labels = documents.labels[[row]].indices.tolist()
        for key, names in {"labels": corpus.label_names, "names": corpus.label_captions}.items():
            if names:
                shown = ", ".join(excerpt(names[label]) for label in labels[:_SHOWN_LABELS])
                record[key] = shown + (", ..." if len(labels) > _SHOWN_LABELS else "") or "none"
        records.append(record)
    return records


def _mean_words(*parts: Documents) -> float | None:
    tokens = [part.tokens for part in parts if part.tokens]
    return sum(len(ids.values) for ids in tokens) / sum(map(len, tokens)) if tokens else None
