"""How a fit reports its progress, without knowing who listens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from scipy.sparse import csr_array

from xmtc_baselines.ranking import Ranking


@dataclass
class Step:
    """One finished unit of training. Callbacks see it in order, and may add to it.

    Attributes:
        unit: What is counted, such as "tree" or "epoch".
        done: How many of them are finished, out of at most `total`.
        logs: Points for training curves, by name.
        rank: Ranks documents with the model as it stands, where that is possible.
        score: A validation score, higher being better, if a callback has set one. Methods that
            stop early read it.
    """

    unit: str
    done: int
    total: int
    logs: dict[str, float] = field(default_factory=dict)
    rank: Callable[[csr_array, int], Ranking] | None = None
    score: float | None = None


Callback = Callable[[Step], None]


def chain(callbacks: Sequence[Callback]) -> Callback:
    """One callback that calls all of `callbacks` in order."""

    def report(step: Step) -> None:
        for callback in callbacks:
            callback(step)

    return report
