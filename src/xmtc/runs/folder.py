"""This module names the files in a run's folder.

result.json is written last, so a run that it calls finished has all of its files.
"""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from xmtc.errors import InputError
from xmtc.files import checksum, fingerprint, read_json, remove, staged, write_json
from xmtc.runs.config import Config
from xmtc.runs.result import FORMAT_VERSION, Findings, RunResult, Status, completed
from xmtc.tagging.saved import read_manifest

_RERUN, _BESIDE = ".rerun", "-rerun"
# A job that is finished already shows these parts of its result.
_SHOWN = ("metrics", "val_metrics", "threshold", "training", "hardware")


@dataclass(frozen=True)
class RunFolder:
    """A `RunFolder` names the files of one run, and reads and writes its config and its result."""

    path: Path

    @property
    def home(self) -> Path:
        """Return the run's own folder. It differs from `path` only for a `rerun`."""
        return self.path.parent if self.path.name == _RERUN else self.path

    @property
    def name(self) -> str:
        return self.home.name

    @property
    def rerun(self) -> "RunFolder":
        """Return the hidden folder in which a finished run is run again, until that succeeds."""
        return RunFolder(self.home / _RERUN)

    @property
    def original(self) -> "RunFolder":
        """Return the folder that the run's identity names. `xmtc rerun` puts others beside it."""
        return RunFolder(self.home.with_name(re.sub(rf"{_BESIDE}\d+$", "", self.name)))

    def beside(self, number: int) -> "RunFolder":
        """Return the folder for a repetition of this run, which leaves the run as it is."""
        return RunFolder(self.home.with_name(f"{self.name}{_BESIDE}{number}"))

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def predictions(self) -> Path:
        return self.path / "predictions.npz"

    @property
    def truth(self) -> Path:
        return self.path / "truth.npz"

    @property
    def examples(self) -> Path:
        return self.path / "examples.json"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def curves(self) -> Path:
        """Return the file through which a running job passes its curves to the launcher."""
        return self.path / ".curves.jsonl"

    @property
    def result_file(self) -> Path:
        return self.path / "result.json"

    @property
    def report_files(self) -> list[Path]:
        """Return the files that a report needs of a finished run."""
        return [self.result_file, self.predictions, self.truth, self.examples]

    @property
    def traceback(self) -> Path:
        return self.path / "traceback.txt"

    def start(self, config: Config) -> None:
        """Prepare the folder for a job: write the config, and remove any earlier result.

        The checkpoints of an unfinished job are kept, so that it can resume.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        if self.is_finished:
            remove(self.checkpoints)
        remove(self.result_file)
        remove(self.traceback)
        write_json(self.path / "config.json", config.values)

    def for_next_job(self) -> "RunFolder":
        """Return the folder that a job works in. It is `rerun` if there is a result to lose."""
        return self.rerun if self.is_finished else self

    def adopt_rerun(self) -> None:
        """Replace the run's files by those of its rerun, if that has finished.

        The result moves last, so a call that is interrupted can be repeated.
        """
        if not self.rerun.is_finished:
            return
        remove(self.result_file)
        remove(self.checkpoints)
        with staged(self.model) as draft:  # A move would lose the model if it were interrupted.
            shutil.copytree(self.rerun.model, draft)
        for file in (self.predictions, self.truth, self.examples, self.path / "config.json"):
            with suppress(FileNotFoundError):
                (self.rerun.path / file.name).replace(file)
        self.rerun.result_file.replace(self.result_file)
        remove(self.rerun.path)

    def read_config(self) -> Config:
        return Config(read_json(self.path / "config.json"))

    @property
    def result(self) -> RunResult:
        """Read the result of a run that is known to have one."""
        return completed(read_json(self.result_file))

    def read_result(self) -> RunResult | None:
        """Read the result, or return None if there is none or it is damaged."""
        try:
            return self.result
        except (FileNotFoundError, TypeError, ValueError):
            return None

    def write_result(
        self, config: Config, status: Status, findings: Findings, reason: str | None = None
    ) -> None:
        head = {"format_version": FORMAT_VERSION, "status": status, "reason": reason}
        head |= {**config.names._asdict(), "time": datetime.now(UTC).isoformat()}
        write_json(self.result_file, {**completed({**head, **findings}), "config": config.values})

    @property
    def is_finished(self) -> bool:
        """Tell whether the result says finished. The other files may have been damaged since."""
        result = self.read_result()
        return bool(result and result.get("status") == "finished")

    @property
    def can_resume(self) -> bool:
        """Tell whether an unfinished job has left a checkpoint to go on from."""
        return any(self.checkpoints.rglob("*.ckpt"))

    def checksum(self, findings: Findings) -> str:
        """Return a checksum of the scores, the report's files, and model.json with its hashes."""
        files = self.model / "model.json", self.predictions, self.truth, self.examples
        shown = list(map(findings.get, _SHOWN))
        if baseline := findings.get("baseline"):  # An older run's checksum has no place for it.
            shown.append(baseline)
        if definitions := findings.get("custom_metrics"):
            shown.append(definitions)
        return fingerprint([checksum(file) for file in files], shown)

    @property
    def is_intact(self) -> bool:
        """Tell whether a finished run's model and files are still as the job wrote them."""
        try:
            read_manifest(self.model)
            return self.checksum(self.result) == self.result.get("checksum")
        except (InputError, FileNotFoundError):
            return False
