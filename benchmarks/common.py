"""What the benchmark scripts share."""

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.corpus import Corpus
from xmtc.metrics.scoring import Scoring
from xmtc.runs import machine
from xmtc.runs.config import Config
from xmtc.runs.overrides import quote_overrides
from xmtc_baselines import Ranking

peak_memory = machine.peak_memory


def compose(*overrides: str) -> Config:
    """The config of `run.py OVERRIDES`."""
    return Config.compose(*quote_overrides(list(overrides)))


def load_corpus(config: Config) -> Corpus:
    config.fetch()
    return config.load_corpus()


def precision(ranking: Ranking, truth: csr_array) -> dict[str, float]:
    """P@1, P@3 and P@5, as fractions."""
    scores = Scoring(np.ones(truth.shape[1])).score(ranking, truth)
    return {name: value for name, value in scores.items() if name.startswith("P@")}


def hardware() -> str:
    return f"{machine.usable_cores()} cores of {machine.hardware()['cpu']}"
