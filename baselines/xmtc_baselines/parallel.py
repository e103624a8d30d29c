"""This module provides a thread pool that returns results in order and stops on Ctrl-C.

Kernels release the GIL, so ordinary threads can use every core. No result depends on which thread
computed it, or on the number of threads.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import chain, islice
from threading import Condition, current_thread, main_thread
from typing import Self, TypeVar

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# The number of jobs per thread that may be submitted while the oldest job is unfinished. It limits
# how many results wait in memory behind a slow job.
_LOOKAHEAD = 32


class Workers:
    """`Workers` is a pool of threads that lasts for one `with` block.

    Attributes:
        threads: The number of threads.
        stop: A boolean array of length 1 that is set to True when the block is left. Python cannot
            interrupt a compiled kernel, so long-running kernels poll this flag and return early.
            What they return in that case is never used.
    """

    def __init__(self, threads: int | None) -> None:
        self.threads = threads or _usable_cores()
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
        """Return an inner pool for one of `n_jobs` jobs, with that job's share of the threads.

        The inner pool has the same `stop` flag as this one, so both stop together.
        """
        inner = Workers(max(1, self.threads // n_jobs))
        inner.stop, inner._is_inner = self.stop, True
        return inner

    def check(self) -> None:
        """Raise CancelledError if the pool has been stopped, so that a running job ends early."""
        if self.stop[0]:
            raise CancelledError

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Run `job` on each item in the pool's threads, and yield the results in order.

        A job that wants to run in parallel itself must get an inner pool from `split`.
        """
        first = list(islice(rest := iter(items), 2))
        if len(first) == 1 and current_thread() is not main_thread():
            # Starting a thread takes longer than many a small job. Only the main thread must stay
            # free, for Ctrl-C.
            self.check()
            yield job(first[0])
            return
        pending: deque[Future[Result]] = deque()
        # Unlike the list, its iterator lets go of the first items once it has passed them.
        items, first = chain(iter(first), rest), []
        for item in items:
            self.check()
            pending.append(self._pool.submit(job, item))
            if len(pending) > _LOOKAHEAD * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def run(self, job: Callable[[Item], None], items: Iterable[Item]) -> None:
        """Run `job` on each item in the pool's threads, and wait until all have finished."""
        deque(self.map(job, items), maxlen=0)

    def share(self, n: int, at_most: int, at_least: int = 1) -> list[slice]:
        """Cut range(n) into slices of at most `at_most` items, to spread evenly over threads.

        No slice but the last has fewer than `at_least`, for jobs that have a fixed cost.
        """
        count = self.threads * -(-n // (at_most * self.threads))
        return blocks(n, max(-(-n // count), at_least)) if n else []


class Allowance:
    """An `Allowance` bounds the memory that a pool's jobs take together, however many they are."""

    def __init__(self, size: int) -> None:
        self._free, self._changed = size, Condition()

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """Wait until `size` is free, which must not exceed the whole, and hold it for the block."""
        with self._changed:
            self._changed.wait_for(lambda: self._free >= size)
            self._free -= size
        try:
            yield
        finally:
            with self._changed:
                self._free += size
                self._changed.notify_all()


def single_threaded_blas() -> AbstractContextManager[object]:
    """Return a context in which BLAS uses one thread, so that it does not compete with a pool."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _usable_cores() -> int:
    """Count the cores that CPU affinity and a container's quota allow. That reads several files."""
    return cpu_count()


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the BLAS libraries only once, because the search takes milliseconds."""
    return ThreadpoolController()


def blocks(n: int, size: int) -> list[slice]:
    """Cut range(n) into slices of `size` items. The last slice may be shorter."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
