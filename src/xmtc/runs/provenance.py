"""This module finds out how a job was started: by which command, where, and from which commit."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

import xmtc
from xmtc.runs.result import Checkout, Provenance

_GIT_SECONDS = 20


def started_by(arguments: Sequence[str], overrides: Sequence[str]) -> Provenance:
    """Return the provenance of a job of `xmtc ARGUMENTS`, to which these overrides apply."""
    return Provenance(
        command=shlex.join(["xmtc", *arguments]),
        overrides=list(overrides),
        working_folder=str(Path.cwd()),
        git=checkouts(),
    )


def checkouts() -> dict[str, Checkout]:
    """Describe the working folder's git checkout and xmtc's own, each if there is one."""
    folders = {"working_folder": Path.cwd()}
    # An installed xmtc has no checkout of its own, even if its environment lies in someone else's.
    source = Path(xmtc.__file__).resolve().parents[1]
    if source.name == "src" and source.with_name(".git").exists():
        folders["xmtc"] = source
    return {role: found for role, folder in folders.items() if (found := _checkout(folder))}


def _checkout(folder: Path) -> Checkout | None:
    """Return the state of the checkout around a folder, or None without git or without a commit.

    Untracked files do not make it dirty, since the runs themselves often are such files.
    """
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not (commit := re.search(rb"^# branch\.oid ([0-9a-f]+)$", status.stdout, re.MULTILINE)):
        return None
    is_dirty = any(not line.startswith(b"#") for line in status.stdout.splitlines())
    return Checkout(commit=commit[1].decode(), dirty=is_dirty)
