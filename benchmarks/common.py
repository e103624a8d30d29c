"""These are the helpers that the benchmark scripts share."""

import json
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.corpus import Corpus
from xmtc.metrics.scoring import Scoring
from xmtc.runs import composition
from xmtc.runs.config import Config
from xmtc.runs.launching.process import launch
from xmtc.runs.result import RunResult
from xmtc.support import machine
from xmtc_baselines import Ranking


def argument_parser(description: str | None, has_peers: bool = False) -> ArgumentParser:
    """Return a parser that has --data-dir, and --peers if the script runs other tools."""
    parser = ArgumentParser(description=description, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument(
        "--data-dir",
        default=compose().places.data_dir,
        metavar="DIR",
        help="the folder of datasets (default, as in jobs: $XMTC_DATA or the user's data folder)",
    )
    if has_peers:
        parser.add_argument(
            "--peers",
            default=".venv-peers/bin/python",
            metavar="PYTHON",
            help="the Python that has the other tools (default: the one that `make peers` creates)",
        )
    return parser


def compose(*overrides: str) -> Config:
    """Return the config of `xmtc run OVERRIDES`."""
    return composition.compose(overrides)


def papers_xmlcnn() -> list[str]:
    """Return the overrides that give `model=xmlcnn` its class's defaults, the paper's network."""
    from xmtc.deep import XMLCNN

    return [f"model.{name}={json.dumps(value)}" for name, value in XMLCNN.defaults().items()]


def load_corpus(config: Config) -> Corpus:
    """Download any missing input of a job, and return its corpus."""
    config.fetch()
    return config.load_corpus()


def run_job(*overrides: str) -> RunResult:
    """Run `xmtc run OVERRIDES` on the CPU, and return its result. The run folder is deleted."""
    quiet = ["wandb.mode=disabled", "trainer.accelerator=cpu", "trainer.enable_progress_bar=false"]
    with TemporaryDirectory() as out:
        result = launch(compose(*overrides, *quiet, f"out={out}"), sweep=None).result
    if result["status"] != "finished":
        sys.exit(f"the job did not finish: {result['reason']}")
    return result


def comparison_columns(peer: str) -> list[str]:
    return ["Data", "xmtc P@1 / P@3 / P@5", peer, "xmtc s", f"{peer} s", "Ratio"]


def comparison(dataset: str, *results: Mapping[str, Any]) -> list[str]:
    """Return the cells that compare our result with a peer's, in precision and training time."""
    scores = [" / ".join(f"{100 * r['metrics'][f'P@{k}']:.2f}" for k in (1, 3, 5)) for r in results]
    ours, theirs = (result["seconds"]["train"] for result in results)
    return [dataset, *scores, *(f"{figure:.1f}" for figure in (ours, theirs, theirs / ours))]


def precision(ranking: Ranking, truth: csr_array) -> dict[str, float]:
    """Return P@1, P@3 and P@5, as numbers from 0 to 1."""
    scores = Scoring(np.ones(truth.shape[1])).score(ranking, truth)
    return {name: value for name, value in scores.items() if name.startswith("P@")}


def hardware() -> str:
    return f"{machine.usable_cores()} cores of {machine.hardware()['cpu']}"


def print_header(columns: list[str], n_left: int = 1) -> None:
    """Start a Markdown table, whose columns after the first `n_left` hold numbers."""
    print_row(columns)
    print("|" + "---|" * n_left + "--:|" * (len(columns) - n_left))


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)
