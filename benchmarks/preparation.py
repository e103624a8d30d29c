"""This script measures the time and the memory that parsing and tokenising a dataset takes.

It prepares `tib` and then ten copies of `tib`, and extrapolates linearly from the two to the size
of Wiki-500K. Each copy spells its long words in its own way, so the vocabulary grows with the text,
and faster than a real one would. Peak memory includes the pages of the memory-mapped cache.
"""

import gzip
import json
import multiprocessing
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from common import argument_parser, compose, print_header, print_row

from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset
from xmtc.support.machine import peak_memory

WIKI_500K_WORDS = 2_400_000 * 750


def write_copies(source: Path, target: Path, n_copies: int) -> None:
    """Write copies of the records, with the copy's number after each word of 14 letters or more."""
    with target.open("w") as out:
        for copy in range(n_copies):
            with gzip.open(source, "rt", encoding="utf-8") as lines:
                for record in map(json.loads, lines):
                    text = re.sub(
                        r"\w{14,}", rf"\g<0>{copy}", f"{record['title']} {record['abstract']}"
                    )
                    print(json.dumps({"text": text, "labels": record["labels"]}), file=out)


def prepare(folder: Path) -> tuple[float, float, float]:
    """Prepare the data, and return its words, the seconds, and the rise in peak memory in bytes."""
    before, start = peak_memory() or 0, perf_counter()
    dataset = Dataset("copies", folder, {"train": "train.jsonl", "test": "test.jsonl"})
    corpus = load_corpus(dataset, folder / "cache")
    parts = corpus.train, corpus.val, corpus.test
    n_words = sum(len(part.tokens.values) for part in parts if part.tokens is not None)
    return n_words, perf_counter() - start, (peak_memory() or 0) - before


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    tib = compose("dataset=tib", f"data_dir={options.data_dir}").dataset
    rows = {}
    for n_copies in (1, 10):
        with TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as fresh:
            for part in ("train", "test"):
                write_copies(tib.paths[part][0], Path(folder, f"{part}.jsonl"), n_copies)
            rows[f"{n_copies} x tib"] = np.array(fresh.apply(prepare, [Path(folder)]))
    small, large = rows.values()
    slope = (large - small) / (large - small)[0]
    rows["Wiki-500K, extrapolated"] = large + slope * (WIKI_500K_WORDS - large[0])
    print_header(["Data", "Million words", "Seconds", "GiB"])
    for name, (words, seconds, memory) in rows.items():
        print_row([name, f"{words / 1e6:,.0f}", f"{seconds:,.1f}", f"{memory / 2**30:.2f}"])


if __name__ == "__main__":
    main()
