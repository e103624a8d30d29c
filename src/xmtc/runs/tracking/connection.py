"""This module opens and finishes a run with W&B's client, and bounds each wait for its server.

Its functions raise whatever the client does. `session` decides what becomes of a fault.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import requests
import wandb
from wandb.sdk import wandb_setup

from xmtc.errors import XmtcError
from xmtc.runs.tracking.contents import Outcome

logger = logging.getLogger(__name__)

_PROBE_SECONDS = 3
# The user's own values, such as $WANDB_INIT_TIMEOUT, go before these two.
_INIT_SECONDS = 20
_FINISH_SECONDS = 30
_LISTING_SECONDS = 10
_STOP_SECONDS = 30
_MEGABYTE = 1 << 20


def settings() -> wandb.Settings:
    """Start W&B's service process unless it runs, and return the user's settings."""
    return wandb.setup(wandb.Settings(show_info=False)).settings


def probe() -> None:
    """Raise an error if the server does not answer. W&B would retry until its time is up."""
    url = settings().base_url
    try:
        requests.head(url, timeout=_PROBE_SECONDS)
    except requests.RequestException as error:
        raise XmtcError(f"{url} does not answer ({type(error).__name__})") from error


def open_run(arguments: dict[str, Any], is_patient: bool) -> wandb.Run:
    """Call `wandb.init` with `arguments`. If `is_patient`, it has W&B's own, longer time limit."""
    own = settings()
    is_online = arguments["mode"] == "online"
    keeps_limit = is_online and (is_patient or "init_timeout" in own.model_fields_set)
    return wandb.init(
        **arguments,
        settings=wandb.Settings(
            silent=True,
            console="off",
            init_timeout=own.init_timeout if keeps_limit else _INIT_SECONDS,
            finish_timeout=(own.finish_timeout or _FINISH_SECONDS) if is_online else 0,
            finish_timeout_raises=True,
            x_stats_track_process_tree=True,  # The job's processes are children of this one.
        ),
    )


def finish(run: wandb.Run, outcome: Outcome) -> None:
    """Give the run the job's outcome and finish it. Raise an error if the server did not get it."""
    try:
        outcome.add_to(run)
        if not run.offline:
            _wait_while_uploading(run, outcome.size)
    finally:
        run.finish(exit_code=int(outcome.has_failed))
    if outcome.files and not run.offline:
        _require_uploaded(run, outcome.files)


def stop_service() -> None:
    """End W&B's service process, so that the next run gets a new one even if it has crashed.

    The client waits for it without a limit, and with an unfinished run it sometimes never ends. So
    it is killed if it takes too long.
    """
    killer = threading.Timer(_STOP_SECONDS, _killer_of_the_service())
    killer.start()
    try:
        with suppress(Exception, SystemExit):  # W&B exits with the code of a crashed service.
            wandb.teardown()
    finally:
        killer.cancel()
    wandb.run = None  # A run whose service has crashed would stay the current one.


def _killer_of_the_service() -> Callable[[], None]:
    """Return a function that kills this process's service. W&B has no public way to find it."""
    with suppress(AttributeError):  # There may be none.
        return wandb_setup.singleton()._connection._proc._process.kill  # type: ignore[union-attr]
    return lambda: None


def _wait_while_uploading(run: wandb.Run, size: int) -> None:
    """Wait until an upload of `size` bytes has ended or stalls.

    `run.finish` has a fixed time limit, which would cut a large upload short. Here the limit starts
    again with every megabyte.
    """
    if size > 50 * _MEGABYTE:
        logger.info(f"Uploading {size // _MEGABYTE:,} MB to W&B")
    seconds = run.settings.finish_timeout
    sent, deadline = 0, time.monotonic() + seconds
    while size > _MEGABYTE and time.monotonic() < deadline:
        time.sleep(0.5)
        assert run._interface  # W&B has no public way to ask how far it has got.
        state = run._interface.deliver_poll_exit().wait_or(timeout=seconds).response
        if not state.poll_exit_response.operation_stats.operations:
            return
        if (now := state.poll_exit_response.pusher_stats.uploaded_bytes) >= sent + _MEGABYTE:
            sent, deadline = now, time.monotonic() + seconds


def _require_uploaded(run: wandb.Run, files: list[Path]) -> None:
    """Raise an error if the server lacks a file. W&B says nothing when an upload is refused.

    The server may list a file only some time after it has arrived.
    """
    missing, deadline = [file.name for file in files], time.monotonic() + _LISTING_SECONDS
    while True:
        try:
            arrived = {file.name for file in wandb.Api().run(run.path).files(missing) if file.size}
        except Exception:  # A check that fails says nothing against the run, which has finished.
            return
        if not (missing := [name for name in missing if name not in arrived]):
            return
        if time.monotonic() > deadline:
            raise XmtcError(f"the server did not take {', '.join(missing)}")
        time.sleep(1)
