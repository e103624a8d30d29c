"""This module tells the user when a job has to compile its kernels, which makes it slower once."""

import logging
from contextlib import AbstractContextManager

from numba.core import event

logger = logging.getLogger(__name__)

# The readers' kernels are left out, so that an error in a file stays the job's only line.
_MODELS_KERNELS = ("xmtc_baselines.", "xmtc.layers.")


def announced() -> AbstractContextManager[None]:
    """Log one message when the block first compiles a model's kernel. Cached kernels log none."""
    return event.install_listener("numba:compile", _Announcer())


class _Announcer(event.Listener):
    has_announced = False

    def on_start(self, compiling: event.Event) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        if module.startswith(_MODELS_KERNELS) and not self.has_announced:
            self.has_announced = True
            logger.info(
                "Compiling the model's inner loops, which adds some seconds to this job's times. "
                "Later jobs reuse them."
            )

    def on_end(self, compiling: event.Event) -> None:
        pass
