"""This module gives the statistics and the records of a corpus that `xmtc data stats` shows."""

from collections import Counter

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
        ("L", "labels", corpus.n_data_labels),
        ("L̄", "labels per training document", train.nnz / n_train),
        ("L̃", "training documents per label", train.nnz / corpus.n_data_labels),
        ("W̄", "words per training document", _mean_words(corpus.train, corpus.val)),
        ("Ŵ", "words per test document", _mean_words(test)),
        ("", "labels seen in training", len(seen)),
        ("", f"% of those that are rare (under {RARE} documents)", 100 * np.mean(seen < RARE)),
        ("", "documents without labels", unlabelled + corpus.n_untagged),
        ("", "test documents that also occur in training", corpus.n_test_in_train),
    ]


def describe_label_set(corpus: Corpus) -> str | None:
    """Return a line on what `dataset.label_set` holds, or None if the dataset has none."""
    if corpus.suggestible is None:
        return None
    in_use = corpus.label_set.take(corpus.suggestible)
    languages = Counter(language for concept in in_use for language in concept.names)
    counts = {
        "without a training document": (corpus.label_counts[corpus.suggestible] == 0).sum(),
        **{f"named in {code}" if code else "named": n for code, n in languages.most_common()},
        "with synonyms": sum(bool(concept.synonyms) for concept in in_use),
        "with a notation": sum(bool(concept.notations) for concept in in_use),
        "with a broader label": np.count_nonzero(np.diff(in_use.broader.indptr)),
        "with a related label": np.count_nonzero(np.diff(in_use.related.indptr)),
    }
    parts = ", ".join(f"{n:,} {what}" for what, n in counts.items() if n)
    line = f"The label set has {len(in_use):,} labels in use" + (f" ({parts})" if parts else "")
    n_deprecated = sum(concept.is_deprecated for concept in corpus.label_set)
    return line + (f", and {n_deprecated:,} deprecated." if n_deprecated else ".")


def describe_filter(corpus: Corpus) -> str | None:
    """Return a line on what `dataset.filter` takes out, or None if the dataset has none."""
    if corpus.filter is None:
        return None
    n_documents = np.count_nonzero(np.diff(corpus.filter.indptr))
    return f"The filter has {corpus.filter.nnz:,} pairs, of {n_documents:,} test documents."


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
