"""This module defines how a fit reports its progress: it passes a `Step` to each callback."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from scipy.sparse import csr_array

from xmtc_baselines.ranking import Ranking

# A fit says here what it does differently for large data. The name lets xmtc show the messages.
logger = logging.getLogger("xmtc.baselines")


@dataclass
class Step:
    """A `Step` describes one finished unit of training, such as a tree or an epoch.

    The callbacks receive the same `Step` one after the other, so a callback can add logs or a score
    for the later callbacks and for the estimator.

    Attributes:
        unit: The name of what is counted, such as "tree" or "epoch".
        done: The number of units that are finished.
        total: The number of units that are planned. A fit that stops early finishes fewer.
        logs: The values to plot in training curves, by name.
        rank: A function of features and k that ranks documents with the model as trained so far. It
            is None at a step where the model cannot rank.
        score: A validation score, where higher is better, or None until a callback sets it. Methods
            that stop early read it.
    """

    unit: str
    done: int
    total: int
    logs: dict[str, float] = field(default_factory=dict)
    rank: Callable[[csr_array, int], Ranking] | None = None
    score: float | None = None


Callback = Callable[[Step], None]


def chain(callbacks: Sequence[Callback]) -> Callback:
    """Return one callback that calls all of `callbacks` in order."""

    def report(step: Step) -> None:
        for callback in callbacks:
            callback(step)

    return report
