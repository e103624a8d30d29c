"""Models from outside the package, which misbehave or report on request."""

import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from xmtc_baselines import AnnexML, FastXML, PDSparse, Popularity


@dataclass(kw_only=True)
class Own(Popularity):
    act: str = "well"

    def _fit(self, X, Y, report):
        if "xmtc.runs.job" in sys.orig_argv:  # The job has a process of its own.
            assert "pytorch_lightning" not in sys.modules
            threads = {os.environ[f"{name}_NUM_THREADS"] for name in ("NUMBA", "OMP")}
            assert threads == {str(self.threads)}
        if self.act == "log":
            import wandb

            wandb.log({"own/figure": 7})
        if self.act == "raise":
            raise RuntimeError("a bug")
        if self.act == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.act == "hang":
            print("hanging", os.getpid(), flush=True)
            time.sleep(120)
        super()._fit(X, Y, report)


def stalling(base):
    """Return a subclass that deletes any file $STALL after two pieces, and waits to be killed."""

    def _fit(self, X, Y, report):
        def watch(step):
            report(step)
            if step.rank and step.done == 2 and Path(os.environ["STALL"]).exists():
                Path(os.environ["STALL"]).unlink()
                time.sleep(120)

        base._fit(self, X, Y, watch)

    return type(f"Stalling{base.__name__}", (base,), {"_fit": _fit, "__module__": __name__})


StallingFastXML, StallingPDSparse, StallingAnnexML = map(stalling, (FastXML, PDSparse, AnnexML))
