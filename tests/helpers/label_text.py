"""A tiny label-text benchmark, in the layouts in which the real ones are published."""

import gzip
import json

from tests.helpers.packing import as_zip

# Each item is a title, a content and its labels. Two labels have one title, and one has no text.
# No training document has the labels 4 and 5, and no document at all has the last.
LABELS = [
    ("Salt &amp; pepper", "two mills", []),
    ("Café crème", "", []),
    ("", "", []),
    ("Tea, Name", "green", []),
    ("Tea, Name", "black", []),
    ("Wait\x85 what", "a book", []),
    ("Unused", "never given", []),
]
TRAIN = [
    ("salt mill", "of wood", [0, 1]),
    ("", "", [2]),
    ("no labels", "at all", []),
    ("café\x85 cup", "white", [1, 3]),
    ("salt mill", "of steel", [0]),
    ("tea &quot;pot&quot;", "iron", [3, 0]),
]
TEST = [
    ("untagged", "first", []),
    ("", "", [2]),
    ("tea pot", "glass", [4, 1]),
    ("tea pot", "clay", [5]),
]
FILTER = "2 0\n3 6\n3 1\n"


def raw():
    def lines(items):
        records = (
            {"uid": f"B{n:09}", "title": title, "content": content}
            | {"target_ind": labels, "target_rel": [1.0] * len(labels)}
            for n, (title, content, labels) in enumerate(items)
        )
        return gzip.compress("".join(json.dumps(record) + "\n" for record in records).encode())

    parts = {"trn": TRAIN, "tst": TEST, "lbl": LABELS}
    files = {f"{name}.json.gz": lines(items) for name, items in parts.items()}
    return files | {"filter_labels_test.txt": FILTER, "filter_labels_train.txt": "0 3\n"}


def archive(name):
    members = {f"{name}/{file}": content for file, content in raw().items()}
    return {f"{name}.raw.zip": as_zip(members)}


def converted(with_content=False):
    def texts(items):
        lines = (f"{title} {content * with_content}".strip(" ") for title, content, _ in items)
        return "".join(f"{line}\n" for line in lines).encode("latin-1")

    def matrix(items):
        rows = (" ".join(f"{label}:1.0" for label in labels) for *_, labels in items)
        return "".join(f"{line}\n" for line in (f"{len(items)} {len(LABELS)}", *rows))

    return {
        "trn_X.txt": texts(TRAIN),
        "tst_X.txt": texts(TEST),
        "Y.txt": texts(LABELS),
        "trn_X_Y.txt": matrix(TRAIN),
        "tst_X_Y.txt": matrix(TEST),
        "tst_filter_labels.txt": FILTER,
    }
