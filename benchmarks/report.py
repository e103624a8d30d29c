"""This script times `xmtc report` on 500 runs, here and in another version of xmtc.

    python benchmarks/report.py 9090e1d

It trains five models on four datasets, and copies each run under five names and five seeds. The
other version is a commit, a checkout or a Python, as for startup.py.
"""

import os
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from common import argument_parser, print_header, print_row
from versions import ROOT, Version

from xmtc.files import write_json
from xmtc.runs.folder import RunFolder

DATASETS = "tib,cooking,reuters,bibtex"
MODELS = "popularity,knn,single_tree,label_tree,fastxml"
N_NAMES = N_SEEDS = 5
OPTIONS = ["--metrics", "P@1", "R@10", "PSP@20", "--reference", "knn_0"]


def copy_runs(trained: Path, copies: Path) -> None:
    """Copy each run under other names and seeds. Its large files are only linked."""
    for run, name, seed in product(trained.glob("*/result.json"), range(N_NAMES), range(N_SEEDS)):
        folder = RunFolder(run.parent)
        copy, result = RunFolder(copies / f"{folder.name}-{name}-{seed}"), folder.result
        copy.path.mkdir(parents=True)
        for file in (folder.predictions, folder.truth, folder.examples):
            os.link(file, copy.path / file.name)
        result["model"], result["config"]["seed"] = f"{result['model']}_{name}", seed
        write_json(copy.result_file, result)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("other", type=Path, help="a commit, another checkout, or its Python")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        this = Version.at(ROOT, Path(scratch, "this"))
        other = Version.at(options.other, Path(scratch, "other"))
        trained, copies = Path(scratch, "trained"), Path(scratch, "copies")
        places = [f"data_dir={Path(options.data_dir).absolute()}", f"out={trained}"]
        this.seconds("run", "-m", f"model={MODELS}", f"dataset={DATASETS}", *places)
        copy_runs(trained, copies)
        ours, theirs = (version.seconds("report", str(copies)) for version in (this, other))
        print_header(["Options", "This version s", "The other s", "Ratio"])
        print_row(["none", f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"])
        ours = this.seconds("report", str(copies), *OPTIONS)
        print_row([f"`{' '.join(OPTIONS)}`", f"{ours:.1f}", "-", f"{ours / theirs:.2f}"])


if __name__ == "__main__":
    main()
