"""This module lets interrupted training resume from its last whole epoch, to the same result."""

from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from xmtc.files import staged


class LastEpoch(Checkpoint):
    """This callback saves a checkpoint after each epoch but the last.

    It also seeds torch at the start of each epoch, from the seed, the epoch and the rank. So a
    resumed run draws the same random numbers as an uninterrupted one.

    Attributes:
        earlier_seconds: The training time that was spent before this process resumed.
    """

    def __init__(self, path: Path, seed: int) -> None:
        self.path, self.seed = path, seed
        self.earlier_seconds, self._start = 0.0, perf_counter()

    def on_train_batch_start(
        self, trainer: Trainer, network: LightningModule, batch: Any, batch_idx: int
    ) -> None:
        if batch_idx == 0:
            entropy = [self.seed, trainer.current_epoch, trainer.global_rank]
            torch.manual_seed(np.random.SeedSequence(entropy).generate_state(1)[0])

    def on_train_epoch_end(self, trainer: Trainer, network: LightningModule) -> None:
        if not trainer.should_stop and trainer.current_epoch + 1 != trainer.max_epochs:
            trainer.save_checkpoint(self.path, weights_only=False)

    def state_dict(self) -> dict[str, Any]:
        return {"seconds": self.earlier_seconds + perf_counter() - self._start}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.earlier_seconds = state["seconds"]


class WholeCheckpoints(TorchCheckpointIO):
    """This plugin writes a checkpoint to a temporary file beside its path, and then renames it.

    So a checkpoint is either complete or absent. Lightning's writer builds the whole file in
    memory, and may move it between file systems, which is not atomic.
    """

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with staged(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return torch.load(path, map_location="cpu", weights_only=True)
