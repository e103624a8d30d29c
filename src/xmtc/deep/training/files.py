"""This module writes and reads the files in which training keeps its state."""

from pathlib import Path
from typing import Any

import torch

from xmtc.files import staged


def write_state(path: Path, state: Any) -> None:
    """Write tensors and plain values, so that the file is either complete or absent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged(path) as draft, draft.open("wb") as file:
        torch.save(state, file)


def read_state(path: Path, mmap: bool | None = None) -> Any:
    """Read what `write_state` wrote, to the CPU and without running any code."""
    return torch.load(path, map_location="cpu", weights_only=True, mmap=mmap)
