"""A random corpus, saved in any shape that xmtc reads, comes back equal and without a warning.

For many more corpora than CI reads, run `python -m tests.data.formats.test_round_trips SEEDS`.
"""

import os
import random
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import xmtc
from tests.helpers import reading, shapes
from xmtc.errors import XmtcError


def round_trip(shape, seed, folder):
    """Check one corpus, and return the settings that xmtc asked for before it read it cleanly.

    Only a shape that can be ambiguous may give an error or a warning. That must name a setting
    which decides, and the corpus is then read again with that setting.
    """
    saved = shapes.SHAPES[shape](random.Random(f"{shape} {seed}"))
    saved.write(folder)
    asked, case = {}, f"{shape}, seed {seed}"
    while True:
        try:
            corpus = _load(folder, saved.settings | asked)
            messages = " ".join(corpus.warnings)
        except XmtcError as error:
            messages = str(error)
        if not messages:
            break
        named = {k: v for k, v in saved.deciding.items() if k in messages and k not in asked}
        assert named, f"{case}, with {asked}: {messages}"
        asked |= named

    part = corpus.train
    contents = reading.rows(part.features) if part.texts is None else part.texts
    found = zip(contents, reading.label_names(corpus, part), strict=True)
    assert _in_order(found) == _in_order(saved.documents), f"{case}, with {asked}"
    if saved.captions:
        captions = [saved.captions[label] for label in corpus.label_names]
        assert corpus.label_captions == captions, case
    return asked


def _load(folder, settings):
    return xmtc.load_corpus(
        **settings, folder=folder, test_fraction=0, val_fraction=0, verbose=False
    )


def _in_order(documents):
    return sorted((str(content), sorted(labels)) for content, labels in documents)


@pytest.mark.parametrize("label_shape", shapes.LABEL_SHAPES)
def test_tables_come_back_equal_from_every_container(label_shape, tmp_path):
    names = [f"{container}, {label_shape}" for container in shapes.CONTAINERS]
    for number, shape in enumerate(name for name in names if name in shapes.TABLES):
        round_trip(shape, 0, tmp_path / str(number))


@pytest.mark.parametrize("shape", shapes.FORMATS)
def test_other_formats_come_back_equal(shape, tmp_path):
    for seed in range(5):
        round_trip(shape, seed, tmp_path / str(seed))


@pytest.mark.parametrize(
    ("name", "content", "documents"),
    [
        (
            "a.csv",
            'text,labels\nthe a,"{""salts [Na, K]"",tea}"\nthe b,{tea}\n',
            [("the a", ["salts [Na, K]", "tea"]), ("the b", ["tea"])],
        ),
        (
            "a.csv",
            "text,labels\na,cast iron\ttea\nb,tea\tcast iron\nc,tea\n",
            [("a", ["cast iron", "tea"]), ("b", ["tea", "cast iron"]), ("c", ["tea"])],
        ),
        (
            "a.csv",
            "labels;text\n" + "[{'id': 1, 'term': 'a'}, {'id': 2, 'term': 'b'}, {'id': 3}];c\n",
            [("c", ["a", "b", "3"])],
        ),
        (
            "a.tsv",
            "C++\t007\tO'Brien\ttext\n1\t0\t0\ta\n0\t1\t1\tb\n",
            [("a", ["C++"]), ("b", ["007", "O'Brien"])],
        ),
        (
            "a.csv",
            "text,labels\na,C#:0.5 C++:0\nb,tea:1 C#:0.25\nc,C++:1.0 F#:1\n",
            [("a", ["C#"]), ("b", ["tea", "C#"]), ("c", ["C++", "F#"])],
        ),
        ("a.ris", "TY  - JOUR\nTI  - a\nKW  - R&D; tea\nER  - \n", [("a", ["R&D", "tea"])]),
    ],
)
def test_rare_corpora_come_back_equal(name, content, documents, write):
    assert reading.read(write(name, content)) == documents


def test_quotes_hold_in_a_tsv_file_whose_texts_all_have_two_lines(write):
    path = write("a.tsv", 'a\t"the\ntea"\t1\nb\t"the\nbread"\t2\n')
    found = reading.read(path, columns=["labels", "text", "id"])
    assert found == [("the\ntea", ["a"]), ("the\nbread", ["b"])]


def test_a_tsv_vocabulary_loses_only_the_quotes_that_escape_others(write):
    records = [{"text": "the tea", "labels": ["a", "b"]}] * 3
    names = write("names.tsv", 'a\t"the ""best"" buy"\nb\t"Heroes"\n')
    corpus = xmtc.load_corpus(records, label_names=names, verbose=False)
    assert corpus.label_captions == ['the "best" buy', '"Heroes"']


def main(n_seeds):
    outcomes = Counter()
    for seed in range(n_seeds):
        for shape in shapes.SHAPES:
            with TemporaryDirectory() as scratch:
                os.environ["XMTC_CACHE"] = str(Path(scratch, "cache"))
                try:
                    asked = round_trip(shape, seed, Path(scratch, "data"))
                    outcomes[f"equal with {', '.join(asked)}" if asked else "equal"] += 1
                except AssertionError as error:
                    print(error, flush=True)
                    outcomes["failed"] += 1
    print(f"{outcomes.total():,} corpora in {len(shapes.SHAPES)} shapes: {dict(outcomes)}")
    return outcomes["failed"] > 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
