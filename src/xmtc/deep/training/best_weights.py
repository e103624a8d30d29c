"""This module keeps the weights that scored best on validation."""

import math
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer

from xmtc.deep.network import Network
from xmtc.deep.training import shards
from xmtc.deep.training.files import read_state, write_state
from xmtc.layers import distributed


class BestWeights(Callback):
    """This callback saves the weights whenever they reach a new best score on validation.

    It must come before `MovingAverage` in the list of callbacks, because that one swaps the average
    out of the network when validation ends. Lightning's `ModelCheckpoint` always runs last, so it
    would save other weights than those that were validated.

    Args:
        path: The file, which rank 0 writes. It holds the whole of any label shards.
        monitor: The name of the logged metric.
        sign: 1 to maximise it, or -1 to minimise it.

    Attributes:
        score: The best score so far, times `sign`.
        epoch: The epoch of that score, counted from 1. It is 0 before the first validation.
    """

    def __init__(self, path: Path, monitor: str, sign: int) -> None:
        self.path, self.monitor, self.sign = path, monitor, sign
        self.score, self.epoch = -math.inf, 0

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.global_step == trainer.max_steps:
            # This makes Lightning validate even though the epoch is unfinished.
            trainer.should_stop = True

    def on_validation_end(self, trainer: Trainer, network: Any) -> None:
        score = self.sign * float(trainer.callback_metrics[self.monitor])
        if score > self.score and not trainer.sanity_checking:
            self.score, self.epoch = score, trainer.current_epoch + 1
            state = network.state_dict() | shards.joined(network)
            if trainer.is_global_zero:
                write_state(self.path, {"weights": state, **self.state_dict()})

    def state_dict(self) -> dict[str, Any]:
        return {"score": self.score, "epoch": self.epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take the score of the file's weights, which may be newer than the checkpoint."""
        if self.path.exists():
            state = self._read()
        self.score, self.epoch = state["score"], state["epoch"]

    def restore(self, network: Network) -> None:
        """Load the best weights into the network of every rank. All ranks must call this."""
        is_first = distributed.place()[0] == 0
        shards.load_whole_state(network, self._read()["weights"] if is_first else {})

    def _read(self) -> dict[str, Any]:
        return read_state(self.path, mmap=True)
