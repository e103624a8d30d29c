"""Peak memory and speed of `xmtc predict` from CSV to CSV, by the number of records."""

import argparse
import csv
import multiprocessing
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from common import compose, hardware, load_corpus, peak_memory

import xmtc
from xmtc import cli


def tag(folder: Path) -> tuple[float, int]:
    start = perf_counter()
    cli.main(["predict", f"{folder}/model", f"{folder}/in.csv", "--output", f"{folder}/out.csv"])
    return perf_counter() - start, peak_memory()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", default="../shared/data")
    corpus = load_corpus(compose("dataset=cooking", f"data_dir={parser.parse_args().data_dir}"))
    print(hardware())
    with TemporaryDirectory() as folder:
        xmtc.fit(corpus, "label_tree").save(Path(folder, "model"))
        for count in (10_000, 100_000, 1_000_000):
            with Path(folder, "in.csv").open("w", encoding="utf-8", newline="") as file:
                rows = enumerate(islice(cycle(corpus.test.texts), count))
                csv.writer(file).writerows([("id", "text"), *rows])
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                seconds, memory = fresh.apply(tag, [Path(folder)])
            print(f"{count:,} records: {seconds:.1f} s, {memory / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
