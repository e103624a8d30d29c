"""This module trains a network with Lightning, and keeps the weights that validate best."""

import inspect
import logging
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint, EarlyStopping, TQDMProgressBar
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from xmtc.deep.datamodule import SparseLabelData
from xmtc.deep.network import Network
from xmtc.deep.training import shards
from xmtc.deep.training.averaging import MovingAverage
from xmtc.deep.training.best_weights import BestWeights
from xmtc.deep.training.mean_loss import MeanLoss
from xmtc.deep.training.resuming import TimedCheckpoints, WholeCheckpoints, are_intact
from xmtc.errors import SettingError, XmtcError, require, require_choice
from xmtc.layers import tf32
from xmtc.methods.base import Log, Task
from xmtc.methods.facts import TrainingFacts
from xmtc.support import devices
from xmtc.support.progress import shows_progress
from xmtc.support.settings import require_known

logger = logging.getLogger(__name__)

_ADVICE_THAT_DOES_NOT_APPLY = (
    ".*does not have many workers",
    ".*smaller than the logging interval",
    ".*LeafSpec",
    ".*The `srun` command is available",
    ".*recommended to use `self.log.*sync_dist",  # The metrics are synchronised already.
    ".*was called before the ``update`` method",  # A rank had no validation document.
    ".*your dataloader is not resumable",  # Its sampler is told where to resume.
    ".*in eval mode at the start of training",  # That is how an encoder's dropout is turned off.
)
# Only these strategies let a job start its own processes.
_STRATEGIES = ("auto", "ddp", "ddp_find_unused_parameters_true")
# `create_trainer` gives these arguments itself.
_FIXED_ARGUMENTS = (
    "callbacks",
    "logger",
    "plugins",
    "default_root_dir",
    "enable_checkpointing",
    "use_distributed_sampler",
)
# Lightning checks these arguments when training starts, once it has counted the batches.
_LIMITS = ("limit_train_batches", "limit_val_batches", "val_check_interval")


def train(
    network: Network, task: Task, *further: Callback, clusters: np.ndarray | None = None
) -> TrainingFacts:
    """Train the network, resuming from a checkpoint if there is one, and say how it went.

    Afterwards the network has its best weights, and is still on the device that trained it. With
    `clusters`, which has one for each training document, a batch is made of clusters.
    """
    monitor, work_dir = f"val/{task.scoring.criterion}", task.runtime.work_dir
    data = SparseLabelData(
        task.train, task.val, network.batch_size, network.max_tokens, task.seed, clusters
    )
    best = BestWeights(work_dir / "best.pt", monitor, sign := task.scoring.scale.sign)
    last = TimedCheckpoints(work_dir / "last.ckpt", task.runtime.checkpoint_seconds, data)
    # A custom metric is NaN in an epoch in which it fails. That is no reason to stop at once.
    when: dict[str, Any] = {"check_finite": False, "check_on_train_epoch_end": False}
    stop = EarlyStopping(monitor, 0, network.patience, mode="max" if sign > 0 else "min", **when)
    averaging = [MovingAverage(network.averaging)] if network.averaging else []
    callbacks = [MeanLoss(), *further, best, *averaging, stop, last]
    if is_resumed := last.path.exists() and are_intact([*work_dir.glob("last.*"), best.path]):
        logger.info("Resuming from the last checkpoint")
    network.val_metrics = task.scoring.collection()
    with warnings.catch_warnings():
        for message in _ADVICE_THAT_DOES_NOT_APPLY:
            warnings.filterwarnings("ignore", message)
        trainer = create_trainer(task, callbacks)
        if trainer.num_devices > 1:
            for set_threads in (numba.set_num_threads, torch.set_num_threads):
                set_threads(max(1, task.runtime.threads // trainer.num_devices))
        checkpoint = last.path if is_resumed else None
        with tf32.as_for_products(trainer.strategy.root_device), _limits_as_settings():
            trainer.fit(network, data, ckpt_path=checkpoint, weights_only=True)
    del network.val_metrics
    _drop_training_state(network, trainer, callbacks)

    network.to(trainer.strategy.root_device)
    if best.epoch:
        best.restore(network)
    else:
        shards.follow_first(network)
    plan = network.training_plan
    return TrainingFacts(
        epochs=trainer.current_epoch,
        steps=trainer.global_step,
        best_epoch=best.epoch or None,
        stopped_early=stop.wait_count >= stop.patience if best.epoch else None,
        device=str(trainer.strategy.root_device),
        loss=plan.loss,
        sampled_labels=plan.sampled_labels,
        label_shards=plan.n_shards if plan.n_shards > 1 else None,
        world_size=trainer.world_size,
        earlier_seconds=last.earlier_seconds,
    )


def create_trainer(task: Task, callbacks: Sequence[Callback] = ()) -> Trainer:
    """Build Lightning's Trainer from the task's arguments, and refuse those that cannot work."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
    arguments: dict[str, Any] = {"num_sanity_val_steps": 0, "enable_model_summary": False}
    arguments |= task.trainer or {}
    for name in _FIXED_ARGUMENTS:
        require(name not in arguments, f"trainer.{name} cannot be set, since xmtc sets it itself")
    require_known(arguments, list(inspect.signature(Trainer).parameters), "trainer.")
    require_choice("trainer.strategy", arguments.get("strategy", "auto"), _STRATEGIES)
    # Left to itself, Lightning would also take Apple's GPUs, which lack 64-bit floats.
    if arguments["accelerator"] == "auto":
        arguments["accelerator"] = devices.choose("auto")
    if not len(task.val):
        arguments["limit_val_batches"] = 0
    arguments["enable_progress_bar"] = arguments["enable_progress_bar"] and shows_progress()
    if arguments["enable_progress_bar"]:
        callbacks = [*callbacks, TQDMProgressBar(refresh_rate=5 if sys.stdout.isatty() else 500)]
    # Naming the environment keeps Lightning from taking over a Slurm job, which is the launcher's.
    plugins: list[Any] = [LightningEnvironment(), WholeCheckpoints()]
    try:
        return Trainer(
            **arguments,
            callbacks=list(callbacks),
            logger=_Curves(task.runtime.log),
            plugins=plugins,
            default_root_dir=task.runtime.work_dir,
            enable_checkpointing=any(isinstance(callback, Checkpoint) for callback in callbacks),
            use_distributed_sampler=False,
        )
    except Exception as error:  # Only the arguments can be at fault, whatever Lightning raises.
        raise SettingError(f"trainer: {error}") from error


@contextmanager
def _limits_as_settings() -> Iterator[None]:
    """Raise a `SettingError` where Lightning finds that a limit does not suit the data's size."""
    try:
        yield
    except (MisconfigurationException, ValueError) as error:
        if isinstance(error, XmtcError) or not any(name in str(error) for name in _LIMITS):
            raise
        raise SettingError(f"trainer: {str(error).strip()}") from error


def _drop_training_state(network: Network, trainer: Trainer, callbacks: list[Callback]) -> None:
    """Free the gradients, the optimiser's moments and the moving average.

    The network refers to its trainer, so they would otherwise stay in memory as long as it does.
    """
    network.zero_grad()
    trainer.optimizers[0].state.clear()
    for callback in callbacks:
        if isinstance(callback, MovingAverage):
            callback.others.clear()


class _Curves(Logger):
    """This Lightning logger passes a network's metrics on to the job's training curves."""

    name = version = ""

    def __init__(self, log: Log) -> None:
        super().__init__()
        self.log = log

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.log({**metrics, "epoch": metrics["epoch"] + 1})

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """Do nothing, since the job records the whole config."""
