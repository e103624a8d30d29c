"""This module lets interrupted training resume, also within an epoch, to the same result."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor
from torch.distributed import GradBucket
from torch.futures import Future

from xmtc.deep.datamodule import Position, SparseLabelData
from xmtc.deep.training import shards
from xmtc.deep.training.files import read_state, write_state
from xmtc.layers import distributed

logger = logging.getLogger(__name__)


class TimedCheckpoints(Checkpoint):
    """This callback saves a checkpoint by the clock, just before the first batch of a step.

    At that point no gradient is half accumulated, and any validation that was due has finished.

    It also seeds torch at the start of each epoch, from the seed, the epoch and the rank, and a
    checkpoint keeps each rank's random state. So a resumed run draws the same random numbers as an
    uninterrupted one.

    Args:
        path: The checkpoint's file.
        interval: The seconds of training between one checkpoint and the next.
        data: The data module, which is told where to resume.

    Attributes:
        earlier_seconds: The training time that was spent before this process resumed.
    """

    def __init__(self, path: Path, interval: float, data: SparseLabelData) -> None:
        self.path, self.interval, self.data = path, interval, data
        self.earlier_seconds = 0.0
        self._start = self._saved_at = perf_counter()
        self._position = data.start
        self._resumed_random_state: list[Tensor] = []

    def on_fit_start(self, trainer: Trainer, network: Any) -> None:
        if network.device.type == "cpu" and trainer.world_size > 2:
            wrapper: Any = trainer.strategy.model
            wrapper.register_comm_hook(None, _average_separately)

    def on_train_start(self, trainer: Trainer, network: Any) -> None:
        if self._resumed_random_state and trainer.progress_bar_callback:
            # Lightning does not announce an epoch that it resumes, so the bar would lack a length.
            trainer.progress_bar_callback.on_train_epoch_start(trainer, network)

    def on_train_batch_start(
        self, trainer: Trainer, network: Any, batch: Any, batch_idx: int
    ) -> None:
        self._position = Position(trainer.current_epoch, batch_idx)
        if self._resumed_random_state:
            _set_random_state(self._resumed_random_state, network.device)
            self._resumed_random_state = []
        elif batch_idx == 0:
            entropy = [self.data.seed, trainer.current_epoch, trainer.global_rank]
            torch.manual_seed(np.random.SeedSequence(entropy).generate_state(1)[0])
        if self._is_due(trainer):
            trainer.save_checkpoint(self.path, weights_only=False)
            shards.remove_earlier_parts(self.path, trainer.global_step)
            self._saved_at = perf_counter()

    def on_save_checkpoint(self, trainer: Trainer, network: Any, checkpoint: dict) -> None:
        # Lightning has already counted the batch that is about to start, and would skip it.
        batches = checkpoint["loops"]["fit_loop"]["epoch_loop.batch_progress"]
        batches["total"]["ready"] -= 1
        batches["current"]["ready"] -= 1
        batches["is_last_batch"] = False
        checkpoint["resuming"] = {
            "position": tuple(self._position),
            "seconds": self.earlier_seconds + perf_counter() - self._start,
            "should_stop": trainer.should_stop,  # It may be waiting for `min_epochs`.
            "random_states": distributed.gather(_random_state(network.device)),
        }
        if network.shards:
            shards.write_own_part(checkpoint, network, self.path)

    def on_load_checkpoint(self, trainer: Trainer, network: Any, checkpoint: dict) -> None:
        state = checkpoint["resuming"]
        self.data.start, self.earlier_seconds = Position(*state["position"]), state["seconds"]
        trainer.should_stop = state["should_stop"]
        by_rank = state["random_states"]
        self._resumed_random_state = by_rank[trainer.global_rank % len(by_rank)]

    def _is_due(self, trainer: Trainer) -> bool:
        """Tell whether to save now. The ranks' clocks differ, so they decide together."""
        is_within_step = self._position.batch % trainer.accumulate_grad_batches > 0
        if is_within_step or self._position == self.data.start:
            return False
        is_late = perf_counter() - self._saved_at >= self.interval
        return trainer.strategy.reduce_boolean_decision(is_late, all=False)


class WholeCheckpoints(TorchCheckpointIO):
    """This plugin writes a checkpoint to a temporary file beside its path, and then renames it.

    So a checkpoint is either complete or absent. Lightning's writer builds the whole file in
    memory, and may move it between file systems, which is not atomic.
    """

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        write_state(Path(path), checkpoint)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        checkpoint = read_state(Path(path))
        if "shards" in checkpoint:
            shards.read_own_part(checkpoint, Path(path))
        return checkpoint


def are_intact(paths: Iterable[Path]) -> bool:
    """Tell whether those of torch's files that exist are undamaged, and warn of one that is not.

    They are zip archives with a checksum for each member, which torch itself does not compare.
    """
    for path in filter(Path.exists, paths):
        with suppress(BadZipFile, EOFError, OSError, ValueError), ZipFile(path) as archive:
            if archive.testzip() is None:
                continue
        logger.warning(f"{path} is damaged, so the training starts again")
        return False
    return True


def _average_separately(_: None, bucket: GradBucket) -> Future[Tensor]:
    """Average each gradient of a DDP bucket over the ranks, in an order that resuming keeps.

    DDP regroups its buckets after a process's first step, and a value's place in its bucket decides
    the order in which the ranks' values are added. With more than two ranks, the first resumed step
    would therefore round differently.
    """
    for gradient in bucket.gradients():
        gradient.copy_(distributed.mean(gradient))
    done: Future[Tensor] = Future()
    done.set_result(bucket.buffer())
    return done


def _random_state(device: torch.device) -> list[Tensor]:
    """Return the state of the CPU's random generator, followed by the GPU's if `device` is one."""
    of_gpu = [torch.cuda.get_rng_state(device)] if device.type == "cuda" else []
    return [torch.get_rng_state(), *of_gpu]


def _set_random_state(state: list[Tensor], device: torch.device) -> None:
    of_cpu, *of_gpu = state
    torch.set_rng_state(of_cpu)
    if of_gpu and device.type == "cuda":
        torch.cuda.set_rng_state(of_gpu[0], device)
