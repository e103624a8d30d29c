"""Threads that share work, keep its order, and stop on Ctrl-C.

Kernels release the GIL, so plain threads use every core. No result depends on which thread computed
it, or on how many there are.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Self, TypeVar

import numpy as np
from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# How many jobs a thread may run ahead of a slow one. It bounds the results that wait in memory.
_LOOKAHEAD = 32


class Workers:
    """A pool of threads for one `with` block.

    Attributes:
        stop: One flag, raised when the block is left. Python cannot interrupt a kernel, so those
            that may run for long watch it and return early. What they return then is never read.
    """

    def __init__(self, threads: int | None) -> None:
        self.threads = threads or cpu_count()  # heeds affinity and container quotas
        self.stop = np.zeros(1, np.bool_)
        self._is_inner = False
        self._pool = ThreadPoolExecutor(self.threads, thread_name_prefix="xmtc_baselines")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        if not self._is_inner or error is KeyboardInterrupt:
            self.stop[0] = True
        self._pool.shutdown(cancel_futures=True)

    def split(self, n_jobs: int) -> "Workers":
        """Threads for one of `n_jobs` jobs to share its own work among. They stop with these."""
        inner = Workers(max(1, self.threads // n_jobs))
        inner.stop, inner._is_inner = self.stop, True
        return inner

    def check(self) -> None:
        """End a job whose result is no longer wanted."""
        if self.stop[0]:
            raise CancelledError

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`job` of each item, in order. A job that wants threads takes them by `split`."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            self.check()
            pending.append(self._pool.submit(job, item))
            if len(pending) > _LOOKAHEAD * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def run(self, job: Callable[[Item], None], items: Iterable[Item]) -> None:
        """Do `job` for each item, and wait for all."""
        deque(self.map(job, items), maxlen=0)

    def share(self, n: int, at_most: int) -> list[slice]:
        """Cut range(n) into blocks of at most `at_most`, equally many for each thread."""
        count = self.threads * -(-n // (at_most * self.threads))
        return blocks(n, -(-n // count)) if n else []


def blocks(n: int, size: int) -> list[slice]:
    """Cut range(n) into blocks of `size`; the last may be shorter."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
