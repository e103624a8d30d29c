"""This toy catalogue has titles, abstracts and a label set, whose names are awkward to show."""

import csv

import xmtc
from tests.helpers import toy

IDS = {topic: f"http://example.org/{number}" for number, topic in enumerate(toy.TOPICS)}
AWKWARD = '<img src=x onerror="document.title=1">=tea'


def records(n, seed):
    """Return toy records, whose first three words are their title."""
    split = ((record, record["text"].split()) for record in toy.records(n, seed))
    return [
        {
            "id": r["id"],
            "title": " ".join(words[:3]),
            "abstract": " ".join(words[3:]),
            "labels": r["labels"],
        }
        for r, words in split
    ]


def write_label_set(path):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["uri", "label_en", "label_de", "notation"])
        for number, (topic, uri) in enumerate(IDS.items()):
            writer.writerow(
                [
                    uri,
                    topic,
                    AWKWARD if topic == "tea" else f"Thema {number}",
                    f"N{number}" * (number < 6),
                ]
            )
    return path


def train(folder):
    """Save a model like `fast_tagger`'s in `folder`, and return that."""
    label_set = write_label_set(folder.with_name("subjects.csv"))
    corpus = xmtc.load_corpus(records(300, 0), label_set=label_set, test_fraction=0, verbose=False)
    xmtc.fit(corpus, "reranker", {"folds": 2}, refit=True, calibrate=True, verbose=False).save(
        folder
    )
    label_set.unlink()  # The model must not need it.
    return folder
