"""This module keeps a job's W&B run going, and keeps W&B's faults away from the job.

After a fault, the whole run is written again offline under the same id, so `wandb sync` completes
whatever the server has of it. If that fails too, the job goes on without W&B.

The client's errors have no common base class, so this module catches them all.
"""

import logging
import shlex
from pathlib import Path
from typing import Any

import wandb

from xmtc.errors import XmtcError
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.tracking import account, connection
from xmtc.runs.tracking.account import cause_of
from xmtc.runs.tracking.contents import Outcome, description
from xmtc.runs.tracking.journal import Journal

logger = logging.getLogger(__name__)


class Session:
    """A `Session` logs one start of a job. Only `start` raises errors, in the online mode."""

    def __init__(self, config: Config, folder: RunFolder, sweep: str | None) -> None:
        self._folder, self._with_model = folder, config.places.wandb.log_model
        self._description = description(config, folder, sweep)
        self._journal = Journal(folder)
        self._run: wandb.Run | None = None
        self._has_restarted = self._has_dropped_points = False

    def start(self, mode: str | None) -> None:
        """Open the run "online" or "offline", or without a `mode` online if that is possible."""
        if mode == "offline":
            self._go_offline(cause=None)
            return
        try:
            if mode or connection.settings().mode != "disabled":  # `wandb disabled` sets that.
                self._go_online(is_required=bool(mode))
        except Exception as error:
            if mode:
                cause = cause_of(error)
                raise XmtcError(f"wandb.mode is online, but W&B cannot start: {cause}") from error
            self._go_offline(cause_of(error))

    def log(
        self, data: dict[str, Any], step: int | None = None, commit: bool | None = None
    ) -> None:
        """Log the points of one step. This takes the arguments of `wandb.log`."""
        try:
            self._journal.add(data, step, commit)
            if self._run:
                self._run.log(data, step, commit)
        except ConnectionError as error:
            self._restart(f"its service process has ended ({cause_of(error)})")
        except Exception as error:
            if not self._has_dropped_points:
                logger.warning(f"W&B leaves out some points of the curves: {cause_of(error)}")
            self._has_dropped_points = True

    def end(self) -> None:
        """Finish the run with the result that is in the job's folder."""
        try:
            while self._run:
                try:
                    connection.finish(self._run, Outcome(self._folder, self._with_model))
                    self._run = None
                except Exception as error:
                    self._restart(f"the run could not be finished: {cause_of(error)}")
        finally:
            self._journal.close()
            connection.stop_service()

    def _go_online(self, is_required: bool) -> None:
        if connection.settings().mode in ("offline", "dryrun") and not is_required:
            raise XmtcError("its own settings say so")
        if not account.is_logged_in():
            raise XmtcError("you are not logged in (`wandb login`)")
        if not is_required:
            connection.probe()
        try:
            run = self._open("online", is_required)
        except wandb.Error as error:
            if "previously created and deleted" not in str(error):
                raise
            connection.stop_service()
            self._journal.renew()  # W&B never takes the id of a deleted run again.
            run = self._open("online", is_required)
        logger.info(f"W&B logs to {run.url}")
        if run.resumed:  # These two say how the last start ended.
            run.summary.update({"status": None, "reason": None})

    def _go_offline(self, cause: str | None) -> None:
        """Open an offline run in a new service process, and tell the user of any `cause`."""
        connection.stop_service()
        try:
            run = self._open("offline")
        except Exception as error:
            self._give_up(cause_of(error))
        else:
            if cause:
                command = shlex.join(["wandb", "sync", run.sync_dir])
                logger.warning(f"W&B logs offline: {cause}. Upload the run later with: {command}")

    def _restart(self, cause: str) -> None:
        if self._has_restarted:
            self._give_up(cause)
        else:
            self._has_restarted = True
            self._go_offline(cause)

    def _give_up(self, cause: str) -> None:
        self._run, wandb.log = None, self.log
        logger.warning(f"W&B has no complete record of this job: {cause}")

    def _open(self, mode: str, is_patient: bool = False) -> wandb.Run:
        """Open the run, and log the points that it lacks, which for an offline run are all."""
        journal = self._journal
        resume = "allow" if journal.is_continued and mode == "online" else None
        arguments = {"mode": mode, "id": journal.run_id, "resume": resume}
        self._run = run = connection.open_run(self._description | arguments, is_patient)
        wandb.log = self.log  # A user's model may call it, and must not meet a fault either.
        journal.keep_id()
        if run.resumed:
            run.log({}, commit=False)  # Until the first call, `run.step` is 0.
        first = run.step
        for step, points in journal.steps.items():
            if step >= first:
                run.log(points, step, commit=True)
        _supersede_earlier_parts(run)
        return run


def _supersede_earlier_parts(run: wandb.Run) -> None:
    """Mark the run's earlier offline logs as synced, since this one holds their points too.

    `wandb sync` would otherwise replace the result with an older one, or stop at a log that a kill
    has cut short.
    """
    current = Path(run.sync_dir)
    for log in current.parent.glob(f"offline-run-*/run-{run.id}.wandb"):
        if log.parent != current:
            Path(f"{log}.synced").touch()
