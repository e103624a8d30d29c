"""A network that tells what each process holds, and stalls or fails on request."""

import atexit
import os
import time
from pathlib import Path

from safetensors.torch import save_file

from xmtc.deep import XMLCNN


class Watched(XMLCNN):
    def on_before_optimizer_step(self, optimizer):
        is_sparse = any(weight.grad.is_sparse for weight in self.parameters())
        assert is_sparse == (self.trainer.world_size == 1)

    def on_train_batch_end(self, outputs, batch, batch_idx):
        notes = Path(os.environ["NOTES"])
        save_file(self.state_dict(), notes / f"rank{self.global_rank}.safetensors")
        if (notes / "fail").exists() and self.global_rank == 1:
            raise RuntimeError("a bug in one process")
        if (notes / "fail-first").exists() and self.global_rank == 0:
            atexit.register(time.sleep, 300)  # Lightning's exit handler waits like this with NCCL.
            raise RuntimeError("a bug in one process")
        if (notes / "stall").exists() and (self.current_epoch, batch_idx) == (2, 5):
            (notes / "stall").write_text(str(os.getppid()))
            (notes / "stall").rename(notes / "stalled")
            time.sleep(300)
