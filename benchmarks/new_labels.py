"""This script measures how well `dual_encoder` ranks labels that are added after its training.

A fifth of the labels of `cooking` is taken out of the training documents, which stay with their
other labels. The trained tagger then gets those labels by their names. It is compared with the same
encoder without any training, on the test set. It needs the `encoder` extra.
"""

import numpy as np
from common import argument_parser, compose, load_corpus, print_header, print_row
from sentence_transformers import SentenceTransformer
from unseen import records

import xmtc
from xmtc.data.label_set import spaced
from xmtc.runs.overrides import quoted

ENCODER, SHARE, K = "sentence-transformers/all-MiniLM-L6-v2", 0.2, 5
COLUMNS = ["P@1 among the new labels", f"R@{K} among them", f"Their R@{K} among all labels"]


def figures(rankings: list[list[str]], truths: list[set[str]], new: set[str]) -> list[str]:
    """Return the figures of `COLUMNS`, over the documents that have a new label."""
    rows = []
    for ranking, truth in zip(rankings, truths, strict=True):
        if wanted := truth & new:
            only_new = [label for label in ranking if label in new]
            recalls = (len(wanted.intersection(r[:K])) / len(wanted) for r in (only_new, ranking))
            rows.append([only_new[0] in wanted, *recalls])
    return [f"{100 * mean:.2f}" for mean in np.mean(rows, axis=0)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--epochs", type=int, default=2, help="the epochs to train (default: 2)")
    options = parser.parse_args()
    corpus = load_corpus(compose("dataset=cooking", f"data_dir={quoted(options.data_dir)}"))
    names = corpus.label_names[: corpus.n_known_labels]
    new = set(np.random.default_rng(0).choice(names, round(SHARE * len(names)), False).tolist())
    train, test = (records(part, corpus.label_names) for part in (corpus.train, corpus.test))
    texts, truths = map(list, zip(*test, strict=True))

    untrained = SentenceTransformer(ENCODER, device="cpu")
    vectors = untrained.encode([*map(spaced, names), *texts], normalize_embeddings=True)
    cosines = vectors[len(names) :] @ vectors[: len(names)].T
    rankings = {"Untrained": np.array(names)[np.argsort(-cosines)].tolist()}

    known = [{"text": text, "labels": sorted(labels - new)} for text, labels in train]
    data = xmtc.load_corpus(known, test_fraction=0, val_fraction=0, verbose=False)
    trainer = {"max_epochs": options.epochs}
    tagger = xmtc.fit(data, "dual_encoder", encoder=ENCODER, trainer=trainer, verbose=False)
    predictions = tagger.with_labels(names).predict(texts, len(names))
    rankings["dual_encoder"] = [prediction["labels"] for prediction in predictions]

    print_header(["Encoder", *COLUMNS])
    for name, its in rankings.items():
        print_row([name, *figures(its, truths, new)])


if __name__ == "__main__":
    main()
