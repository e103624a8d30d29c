"""This script times a small job from the command to its exit, here and in another version of xmtc.

    python benchmarks/startup.py 9090e1d

The other version is a commit or a checkout, which runs with this Python and its libraries, or the
Python of an environment that has that version installed. Each version has a data cache of its own.
A first run, which is not timed, fills that cache and compiles the kernels. They then take turns.
"""

import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from common import argument_parser, print_header, print_row

ROOT = Path(__file__).parents[1]
JOB = ["model=label_tree", "dataset=cooking"]
XMTC = "from xmtc.cli import main; main()"


@dataclass(frozen=True)
class Version:
    """A `Version` runs one version of xmtc, with `folder` for its packages, cache and runs."""

    python: Path
    folder: Path

    @classmethod
    def at(cls, path: Path, folder: Path) -> "Version":
        """Return the version that `path` names, which is a commit, a checkout or a Python."""
        (folder / "packages").mkdir(parents=True)
        if not path.exists():
            commit, path = str(path), folder / "checkout"
            subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, path], check=True)
            subprocess.run(["git", "checkout", "--quiet", commit], cwd=path, check=True)
        if not path.is_dir():
            return cls(path.absolute(), folder)
        link_packages(path.absolute(), folder / "packages")
        return cls(Path(sys.executable), folder)

    def sources(self) -> str:
        """Name the folders from which the code and the configs are really imported."""
        packages = "xmtc, xmtc_baselines, xmtc.conf"
        files = self._run(f"import {packages}\nfor each in {packages}: print(each.__file__)")
        return ", ".join(str(Path(file).resolve().parent) for file in files.splitlines())

    def seconds(self, overrides: list[str], wandb_mode: str) -> float:
        """Run the job, and return its wall time."""
        places = [f"cache_dir={self.folder / 'cache'}", f"out={self.folder / 'out'}"]
        start = perf_counter()
        self._run(XMTC, "run", *overrides, "force=true", *places, wandb_mode=wandb_mode)
        return perf_counter() - start

    def _run(self, program: str, *arguments: str, wandb_mode: str = "disabled") -> str:
        """Run a program as a user who is not logged in to W&B, and return its output."""
        unset = ("WANDB_", "PYTHONDONTWRITEBYTECODE")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(unset)}
        environment |= {"PYTHONPATH": str(self.folder / "packages"), "NETRC": os.devnull}
        environment |= {"WANDB_ERROR_REPORTING": "false", "WANDB_CONFIG_DIR": str(self.folder)}
        if wandb_mode != "default":
            environment["WANDB_MODE"] = wandb_mode
        command = [self.python, "-c", program, *arguments]
        done = subprocess.run(
            command, env=environment, cwd=self.folder, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout


def link_packages(checkout: Path, folder: Path) -> None:
    """Lay out a checkout's packages in `folder` as an install would, by links to their files."""
    project = tomllib.loads((checkout / "pyproject.toml").read_text())
    for package, source in project["tool"]["setuptools"]["package-dir"].items():
        (target := folder.joinpath(*package.split("."))).mkdir(parents=True, exist_ok=True)
        for entry in (checkout / source).iterdir():
            (target / entry.name).symlink_to(entry)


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
            version.seconds(job, "disabled")
        print_header(["W&B", "This version s", "The other s", "Ratio"])
        for mode in options.wandb:
            turns = [[v.seconds(job, mode) for v in (this, other)] for _ in range(options.repeats)]
            ours, theirs = map(median, zip(*turns, strict=True))
            print_row([mode, *(f"{figure:.2f}" for figure in (ours, theirs, ours / theirs))])


if __name__ == "__main__":
    main()
