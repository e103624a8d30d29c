"""Models from outside the package, which misbehave or report on request."""

import os
import signal
import sys
import time
from dataclasses import dataclass

from xmtc_baselines import Popularity


@dataclass(kw_only=True)
class Own(Popularity):
    act: str = "well"

    def _fit(self, X, Y, report):
        if "xmtc.runs.job" in sys.orig_argv:  # The job has a process of its own.
            assert "pytorch_lightning" not in sys.modules
            threads = {os.environ[f"{name}_NUM_THREADS"] for name in ("NUMBA", "OMP")}
            assert threads == {str(self.threads)}
        if self.act == "raise":
            raise RuntimeError("a bug")
        if self.act == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.act == "hang":
            print("hanging", os.getpid(), flush=True)
            time.sleep(120)
        super()._fit(X, Y, report)
