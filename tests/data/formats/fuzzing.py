"""This program feeds damaged files to the readers, from which only an `XmtcError` may come.

    python -m tests.data.formats.fuzzing --minutes 10 --seed 1
    python -m tests.data.formats.fuzzing --seed 1 --first 4711 --cases 1 --keep FOLDER

Each case is a valid corpus in a random shape, with a few faults and random settings. It is read for
training and for prediction, in a child process with a cap on memory and on processor time. A case
depends only on the seed and its number, so the second command repeats one and keeps its files.
"""

import argparse
import faulthandler
import multiprocessing
import os
import random
import resource
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

# Threads and Arrow's own allocator would reserve much of the address space that the cap allows.
os.environ |= {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")}
os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"

import xmtc
from tests.data.formats.mutations import mutate, odd_text
from tests.helpers import shapes
from tests.helpers.packing import as_bytes
from xmtc.data.features.featuriser import FeatureSpace
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats import limits
from xmtc.data.formats.options import Layout
from xmtc.data.formats.source import Source
from xmtc.data.settings import Reading
from xmtc.errors import XmtcError
from xmtc.support.settings import read
from xmtc.tagging.reading import read_documents

MEMORY_BYTES = 2 << 30  # of address space, with the libraries
SECONDS = 20  # of processor time for one case
# A header may make a reader allocate up to these limits, so they are scaled down to fit the caps.
_LIMITS = {"ROWS": 2_000_000, "FEATURES": 2_000_000, "LABELS": 200_000}
_FIELDS = ("id", "text", "labels", "title", "year", "data.page", "labels.name", "labels.*", "*")
_SETTINGS = {
    "format": [
        *("csv", "xlsx", "parquet", "json", "jsonl", "ris", "wos", "documents", "libmultilabel"),
        *("fasttext", "annif", "text", "sparse", "arff", "npz"),
    ],
    "encoding": ["utf-8", "cp1252", "utf-16", "utf-32", "shift_jis", "utf-7", "unicode_escape"],
    "sheet": ["Sheet", "other"],
    "columns": [["labels", "text"], ["text"], ["id", "text", "labels", "labels"]],
    "quotes": [True, False],
    "where": ["id=d100", "labels=tea", "labels.name=", "*=1"],
    "id_field": _FIELDS,
    "text_fields": [*([name] for name in _FIELDS), ["title", "text"]],
    "label_fields": [*([name] for name in _FIELDS), ["tags.0"], ["tag*", "labels"]],
    "markup": ["html", "html", "none"],
    "label_separator": ["none", "flags", "multi_hot", "space", "comma", "#", "]", [":", "space"]],
    "weighted_labels": [True, False],
    "merge_rows": [True, False],
    "tidy_labels": [True, False],
    "label_language": ["en", "fi"],
    "index_base": [0, 1],
}


def draw_case(seed, number, longest):
    """Return the name of a shape, and a damaged corpus in that shape."""
    rng = random.Random(f"{seed} {number}")
    shape, saved, name = rng.choice([_damaged_file, _damaged_file, _odd_cells])(rng, longest)
    for key in rng.sample(list(_SETTINGS), rng.choice([0, 0, 0, 1, 1, 2, 3])):
        saved.settings[key] = rng.choice(_SETTINGS[key])
    if rng.random() < 0.1:
        saved.settings[rng.choice(["label_names", "test", "val"])] = name
    return shape, saved


def _damaged_file(rng, longest):
    shape = rng.choice(list(rng.choice([shapes.TABLES, shapes.FORMATS, shapes.FORMATS])))
    saved, other = shapes.SHAPES[shape](rng), rng.choice(list(shapes.SHAPES.values()))(rng)
    other = as_bytes(rng.choice(list(other.files.values())))
    name = list(saved.files)[-1] if saved.captions else rng.choice(list(saved.files))
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
        data = as_bytes(saved.files[name])
        saved.files[name] = mutate(rng, data, other, max(longest - len(data), 100))
    return shape, saved, name


def _odd_cells(rng, longest):
    """Return a well-formed table with odd text in some cells, which no parser turns away early."""
    documents, is_html = shapes.draw(rng), rng.random() < 0.3
    header, sign = ["id", "text", "labels", "notes"], rng.choice(";, #")
    rows = [[d.id, d.text + "<br>" * is_html, sign.join(d.labels), d.id] for d in documents]
    rows, at = rows[: rng.choice([1, 3, 40])], rng.choice([0, 1, 1, 2, 2, 2, 3])
    odd = rng.choice(rng.choice([[header], *[rows] * 9]))
    text = odd_text(rng, longest).encode(errors="backslashreplace").decode()
    odd[at] = rng.choice([text, text, odd[at] + text, text + odd[at]])
    container = rng.choice(["csv with commas", "tsv", "json", "jsonl"])
    name, content, _ = shapes.CONTAINERS[container](rng, header, rows)
    saved = shapes.Saved([(d.text, d.labels) for d in documents], {name: content}, {"train": name})
    return f"{container}, odd cells", saved, name


def read_both_ways(saved, folder):
    """Read a corpus for training and for prediction, and return whether training accepted it."""
    saved.write(folder)
    corpus = None
    with suppress(XmtcError):
        corpus = xmtc.load_corpus(**saved.settings, folder=folder, min_df=1, verbose=False)
    reading, train = read(Reading, saved.settings), saved.settings["train"]
    options = replace(
        reading.options,
        ignore_labels=True,
        known=corpus.layout if corpus else Layout(),
        label_attributes=corpus.label_names if corpus else shapes.LABELS,
    )
    is_text = isinstance(saved.documents[0][0], str)
    featuriser = Vocabulary(["the"], [1], 1) if is_text else FeatureSpace(9, 0)
    for name in [train] if isinstance(train, str) else train:
        with suppress(XmtcError):
            source = Source(folder / name, encoding=reading.encoding)
            list(read_documents(source, featuriser, options, reading.format, reading.index_base))
    return corpus is not None


def _work(connection, arguments):
    """Run each case that `connection` names, and answer with its outcome and its seconds."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)  # It shows where, and then the signal kills.
    vars(limits).update(_LIMITS)
    while True:
        number, scratch = connection.recv()
        os.environ["XMTC_CACHE"] = str(scratch / "cache")
        _, saved = draw_case(arguments.seed, number, arguments.longest)
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        try:
            outcome = "read" if read_both_ways(saved, scratch / "data") else "refused"
        except Exception as error:
            outcome = "".join(traceback.format_exception(error, limit=-6))
        left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
        connection.send((outcome, SECONDS - left))


def outcomes(numbers, arguments):
    """Yield each case's number, outcome and seconds. A new child replaces one that has died."""
    context, child = multiprocessing.get_context("fork"), None
    for number in numbers:
        if child is None:
            ours, theirs = context.Pipe()
            child = context.Process(target=_work, args=(theirs, arguments), daemon=True)
            child.start()
            theirs.close()
        with TemporaryDirectory() as scratch:
            ours.send((number, Path(scratch)))
            try:
                yield number, *ours.recv()
            except EOFError:
                child.join()
                is_slow = child.exitcode == -signal.SIGPROF
                yield number, "over the time cap" if is_slow else f"exit {child.exitcode}", SECONDS
                child = None


def _warm_up():
    """Import the libraries and compile the scanner once, outside any case's time."""
    with TemporaryDirectory() as scratch:
        os.environ["XMTC_CACHE"] = str(Path(scratch, "cache"))
        read_both_ways(shapes.SHAPES["sparse"](random.Random(0)), Path(scratch))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=10, help="how long to run at most")
    parser.add_argument("--cases", type=int, help="how many cases to run at most")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--longest", type=int, default=1 << 20, help="a run's most characters")
    parser.add_argument("--keep", type=Path, help="a folder for the files of the failed cases")
    arguments = parser.parse_args()
    _warm_up()
    end, counts, slowest = time.monotonic() + 60 * arguments.minutes, Counter(), (0.0, 0)
    numbers = islice(count(arguments.first), arguments.cases)
    for number, outcome, seconds in outcomes(numbers, arguments):
        if outcome not in ("read", "refused"):
            shape, saved = draw_case(arguments.seed, number, arguments.longest)
            print(f"Case {number} ({shape}, {saved.settings}): {outcome[-3000:]}", flush=True)
            if arguments.keep:
                saved.write(arguments.keep / str(number))
            outcome = "failed"
        counts[outcome] += 1
        slowest = max(slowest, (seconds, number))
        if time.monotonic() > end:
            break
    print(
        f"{counts.total():,} cases: {counts['read']:,} read, {counts['refused']:,} refused, "
        f"{counts['failed']:,} failed. The slowest was case {slowest[1]}, with {slowest[0]:.1f} s."
    )
    return counts["failed"] > 0


if __name__ == "__main__":
    sys.exit(main())
