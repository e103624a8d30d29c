"""This module defines `kernel` and `subroutine`, the decorators that compile our numba code."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# numba compiles a kernel again for each combination of argument types. Callers therefore cast the
# scalar arguments that have these annotations to one NumPy type.
Int = int | np.integer
Float = float | np.floating

# These fast-math flags let LLVM vectorise sums. Full fast-math would also assume that no value is
# infinite or NaN, and some kernels rely on infinities.
VECTORISE = {"reassoc", "contract", "nsz"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Return a decorator that compiles a function with numba when it is first called.

    The compiled function releases the GIL, and `options` are passed on to `numba.njit`. The machine
    code is cached beside the source or, in a read-only install, in the user's cache folder.

    numba invalidates the cache only when the kernel's own file changes. After editing a kernel that
    is called by kernels in other files, delete the `__pycache__` folders of those files.
    """
    # No kernel is passed as a first-class function, so the C wrapper would only cost compile time.
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options

    def compile_(function: Function) -> Function:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # numba found no writable folder for its cache
            return numba.njit(**options)(function)

    return compile_


def subroutine(**options: Any) -> Callable[[Function], Function]:
    """Return a decorator for a helper function that only kernels call.

    The helper is compiled and cached as part of its caller. That is faster than compiling it as a
    kernel, which needs a wrapper to convert Python objects and a cache file of its own. If it is
    called from Python, it runs uncompiled.
    """
    return register_jitable(error_model="numpy", **options)
