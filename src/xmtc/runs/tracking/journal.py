"""This module keeps the id of a job's W&B run, and the points that the job has logged.

W&B loses what it has buffered when it is killed, and cannot always reach the run that a job began.
With the journal, every start of W&B can first log the points that its run lacks.
"""

import json
import os
import secrets
from contextlib import suppress
from typing import Any

from xmtc.files import read_json, remove, write_json
from xmtc.runs.folder import RunFolder


class Journal:
    """A `Journal` goes on from the job's last start if the job resumes, and otherwise is empty.

    Its files are a help and no part of the result, so it ignores any failure to write them.

    Attributes:
        run_id: The run's id in W&B.
        is_continued: Whether the run was begun by an earlier start of the job.
        steps: The points of the curves, by W&B's step.
    """

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        # The id goes when the checkpoints do. The points still arrive while the job removes those.
        self._id_file = folder.checkpoints / "wandb.json"
        self._points_file = folder.path / ".wandb.jsonl"
        self.steps: dict[int, dict[str, Any]] = {}
        self.run_id, self.is_continued = os.getenv("WANDB_RUN_ID") or _new_id(), False
        with suppress(OSError, ValueError):
            if self._folder.can_resume:
                self.run_id, self.is_continued = read_json(self._id_file), True
                lines = self._points_file.read_bytes().split(b"\n")
                for step, points in map(json.loads, lines[:-1]):  # A kill may cut the last line.
                    self.steps.setdefault(step, {}).update(points)
        self._step = max(self.steps, default=-1) + 1
        with suppress(OSError):
            self._points_file.write_text("".join(f"{json.dumps(s)}\n" for s in self.steps.items()))

    def renew(self) -> None:
        """Take the id of a new run."""
        self.run_id, self.is_continued = _new_id(), False

    def keep_id(self) -> None:
        """Note the id of the run that has begun, for a later start of the job to continue."""
        with suppress(OSError):
            self._folder.checkpoints.mkdir(exist_ok=True)
            write_json(self._id_file, self.run_id)

    def add(
        self, points: dict[str, Any], step: int | None = None, commit: bool | None = None
    ) -> None:
        """Add points. `step` and `commit` choose their step as they do for `wandb.log`."""
        if step is not None and step < self._step:
            return
        self._step = self._step if step is None else int(step)
        line = json.dumps([self._step, dict(points)], default=_as_numbers)
        self.steps.setdefault(self._step, {}).update(json.loads(line)[1])
        if commit or (commit is None and step is None):
            self._step += 1
        with suppress(OSError), self._points_file.open("a", encoding="ascii") as file:
            file.write(f"{line}\n")

    def close(self) -> None:
        """Remove the files, unless the job has left something to resume from."""
        with suppress(OSError):
            if not self._folder.can_resume:
                remove(self._points_file)
                remove(self._id_file)
                self._folder.checkpoints.rmdir()


def _new_id() -> str:
    return secrets.token_hex(6)


def _as_numbers(value: Any) -> Any:
    """Convert an array or a tensor for JSON. A user's image or the like is left out."""
    return value.tolist() if hasattr(value, "tolist") else None
