"""This script measures the time and the memory of `xmtc predict`, by the number of records.

It trains `label_tree` on `cooking`, and tags CSV files that repeat that dataset's test documents.
Each measurement covers the whole command in a process of its own, from the start of Python to the
finished CSV file, so it includes the imports and the loading of the model.
"""

import csv
import json
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from common import argument_parser, compose, load_corpus, print_header, print_row

import xmtc

XMTC = Path(sysconfig.get_path("scripts"), "xmtc")
MEASURE = Path(__file__).with_name("measure.py")


def tag(folder: Path, texts: Iterable[str], count: int) -> dict[str, float]:
    """Tag `count` records with the model in `folder`, and return what measure.py reports."""
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(islice(cycle(texts), count))])
    command = [XMTC, "predict", folder / "model", folder / "in.csv", f"--output={folder}/out.csv"]
    return json.loads(subprocess.check_output([sys.executable, MEASURE, *map(str, command)]))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--counts",
        nargs="+",
        type=int,
        default=[1, 10_000, 100_000, 1_000_000],
        metavar="N",
        help="the numbers of records to tag (default: %(default)s)",
    )
    options = parser.parse_args()
    corpus = load_corpus(compose("dataset=cooking", f"data_dir={options.data_dir}"))
    texts = list(corpus.test.texts or ())
    with TemporaryDirectory() as folder:
        xmtc.fit(corpus, "label_tree", verbose=False).save(Path(folder, "model"))
        tag(Path(folder), texts, 1)  # This compiles the kernels, which happens on first use only.
        print_header(["Records", "Wall s", "CPU s", "Peak MiB"], n_left=0)
        for count in options.counts:
            cost = tag(Path(folder), texts, count)
            wall, cpu, peak = cost["wall"], cost["cpu"], cost["peak_bytes"] / 2**20
            print_row([f"{count:,}", f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.0f}"])


if __name__ == "__main__":
    main()
