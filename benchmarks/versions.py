"""This module runs the `xmtc` command of this checkout or of another version, to compare them."""

import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

ROOT = Path(__file__).parents[1]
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

    def seconds(self, *arguments: str, wandb_mode: str = "disabled") -> float:
        """Run `xmtc ARGUMENTS`, and return its wall time."""
        start = perf_counter()
        self._run(XMTC, *arguments, wandb_mode=wandb_mode)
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
