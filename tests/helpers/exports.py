"""These helpers write a few documents as an export might, and return what was read from it."""

import json

import xmtc
from tests.helpers.reading import label_names
from tests.helpers.tables import as_csv

TEXTS = [
    "the night train left the station late",
    "a ferry waited in the harbour all day",
    "we took the tram up to the old castle",
    "the bus and the train met at the depot",
    "a slow ferry crossed the lake at noon",
    "trams and buses share one narrow street",
]
LABELS = [["rail"], ["sea travel"], ["tram"], ["bus", "rail"], ["sea travel"], ["bus", "tram"]]
NAMES = ["bus", "rail", "sea travel", "tram"]
EXPECTED = list(zip(TEXTS, LABELS, strict=True))


def table(cell, header=("text", "labels"), delimiter=","):
    """The documents as CSV. `cell` writes a document's labels."""
    return as_csv([header, *([text, cell(labels)] for text, labels in EXPECTED)], delimiter)


def json_lines(record):
    """The documents as JSON Lines. `record` makes an object of a text and its labels."""
    return "".join(json.dumps(record(text, labels)) + "\n" for text, labels in EXPECTED)


def load(files, **settings):
    return xmtc.load_corpus(files, test_fraction=0, val_fraction=0, min_df=1, **settings)


def documents(corpus, part=None):
    """Each document as (text, labels)."""
    part = corpus.train if part is None else part
    return list(zip(part.texts, label_names(corpus, part), strict=True))


def clean(files, **settings):
    """The documents of files that give no warning."""
    corpus = load(files, **settings)
    assert corpus.warnings == []
    return documents(corpus)
