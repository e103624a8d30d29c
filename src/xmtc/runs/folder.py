"""A run's folder. `result.json` is written last, so whatever it calls finished is whole."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from xmtc.files import read_json, remove, write_json
from xmtc.runs.config import Config

FORMAT_VERSION = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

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
    def traceback(self) -> Path:
        return self.path / "traceback.txt"

    def start(self, config: Config) -> None:
        """Checkpoints of an unfinished attempt stay, for this one to resume from."""
        self.path.mkdir(parents=True, exist_ok=True)
        if self.is_finished:
            remove(self.checkpoints)
        remove(self.path / "result.json")
        remove(self.traceback)
        write_json(self.path / "config.json", config.values)

    def read_config(self) -> Config:
        return Config(read_json(self.path / "config.json"))

    def read_result(self) -> dict[str, Any] | None:
        try:
            return read_json(self.path / "result.json")
        except (FileNotFoundError, ValueError):
            return None

    def write_result(self, config: Config, status: str, **facts: Any) -> None:
        result = {
            "format_version": FORMAT_VERSION,
            "status": status,
            "reason": None,
            **config.names,
            "time": datetime.now(UTC).isoformat(),
            "world_size": 1,
            "metrics": {},
            "val_metrics": {},
            "seconds": {},
            "outside_knowledge": None,
            "warnings": [],
            **facts,
            "config": config.values,
        }
        write_json(self.path / "result.json", result)

    @property
    def is_finished(self) -> bool:
        result = self.read_result()
        outputs = (self.model / "model.json", self.predictions, self.truth, self.examples)
        return bool(result and result["status"] == "finished" and all(map(Path.exists, outputs)))
