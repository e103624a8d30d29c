"""This module trains a linear model whose labels are independent, in blocks of sixteen labels."""

from collections.abc import Callable, Iterator
from itertools import islice

from scipy.sparse import csr_array

from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.checkpoints import Checkpoints
from xmtc_baselines.lanes import LANES
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.sparse import Rows, stack

_GROUPS = 500  # The labels are reported and checkpointed in at most this many groups.


def train(
    solve: Callable[[slice], Rows],
    n_labels: int,
    workers: Workers,
    checkpoints: Checkpoints,
    report: Callback,
) -> csr_array:
    """Return the weights, of shape (features, labels).

    `solve` takes a block of at most `LANES` labels, and returns a row of weights for each.
    """
    jobs, parts = blocks(n_labels, LANES), []
    groups = blocks(len(jobs), size := -(-len(jobs) // _GROUPS))

    def solve_from(first: int) -> Iterator[Rows]:
        solved = workers.map(solve, jobs[first * size :])
        return (stack(list(islice(solved, size))) for _ in groups[first:])

    for group, part in zip(groups, checkpoints.series("labels", Rows, solve_from), strict=True):
        parts.append(part)
        report(Step("label", jobs[group.stop - 1].stop, n_labels))
    return stack(parts).to_scipy().T.tocsr()
