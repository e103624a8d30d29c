"""Fits a network with Lightning, and leaves it with its best weights by validation."""

import logging
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import EarlyStopping, TQDMProgressBar
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from xmtc.deep.averaging import MovingAverage
from xmtc.deep.best import BestWeights
from xmtc.deep.datamodule import SparseLabelData
from xmtc.deep.network import Network
from xmtc.errors import SettingError, require
from xmtc.method import Log, Task

_ADVICE_THAT_DOES_NOT_APPLY = (
    ".*does not have many workers",
    ".*smaller than the logging interval",
    ".*LeafSpec",
)


def train(
    network: Network, data: SparseLabelData, task: Task
) -> tuple[torch.device, dict[str, Any]]:
    """Returns the device that it ran on, and facts about the training."""
    monitor = f"val/{task.scoring.criterion}"
    best = BestWeights(task.work_dir / "best.safetensors", monitor)
    callbacks: list[Callback] = [best]
    callbacks += [MovingAverage(network.averaging)] if network.averaging else []
    callbacks += [
        EarlyStopping(monitor, 0, network.patience, mode="max", check_on_train_epoch_end=False)
    ]
    arguments = {**(task.trainer or {}), "enable_checkpointing": False}
    if not len(task.val):
        arguments["limit_val_batches"] = 0
    network.val_metrics = task.scoring.collection()
    with warnings.catch_warnings():
        for message in _ADVICE_THAT_DOES_NOT_APPLY:
            warnings.filterwarnings("ignore", message)
        trainer = _create_trainer(arguments, callbacks, task)
        trainer.fit(network, data)
    del network.val_metrics

    facts = {"epochs": trainer.current_epoch, "steps": trainer.global_step}
    if best.epoch:
        best.restore(network)
        facts["best_epoch"] = best.epoch
    return trainer.strategy.root_device, facts


def _create_trainer(arguments: dict[str, Any], callbacks: list[Callback], task: Task) -> Trainer:
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    if arguments.get("accelerator", "auto") == "auto":  # Apple's GPUs lack 64-bit floats
        arguments["accelerator"] = "cuda" if torch.cuda.is_available() else "cpu"
    if arguments.get("enable_progress_bar", True):
        callbacks = [*callbacks, TQDMProgressBar(refresh_rate=5 if sys.stdout.isatty() else 500)]
    arguments = {"devices": 1, "num_sanity_val_steps": 0, "enable_model_summary": False} | arguments
    try:
        trainer = Trainer(
            **arguments,
            callbacks=callbacks,
            logger=_Curves(task.log),
            default_root_dir=task.work_dir,
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise SettingError(f"trainer: {error}") from error
    require(trainer.world_size == 1, "a job trains on one device: set trainer.devices=1")
    return trainer


class _Curves(Logger):
    """Passes what a network logs on to the job, which does the same for CPU models."""

    name = version = ""

    def __init__(self, log: Log) -> None:
        super().__init__()
        self.log = log

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.log({**metrics, "epoch": metrics["epoch"] + 1})

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The job records the whole config."""
