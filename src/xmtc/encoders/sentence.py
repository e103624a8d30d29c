"""This module runs a frozen pretrained encoder, and caches the vectors of whole datasets."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import torch

from xmtc.data.texts import Texts
from xmtc.encoders.files import Pretrained, require_transformers
from xmtc.files import cached, fingerprint
from xmtc.support import devices
from xmtc.support.progress import progress_bar
from xmtc.support.sources import source_fingerprint

if TYPE_CHECKING:
    from xmtc.encoders.backbone import Backbone

_BLOCK_TEXTS = 8192  # This many texts at a time are tokenised and sorted by length.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 2048, 32768
_LIBRARIES = ("sentence-transformers", "transformers", "tokenizers")


@dataclass(frozen=True)
class SentenceEncoder:
    """A `SentenceEncoder` is a frozen model that turns texts into sentence vectors.

    It computes in float32 whatever `trainer.precision` is, since all jobs share its vectors, and a
    saved model must get the same ones on any machine.

    Args:
        backbone: The model, with its tokeniser.
        cache: The folder in which the vectors of whole datasets are cached, if any.
        device: The device that it runs on, by a name that `devices.choose` takes.
    """

    backbone: "Backbone"
    cache: Path | None = None
    device: str = "auto"

    @classmethod
    def of(cls, files: Pretrained, cache_dir: Path, device: str = "auto") -> Self:
        """Return the encoder that `files` names, which keeps its vectors under `cache_dir`."""
        content = files.content_fingerprint(cache_dir)
        key = fingerprint(content, source_fingerprint(__name__), *map(version, _LIBRARIES))
        return cls(_read(files.folder, files), cache_dir / "vectors" / key, device)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        """Read the whole of an encoder that `save` wrote. The folder is not needed afterwards."""
        return cls(_read(folder), device=device)

    def save(self, folder: Path) -> None:
        self.backbone.save(folder)

    @property
    def dim(self) -> int:
        return self.backbone.dim

    def vectors(self, texts: Texts) -> np.ndarray:
        """Return a matrix of shape (texts, dim) whose rows have unit length."""
        if not (self.cache and texts.key):
            return np.concatenate([np.empty((0, self.dim), np.float32), *self._encode(texts)])
        return np.load(self.encode_dataset(texts), mmap_mode="r")[texts.rows]

    def encode_dataset(self, texts: Texts) -> Path:
        """Encode the whole dataset that `texts` are part of, once, and return the vectors' file."""
        assert self.cache is not None

        def write(path: Path) -> None:
            whole = texts.whole()
            header = {"descr": "<f4", "fortran_order": False, "shape": (len(whole), self.dim)}
            # Writing to a memory map would end the process with SIGBUS if the disk filled up.
            with path.open("wb") as file:
                np.lib.format.write_array_header_1_0(file, header)
                file.writelines(block.astype("<f4").tobytes() for block in self._encode(whole))
            self.backbone.cpu()  # Training may need the room on the GPU.

        return cached(self.cache / f"{texts.key}.npy", write)

    @torch.no_grad()
    def _encode(self, texts: Texts) -> Iterator[np.ndarray]:
        """Yield the texts' vectors in their order, a block of rows at a time."""
        device = devices.choose(self.device)
        backbone = self.backbone.to(device)
        n_tokens = _CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS
        with progress_bar("Encoding", len(texts), leave=False, delay=1) as bar:
            for start in range(0, len(texts), _BLOCK_TEXTS):
                tokens = backbone.tokenise(texts.take(slice(start, start + _BLOCK_TEXTS)))
                vectors = np.empty((len(tokens), self.dim), np.float32)
                for rows in _batches(tokens.lengths, n_tokens):
                    batch = tokens.take(rows)
                    arguments = (
                        torch.from_numpy(a).to(device) for a in (batch.values, batch.offsets)
                    )
                    vectors[rows] = backbone(*arguments).cpu().numpy()
                    bar.update(len(rows))
                yield vectors


def _read(folder: Path, settings: Pretrained | None = None) -> "Backbone":
    require_transformers()
    from xmtc.encoders.backbone import Backbone

    return Backbone.read(folder, settings)


def _batches(lengths: np.ndarray, n_tokens: int) -> Iterator[np.ndarray]:
    """Yield batches of rows of similar length, longest first, of about `n_tokens` each."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, n_tokens // max(lengths[order[0]], 1))
        yield order[:size]
        order = order[size:]
