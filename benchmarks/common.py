"""What the benchmark scripts share."""

from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.corpus import Corpus
from xmtc.metrics.scoring import Scoring
from xmtc.runs import composition
from xmtc.runs.config import Config
from xmtc.runs.launching.process import launch
from xmtc.support import machine
from xmtc_baselines import Ranking

peak_memory = machine.peak_memory


def compose(*overrides: str) -> Config:
    """The config of `run.py OVERRIDES`."""
    return composition.compose(overrides)


def load_corpus(config: Config) -> Corpus:
    config.fetch()
    return config.load_corpus()


def run_job(*overrides: str) -> dict:
    """The result of `run.py OVERRIDES` on the CPU, leaving nothing behind."""
    quiet = ["wandb.mode=disabled", "trainer.accelerator=cpu", "trainer.enable_progress_bar=false"]
    with TemporaryDirectory() as out:
        result = launch(compose(*overrides, *quiet, f"out={out}"), sweep=None).read_result()
    assert result["status"] == "finished", result["reason"]
    return result


def summary(result: dict) -> str:
    scores = " / ".join(f"{100 * result['metrics'][f'P@{k}']:.2f}" for k in (1, 3, 5))
    return f"P@1/3/5 {scores} after {result['seconds']['train']:.1f} s"


def precision(ranking: Ranking, truth: csr_array) -> dict[str, float]:
    """P@1, P@3 and P@5, as fractions."""
    scores = Scoring(np.ones(truth.shape[1])).score(ranking, truth)
    return {name: value for name, value in scores.items() if name.startswith("P@")}


def hardware() -> str:
    return f"{machine.usable_cores()} cores of {machine.hardware()['cpu']}"
