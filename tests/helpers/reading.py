"""What readers and corpora hold, as plain lists."""

from itertools import pairwise

from xmtc.data.formats import readers
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.readers import choose_format
from xmtc.data.formats.source import Source


def read(path, format="auto", **options):
    """Each document as (text or {index: value}, labels)."""
    source = path if isinstance(path, Source) else Source(path)
    documents = []
    options = ReadOptions(**options)
    for content, labels, _ in readers.read(
        source, choose_format(source, format, options), options
    ).blocks:
        names = [
            [labels.names[code] for code in labels.rows.values[start:stop]]
            for start, stop in pairwise(labels.rows.offsets)
        ]
        documents += zip(
            content if isinstance(content, list) else rows(content), names, strict=True
        )
    return documents


def rows(matrix):
    return [
        dict(zip(matrix.indices[a:b].tolist(), matrix.data[a:b].tolist(), strict=True))
        for a, b in pairwise(matrix.indptr)
    ]


def label_names(corpus, part):
    return [[corpus.label_names[label] for label in row] for row in rows(part.labels)]
