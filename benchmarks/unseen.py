"""This script measures how often `fast_tagger` finds labels that no training document has.

A tenth of the labels of `cooking` is taken out of the training documents, but stays in the label
set. The documents stay too, with their other labels.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import argument_parser, compose, load_corpus, print_header, print_row

import xmtc
from xmtc.data.documents import Documents
from xmtc.runs.overrides import quoted

SHARE, K = 0.1, 5


def records(documents: Documents, names: list[str]) -> list[tuple[str, set[str]]]:
    labels = ({names[label] for label in row} for row in documents.labels.tolil().rows)
    return list(zip(documents.texts, labels, strict=True))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--draws", type=int, default=2, help="how many tenths to try (default: 2)")
    options = parser.parse_args()
    place = f"data_dir={quoted(options.data_dir)}"
    corpus = load_corpus(compose("dataset=cooking", "val_fraction=0", place))
    names = corpus.label_names[: corpus.n_known_labels]
    train, test = (records(part, corpus.label_names) for part in (corpus.train, corpus.test))
    print_header(["Draw", "Test pairs of those labels", f"Their R@{K}", f"R@{K} of the others"])
    for draw in range(options.draws):
        unseen = set(np.random.RandomState(draw).choice(names, round(SHARE * len(names)), False))
        known = [{"text": text, "labels": sorted(labels - unseen)} for text, labels in train]
        with TemporaryDirectory() as folder:
            (label_set := Path(folder, "labels.txt")).write_text("\n".join(names), "utf-8")
            data = xmtc.load_corpus(
                known, label_set=label_set, test_fraction=0, val_fraction=0.2, verbose=False
            )
            tagger = xmtc.fit(data, "reranker", refit=True, verbose=False)
        predictions = tagger.predict([text for text, _ in test], K)
        is_unseen, is_found = np.transpose(
            [
                (label in unseen, label in prediction["labels"])
                for (_, labels), prediction in zip(test, predictions, strict=True)
                for label in labels
            ]
        )
        recalls = (f"{100 * is_found[part].mean():.2f}" for part in (is_unseen, ~is_unseen))
        print_row([str(draw + 1), f"{is_unseen.sum():,}", *recalls])


if __name__ == "__main__":
    main()
