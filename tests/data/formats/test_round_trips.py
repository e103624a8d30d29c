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
    asked = {}
    while True:
        try:
            corpus = _load(folder, saved.settings | asked)
            messages = " ".join(corpus.warnings)
        except XmtcError as error:
            messages = str(error)
        if not messages:
            break
        named = {k: v for k, v in saved.deciding.items() if k in messages and k not in asked}
        assert named, f"{shape}, seed {seed}, with {asked}: {messages}"
        asked |= named

    part = corpus.train
    contents = reading.rows(part.features) if part.texts is None else part.texts
    found = zip(contents, reading.label_names(corpus, part), strict=True)
    assert _in_order(found) == _in_order(saved.documents), f"{shape}, seed {seed}, with {asked}"
    if saved.captions:
        assert corpus.label_captions == [saved.captions[label] for label in corpus.label_names]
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
        for seed in range(2):
            round_trip(shape, seed, tmp_path / f"{number}-{seed}")


@pytest.mark.parametrize("shape", shapes.FORMATS)
def test_other_formats_come_back_equal(shape, tmp_path):
    for seed in range(4):
        round_trip(shape, seed, tmp_path / str(seed))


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
