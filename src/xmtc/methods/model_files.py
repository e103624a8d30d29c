"""This module reads a saved model's files, after any migration to the current format."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from xmtc.files import read_json, write_json


@dataclass(frozen=True)
class ModelFiles:
    """`ModelFiles` reads the JSON, npz and safetensors files in a saved model's folder.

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

    def tensors(self, name: str) -> dict[str, Any]:
        from safetensors.torch import load_file

        path = self.folder / name
        return self._replaced[path] if path in self._replaced else load_file(path)

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        """Yield the path of a subfolder, for a library that reads the files by itself.

        If a migration has replaced any JSON or safetensors files in it, that is a temporary copy.
        """
        folder = self.folder / name
        replaced = [path for path in self._replaced if path.is_relative_to(folder)]
        if not replaced:
            yield folder
            return
        with TemporaryDirectory(prefix="xmtc-") as copy:
            for path in {*filter(Path.is_file, folder.rglob("*")), *replaced}:
                self._write(path, Path(copy, path.relative_to(folder)))
            yield Path(copy)

    def replace(self, name: str, content: Any) -> None:
        """Have the other methods find `content` under this name from now on."""
        self._replaced[self.folder / name] = content

    def subfolder(self, name: str) -> "ModelFiles":
        return ModelFiles(self.folder / name, self._replaced)

    def _write(self, path: Path, target: Path) -> None:
        """Write the content that `path` has after any migration to `target`."""
        target.parent.mkdir(parents=True, exist_ok=True)
        if path not in self._replaced:
            shutil.copyfile(path, target)
        elif path.suffix == ".json":
            write_json(target, self._replaced[path])
        else:
            from safetensors.torch import save_file

            save_file(self._replaced[path], target)
