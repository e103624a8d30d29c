"""Weights & Biases: one run for each job."""

import netrc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import wandb

from xmtc.errors import Skipped, require
from xmtc.runs.config import Config

_MODES = ("online", "offline", "disabled")
_PROBE_SECONDS = 3


@contextmanager
def tracked(config: Config, folder: Path, sweep: str | None) -> Iterator[wandb.Run]:
    """A W&B run that closes as failed if the block fails."""
    options = config["wandb"]
    mode = choose_mode(options["mode"])
    run = wandb.init(
        mode=mode,  # type: ignore[arg-type]
        project=options["project"],
        entity=options["entity"],
        group=options["group"] or sweep,
        tags=options["tags"],
        name=folder.name,
        job_type=config.names["model"],
        config=config.values,
        dir=folder,
        settings=wandb.Settings(quiet=True, silent=mode != "online", console="off"),
    )
    outcome = {"status": "finished"}
    try:
        yield run
    except BaseException as error:
        status = "skipped" if isinstance(error, Skipped) else "failed"
        outcome = {"status": status, "reason": str(error) or type(error).__name__}
        raise
    finally:
        run.summary.update(outcome)
        run.finish(exit_code=int(outcome["status"] == "failed"))


def choose_mode(setting: str | None) -> str:
    """Never one in which W&B would ask for a key."""
    setting = {"dryrun": "offline", "run": "online"}.get(setting or "", setting or None)
    require(setting in (None, *_MODES), f"wandb.mode must be {', '.join(_MODES)} or null")
    if setting in ("offline", "disabled"):
        return setting
    settings = wandb.setup().settings
    if not _is_logged_in(settings):
        require(not setting, "wandb.mode is online, but there is no key; run `wandb login` first")
        return "offline"
    if setting or _answers(settings.base_url):
        return "online"
    print(f"{settings.base_url} does not answer; W&B logs offline", file=sys.stderr)
    return "offline"


def _is_logged_in(settings: Any) -> bool:
    if settings.api_key or settings.identity_token_file:
        return True
    try:
        hosts = netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, netrc.NetrcParseError):
        return False
    return urlsplit(settings.base_url).netloc in hosts


def _answers(url: str) -> bool:
    try:
        requests.head(url, timeout=_PROBE_SECONDS)
    except requests.RequestException:
        return False
    return True
