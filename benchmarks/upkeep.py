"""This script checks `predict --precision`, `predict --explain` and `audit` on real data.

Each dataset trains `experiment=fast_tagger`. The first table has the test precision and recall at
three values of `--precision`. The second has the best label of 300 test records. It gives the mean
fall of that label's score when the words that `--explain` names are deleted, and when as many other
words are. The third swaps 3% of the training tags for random labels, drawn alike or by their
frequency, and counts the swapped ones among the wrong tags that the audit lists.
"""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import regex
from common import argument_parser, compose, load_corpus, print_header, print_row

from xmtc import Corpus, Tagger
from xmtc.data.documents import Documents
from xmtc.runs.launching.process import launch
from xmtc.runs.overrides import quoted

PRECISIONS = (0.6, 0.8, 0.9)
EXPLAINED = 300
SWAPPED, FIRST = 0.03, 100
WORD = regex.compile(r"[\p{L}\p{N}]+")

Record = dict[str, Any]


def records_of(corpus: Corpus, part: Documents) -> list[Record]:
    """Return the documents with their text in each of the corpus's fields, and their labels."""
    fields = corpus.layout.text_fields or ["text"]
    return [
        dict(zip(fields, texts, strict=True)) | {"labels": [corpus.label_names[x] for x in labels]}
        for texts, labels in zip(part.texts.fields(), part.labels.tolil().rows, strict=True)
    ]


def cut_cells(tagger: Tagger, records: list[Record]) -> Iterator[str]:
    for precision in PRECISIONS:
        given = [each["labels"] for each in tagger.predict(records, precision=precision)]
        n_right = sum(len({*ours} & {*r["labels"]}) for ours, r in zip(given, records, strict=True))
        totals = sum(map(len, given)), sum(len(record["labels"]) for record in records)
        yield " / ".join(f"{100 * n_right / total:.1f}" for total in totals)


def without(record: Record, words: Iterable[str]) -> Record:
    gone = {word.casefold() for word in words}
    texts = {key: text for key, text in record.items() if key != "labels"}
    return {
        k: WORD.sub(lambda w: "" if w[0].casefold() in gone else w[0], x) for k, x in texts.items()
    }


def explanation_cells(tagger: Tagger, records: list[Record]) -> list[str]:
    random = np.random.default_rng(0)
    records = [records[at] for at in random.permutation(len(records))[:EXPLAINED]]
    falls = []
    for record, found in zip(records, tagger.predict(records, 1, explain=True), strict=True):
        if not (found["labels"] and (named := found["explanations"][0]["words"])):
            continue
        rest = sorted({*WORD.findall(" ".join(without(record, named).values()).casefold())})
        variants = [without(record, named), without(record, random.permutation(rest)[: len(named)])]
        after = (
            dict(zip(x["labels"], x["scores"], strict=True)) for x in tagger.predict(variants, 50)
        )
        falls.append([found["scores"][0] - scores.get(found["labels"][0], 0) for scores in after])
    named, others = np.transpose(falls)
    return [
        f"{len(falls)}",
        f"{named.mean():.3f}",
        f"{others.mean():.3f}",
        f"{100 * np.mean(named > others):.1f}",
    ]


def audit_cells(tagger: Tagger, records: list[Record], by_frequency: bool) -> list[str]:
    random, records = np.random.default_rng(0), deepcopy(records)
    tags = [(row, at) for row, record in enumerate(records) for at in range(len(record["labels"]))]
    pool = [label for record in records for label in record["labels"]]
    pool, swapped = pool if by_frequency else sorted(set(pool)), set()
    for row, at in (tags[n] for n in random.permutation(len(tags))[: round(SWAPPED * len(tags))]):
        labels = records[row]["labels"]
        while (label := pool[random.integers(len(pool))]) in labels:
            pass
        labels[at] = label
        swapped.add((row + 1, label))
    doubts = tagger.audit(records, verbose=False)
    are_swapped = [(x["id"], x["label"]) in swapped for x in doubts if x["kind"] == "wrong"]
    return [
        f"{n:,}"
        for n in (len(swapped), sum(are_swapped[:FIRST]), len(are_swapped), sum(are_swapped))
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    about = "the datasets of the first two tables (default: %(default)s)"
    parser.add_argument("--datasets", nargs="+", default=["cooking", "tib"], help=about)
    about = "those of them that are audited too (default: %(default)s)"
    parser.add_argument("--audited", nargs="*", default=["cooking"], help=about)
    options, cuts, explanations, audits = parser.parse_args(), [], [], []
    for name in options.datasets:
        job = ["experiment=fast_tagger", f"dataset={name}", f"data_dir={quoted(options.data_dir)}"]
        with TemporaryDirectory() as out:
            config = compose(*job, "baseline=null", "wandb.mode=disabled", f"out={out}")
            tagger = Tagger.load(Path(launch(config, sweep=None).path))
        corpus = load_corpus(compose(*job, "val_fraction=0"))
        train, test = (records_of(corpus, part) for part in (corpus.train, corpus.test))
        cuts.append([name, *cut_cells(tagger, test)])
        explanations.append([name, *explanation_cells(tagger, test)])
        for how in ("alike", "by frequency") if name in options.audited else ():
            audits.append([name, how, *audit_cells(tagger, train, how != "alike")])

    tables = [
        (["Data", *(f"Precision / recall at {each}" for each in PRECISIONS)], cuts, 1),
        (
            ["Data", "Labels", "Fall without its words", "Fall without others", "Larger in %"],
            explanations,
            1,
        ),
        (
            [
                "Data",
                "Labels drawn",
                "Swapped",
                f"Among the first {FIRST}",
                "Listed",
                "Swapped among those",
            ],
            audits,
            2,
        ),
    ]
    for number, (header, rows, n_left) in enumerate(tables):
        print(end="\n" if number else "")
        print_header(header, n_left)
        for row in rows:
            print_row(row)


if __name__ == "__main__":
    main()
