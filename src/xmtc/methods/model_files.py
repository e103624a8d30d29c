"""This module reads a saved model's files, after any migration to the current format."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from xmtc.files import read_json


@dataclass(frozen=True)
class ModelFiles:
    """`ModelFiles` reads the JSON and npz files in a saved model's folder.

    A migration can put other content in a file's place. That happens in memory, so an older model
    opens without being changed, even from a folder that cannot be written.
    """

    folder: Path
    _replaced: dict[Path, Any] = field(default_factory=dict)

    def json(self, name: str) -> Any:
        path = self.folder / name
        return self._replaced[path] if path in self._replaced else read_json(path)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        if (path := self.folder / name) in self._replaced:
            return self._replaced[path]
        with np.load(path, allow_pickle=False) as file:
            return dict(file)

    def replace(self, name: str, content: Any) -> None:
        """Have `json` or `arrays` return `content` for this name from now on."""
        self._replaced[self.folder / name] = content

    def subfolder(self, name: str) -> "ModelFiles":
        return ModelFiles(self.folder / name, self._replaced)
