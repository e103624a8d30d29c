"""This module limits the threads of the numerical libraries in a process that is running already.

A job's own process gets its limit before it starts, from `machine.job_environment`.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Limit BLAS, OpenMP, torch and numba within the block. None leaves them as they are."""
    with ExitStack() as restoring:
        if threads:
            if torch := sys.modules.get("torch"):
                import numba  # Its pool runs only the networks' kernels.

                restoring.callback(torch.set_num_threads, torch.get_num_threads())
                restoring.callback(numba.set_num_threads, numba.get_num_threads())
                numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
                torch.set_num_threads(threads)  # Starting numba's pool has reset it.
            restoring.enter_context(_thread_pools(len(sys.modules)).limit(limits=threads))
        yield


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> Any:
    """Find the libraries that have threads. That is slow, and only an import adds one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
