"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# A kernel is compiled anew for each type of argument, so callers cast scalars to one NumPy type.
Int = int | np.integer
Float = float | np.floating

# Lets sums be vectorised, but keeps infinities and NaN meaningful, which full fast-math does not.
VECTORISE = {"reassoc", "contract", "nsz"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba on first call, release the GIL, and keep the machine code on disk.

    numba caches beside the source or, in a read-only install, in the user's cache folder. It
    notices edits to a kernel's own file only: after changing a kernel that others call from another
    file, delete their `__pycache__`.
    """
    options = {"nogil": True, "error_model": "numpy"} | options

    def compile_(function: Function) -> Function:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no folder at all is writable
            return numba.njit(**options)(function)

    return compile_
