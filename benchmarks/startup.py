"""This script times a small job from the command to its exit, here and in another version of xmtc.

    python benchmarks/startup.py 9090e1d

The other version is a commit or a checkout, which runs with this Python and its libraries, or the
Python of an environment that has that version installed. Each version has a data cache of its own.
A first run, which is not timed, fills that cache and compiles the kernels. They then take turns.
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import argument_parser, print_header, print_row
from versions import ROOT, Version

JOB = ["model=label_tree", "dataset=cooking"]


def seconds(version: Version, overrides: list[str], wandb_mode: str) -> float:
    """Run the job, and return its wall time."""
    places = [f"cache_dir={version.folder / 'cache'}", f"out={version.folder / 'out'}"]
    return version.seconds("run", *overrides, "force=true", *places, wandb_mode=wandb_mode)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("other", type=Path, help="a commit, another checkout, or its Python")
    parser.add_argument("--job", nargs="+", default=JOB, help="overrides (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=5, help="(default: %(default)s)")
    parser.add_argument(
        "--wandb",
        nargs="+",
        choices=["default", "disabled"],
        default=["default", "disabled"],
        help="W&B's modes; in the default one, it logs offline (default: both)",
    )
    options = parser.parse_args()
    job = [*options.job, f"data_dir={Path(options.data_dir).absolute()}"]
    with TemporaryDirectory() as scratch:
        this = Version.at(ROOT, Path(scratch, "this"))
        other = Version.at(options.other, Path(scratch, "other"))
        print(f"this:  {this.sources()}\nother: {other.sources()}", file=sys.stderr)
        for version in (this, other):
            seconds(version, job, "disabled")
        print_header(["W&B", "This version s", "The other s", "Ratio"])
        for mode in options.wandb:
            turns = [[seconds(v, job, mode) for v in (this, other)] for _ in range(options.repeats)]
            ours, theirs = map(median, zip(*turns, strict=True))
            print_row([mode, *(f"{figure:.2f}" for figure in (ours, theirs, ours / theirs))])


if __name__ == "__main__":
    main()
