"""This module logs each job as one run in Weights & Biases.

`wandb` is slow to import, so the modules that use it are imported only when a job logs.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from xmtc.errors import require, require_choice
from xmtc.methods.base import Log, discard
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.support.startup import long_lived

logger = logging.getLogger(__name__)

_MODES = ("online", "offline", "disabled")


@contextmanager
def tracked(config: Config, folder: RunFolder, sweep: str | None) -> Iterator[Log]:
    """Open a W&B run, and yield the function that logs curves to it.

    A job that resumes from its checkpoints continues its run. When the block ends, the run gets the
    result that is in the folder. It is marked as failed if the job failed or left no result.

    A fault of W&B is only a warning, unless `wandb.mode` is online and the run cannot be opened.
    """
    mode = _mode(config.places.wandb.mode)
    if mode == "disabled" or not _can_import_wandb(is_required=mode == "online"):
        yield discard
        return
    from xmtc.runs.tracking.session import Session

    session = Session(config, folder, sweep)
    try:
        session.start(mode)
        yield session.log
    finally:
        session.end()


def _mode(setting: str | None) -> str | None:
    """Return one of the three modes, or None for the automatic one."""
    mode = {"dryrun": "offline", "run": "online"}.get(setting or "", setting or None)
    if mode:
        require_choice("wandb.mode", mode, _MODES)
    return mode


def _can_import_wandb(is_required: bool) -> bool:
    try:
        _import_wandb()
    except Exception as error:  # Importing it reads some of W&B's variables, which may be invalid.
        require(not is_required, f"wandb.mode is online, but W&B cannot start: {error}")
        logger.warning(f"W&B has no record of this job: {error}")
        return False
    return True


@cache
def _import_wandb() -> None:
    """Import W&B, and pandas, which it would import at its first point and so slow the training."""
    with long_lived():
        import_module("xmtc.runs.tracking.session")
        import_module("pandas")
