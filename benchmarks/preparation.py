"""Time and memory of preparing text: tib, ten times tib, and from their slope Wiki-500K.

Each copy spells its long words in its own way, so that the vocabulary grows with the text, and
faster than a real one does. Peak memory includes the pages of the memory-mapped cache.
"""

import argparse
import gzip
import json
import multiprocessing
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from common import hardware, peak_memory

from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset

WIKI_500K_WORDS = 2_400_000 * 750


def write_copies(source: Path, target: Path, n_copies: int) -> None:
    with target.open("w") as out:
        for copy in range(n_copies):
            with gzip.open(source, "rt", encoding="utf-8") as lines:
                for record in map(json.loads, lines):
                    text = re.sub(
                        r"\w{14,}", rf"\g<0>{copy}", f"{record['title']} {record['abstract']}"
                    )
                    print(json.dumps({"text": text, "labels": record["labels"]}), file=out)


def prepare(folder: Path) -> tuple[float, float, float]:
    """Words, seconds, and the growth of peak memory in bytes."""
    before, start = peak_memory(), perf_counter()
    dataset = Dataset("copies", folder, {"train": "train.jsonl", "test": "test.jsonl"})
    corpus = load_corpus(dataset, folder / "cache")
    n_words = sum(len(part.tokens.values) for part in (corpus.train, corpus.val, corpus.test))
    return n_words, perf_counter() - start, peak_memory() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, default="../shared/data")
    tib = parser.parse_args().data_dir / "tib"
    print(hardware())
    rows = {}
    for n_copies in (1, 10):
        with TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as fresh:
            for part in ("train", "test"):
                write_copies(tib / f"{part}.jsonl.gz", Path(folder, f"{part}.jsonl"), n_copies)
            rows[f"{n_copies} x tib"] = np.array(fresh.apply(prepare, [Path(folder)]))
    small, large = rows.values()
    slope = (large - small) / (large - small)[0]
    rows["Wiki-500K, extrapolated"] = large + slope * (WIKI_500K_WORDS - large[0])
    for name, (words, seconds, memory) in rows.items():
        print(f"{name}: {words / 1e6:,.0f}M words, {seconds:,.1f} s, {memory / 2**30:.2f} GiB")


if __name__ == "__main__":
    main()
