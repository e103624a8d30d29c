"""A loopback mirror of rcv1, eurlex and GloVe, with the toy corpus in their files' layouts."""

import bz2
from contextlib import contextmanager

import numpy as np

from tests.helpers import toy
from tests.helpers.packing import as_zip
from tests.helpers.server import serving

_TOPIC_CODES = ["C15", "CCAT", "E11", "ECAT", "GCAT", "M11", "M12", "MCAT"]


def headline_files(n_train=40, n_test=10):
    """Return the five files that the README's grid downloads, by their path on a mirror."""
    files = {"/glove/glove.6B.zip": _glove()}
    for part, n, seed in [("train", n_train, 0), ("test", n_test, 1)]:
        rcv1 = [_rcv1_line(*row) for row in enumerate(toy.records(n, seed), 2286 + seed * n_train)]
        eurlex = map(_eurlex_line, toy.records(n, seed + 2))
        files[f"/rcv1/rcv1_topics_{part}.txt.bz2"] = _bzip2(rcv1)
        files[f"/eurlex/eurlex_raw_texts_{part}.txt.bz2"] = _bzip2(eurlex)
    return files


@contextmanager
def mirroring(files, data_dir, **options):
    """Serve `files` as `serving` does, and add the `overrides` that make a job download them."""
    with serving(files, **options) as server:
        server.overrides = [
            f"download.mirror={server.url}",
            "download.verify=false",  # The known checksums are those of the real files.
            f"data_dir={data_dir}",
        ]
        yield server


def _rcv1_line(number, record):
    """Return id<TAB>labels<TAB>text, in which the repeats of a word are grouped together."""
    labels = " ".join(_TOPIC_CODES[label] for label in sorted(toy.numbered(record)))
    words = record["text"].split()
    return f"{number}\t{labels}\t{' '.join(sorted(words, key=words.index))}\n"


def _eurlex_line(record):
    """Return labels<TAB>text."""
    return f"{' '.join(label.replace(' ', '_') for label in record['labels'])}\t{record['text']}\n"


def _bzip2(lines):
    return bz2.compress("".join(lines).encode())


def _glove():
    rng, members = np.random.default_rng(0), {}
    for dim in (50, 100, 200, 300):
        members[f"glove.6B.{dim}d.txt"] = "".join(
            f"{word} {' '.join(f'{x:.5g}' for x in rng.normal(0, 0.4, dim))}\n"
            for word in ["the", ",", ".", '"', *toy.WORDS]
        )
    return as_zip(members)
