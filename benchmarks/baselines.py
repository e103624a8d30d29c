"""This script compares our CPU methods with three peers: PECOS, Omikuji and napkinXC.

    python benchmarks/baselines.py                                    # trees and linear models
    python benchmarks/baselines.py --datasets tib --methods pecos "label_tree trees=1"
    python benchmarks/baselines.py --datasets bibtex --splits 10 --methods fastxml pfastrexml
    python benchmarks/baselines.py --datasets delicious --methods pecos sleec exmlds1 annexml

Every method trains on the whole training set, in a fresh process, with the same number of threads.
Our methods take the settings that a job would give them. The peers get documents that are scaled to
unit length, since `label_tree` scales its own in that way. The output is a Markdown table.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from common import argument_parser, compose, load_corpus, precision, print_header, print_row
from peers.process import TREES, answer_of, require_peers
from scipy.sparse import csr_array

from xmtc.support.machine import usable_cores
from xmtc_baselines import Ranking
from xmtc_baselines.scaling import unit_rows

HERE = Path(__file__).parent
PEERS = ["pecos", "omikuji", "napkinxc"]
OURS = ["label_tree trees=1", "label_tree", "fastxml", "pfastrexml", "pdsparse"]
DATASETS = ["bibtex", "delicious", "rcv1v2_subset", "reuters", "cooking", "tib"]
COLUMNS = [
    "Data",
    "Method",
    "P@1 / P@3 / P@5",
    "Train s",
    "x PECOS",
    "Predict s",
    "x PECOS",
    "Peak MiB",
    "Compile s",
]

Matrices = tuple[csr_array, csr_array, csr_array, csr_array]  # X, Y, X_test and Y_test
Figures = dict[str, float]


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__, has_peers=True)
    option = parser.add_argument
    option(
        "--datasets",
        nargs="+",
        default=DATASETS,
        metavar="NAME",
        help="the datasets",
    )
    option(
        "--methods",
        nargs="+",
        default=PEERS + OURS,
        metavar="METHOD",
        help=f"{', '.join(PEERS)}, or one of our models as 'NAME [KEY=VALUE ...]'",
    )
    option("--splits", type=int, default=1, metavar="N", help="report the mean of N splits")
    option("--documents", type=int, metavar="N", help="train on only the first N documents")
    option(
        "--threads", type=int, default=usable_cores(), help="for each method (default: all cores)"
    )
    option("--cold", action="store_true", help="compile the numba kernels anew, to time that too")
    options = parser.parse_args()
    if set(options.methods) & set(PEERS):
        require_peers(options.peers)
    return options


def load(dataset: str, split: int, data_dir: str) -> Matrices:
    overrides = f"dataset={dataset}", f"dataset.split={split}", f"data_dir={data_dir}"
    corpus = load_corpus(compose("model=popularity", "val_fraction=0", *overrides))
    return corpus.train.features, corpus.train.labels, corpus.test.features, corpus.test.labels


def settings_of(method: str, dataset: str) -> str:
    """Return a method's class and settings as JSON. `method` is "NAME [KEY=VALUE ...]"."""
    name, *changes = method.split()
    config = compose(f"model={name}", f"dataset={dataset}", *(f"model.{c}" for c in changes))
    return json.dumps({**config.model.settings, "_target_": config.model.target})


def measure(method: str, dataset: str, data: Matrices, options: argparse.Namespace) -> Figures:
    """Train and test a method in a fresh process, and return its scores, seconds and memory."""
    X, Y, X_test, Y_test = data
    X, Y = X[: options.documents], Y[: options.documents]
    if method in PEERS:
        command = [options.peers, TREES, method]
        X, X_test = unit_rows(X), unit_rows(X_test)
    else:
        command = [sys.executable, HERE / "baselines_job.py", settings_of(method, dataset)]
    answer = answer_of(command, {"X": X, "Y": Y, "X_test": X_test}, options.threads, options.cold)
    labels = answer.pop("labels")
    scores = precision(Ranking(labels, np.zeros(labels.shape, np.float32)), Y_test)
    return scores | {name: float(value) for name, value in answer.items()}


def describe(figures: Figures, pecos: Figures | None) -> list[str]:
    """Return a method's cells of the table, with its times also as multiples of PECOS's."""
    cells = [" / ".join(f"{100 * figures[f'P@{k}']:.2f}" for k in (1, 3, 5))]
    for stage in ("train", "predict"):
        cells += [f"{figures[stage]:.2f}", f"{figures[stage] / pecos[stage]:.2f}" if pecos else ""]
    compiling = f"{figures['compile']:.1f}" if "compile" in figures else ""
    return [*cells, f"{figures['memory'] / 2**20:.0f}", compiling]


def main() -> None:
    options = parse_arguments()
    print_header(COLUMNS, n_left=3)
    for dataset in options.datasets:
        splits = [load(dataset, split + 1, options.data_dir) for split in range(options.splits)]
        means: dict[str, Figures] = {}
        for method in sorted(options.methods, key=lambda method: method != "pecos"):
            runs = [measure(method, dataset, data, options) for data in splits]
            means[method] = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
            print_row([dataset, method, *describe(means[method], means.get("pecos"))])


if __name__ == "__main__":
    main()
