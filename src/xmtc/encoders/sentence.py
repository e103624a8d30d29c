"""This module runs a frozen pretrained encoder, and caches the vectors of whole datasets."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.encoders import layout
from xmtc.encoders.files import Pretrained, require_transformers
from xmtc.encoders.passages import Passages
from xmtc.files import cached, fingerprint, write_json
from xmtc.support import devices
from xmtc.support.progress import progress_bar
from xmtc.support.sources import source_fingerprint

if TYPE_CHECKING:
    from xmtc.encoders.backbone import Backbone
    from xmtc.encoders.int8 import Int8Backbone

_BLOCK_PASSAGES = 8192  # Up to this many at a time are tokenised and sorted by length.
_INT8_BATCH_TOKENS, _CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 512, 2048, 32768
_SETTINGS = "xmtc.json"  # Sentence Transformers ignores this file. Formats 1 to 3 lack it.
_LIBRARIES = ("sentence-transformers", "transformers", "tokenizers")


@dataclass(frozen=True)
class SentenceEncoder:
    """A `SentenceEncoder` is a frozen model that turns texts into sentence vectors.

    It ignores `trainer.precision`, since all jobs share its vectors.

    Args:
        backbone: The model, with its tokeniser.
        cache: The folder in which the vectors of whole datasets are cached, if any.
        device: The device that it runs on, by a name that `devices.choose` takes.
        passages: The most passages that are read of each text.
        may_round: If true, it computes with 8-bit products on a CPU, where it can.
    """

    backbone: "Backbone"
    cache: Path | None = None
    device: str = "auto"
    passages: int = 1
    may_round: bool = False

    @classmethod
    def of(cls, files: Pretrained, cache_dir: Path, device: str = "auto") -> Self:
        """Return the encoder that `files` names, which keeps its vectors under `cache_dir`."""
        content = files.content_fingerprint(cache_dir)
        key = fingerprint(content, source_fingerprint(__name__), *map(version, _LIBRARIES))
        backbone, may_round = _read(files.folder, files), files.precision != "float32"
        return cls(backbone, cache_dir / "vectors" / key, device, files.passages, may_round)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        """Read the whole of an encoder that `save` wrote. The folder is not needed afterwards."""
        saved = layout.config(folder / _SETTINGS)
        passages, may_round = saved.get("passages", 1), saved.get("precision") == "int8"
        return cls(_read(folder), None, device, passages, may_round)

    def save(self, folder: Path) -> None:
        self.backbone.save(folder)
        write_json(folder / _SETTINGS, {"passages": self.passages, "precision": self.precision})

    def for_fine_tuning(self) -> Self:
        """Return an encoder that reads as a network does: one passage of a text, in float32."""
        return replace(self, passages=1, may_round=False)

    @property
    def dim(self) -> int:
        return self.backbone.dim

    @property
    def precision(self) -> str:
        """Return what the large products are computed in on this machine: "int8" or "float32"."""
        return "int8" if self._int8 else "float32"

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

        return cached(self.cache / f"{texts.key}-{self.passages}-{self.precision}.npy", write)

    def _encode(self, texts: Texts) -> Iterator[np.ndarray]:
        """Yield the texts' vectors in their order, a block of rows at a time."""
        size = max(_BLOCK_PASSAGES // self.passages, 1)
        with progress_bar("Encoding", len(texts), leave=False, delay=1) as bar:
            for start in range(0, len(texts), size):
                block = texts.take(slice(start, start + size))
                passages = Passages.of(block, self.backbone, self.passages)
                is_first = np.zeros(len(passages.tokens), bool)
                is_first[passages.weights.offsets[:-1]] = True
                vectors = np.empty((len(passages.tokens), self.dim), np.float32)
                for rows, found in self._encode_passages(passages.tokens):
                    vectors[rows] = found
                    bar.update(int(is_first[rows].sum()))
                yield passages.join(vectors)

    def _encode_passages(self, tokens: Ragged) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the rows of each batch, with their vectors."""
        device = devices.choose(self.device)
        backbone = self.backbone.to(device)
        model = self._int8 or backbone

        @torch.no_grad()
        def encode(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            batch = tokens.take(rows)
            arguments = (torch.from_numpy(a).to(device) for a in (batch.values, batch.offsets))
            return rows, model(*arguments).cpu().numpy()

        if self._int8:
            return _on_a_thread_each(encode, batches_by_length(tokens.lengths, _INT8_BATCH_TOKENS))
        n_tokens = _CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS
        return map(encode, batches_by_length(tokens.lengths, n_tokens))

    @cached_property
    def _int8(self) -> "Int8Backbone | None":
        """Return the encoder's 8-bit form, if it computes with one."""
        if not self.may_round or devices.choose(self.device) != "cpu":
            return None
        from xmtc.encoders.int8 import Int8Backbone

        return Int8Backbone.of(self.backbone)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the 8-bit form, since oneDNN's weights can be neither copied nor pickled."""
        return {name: value for name, value in vars(self).items() if name != "_int8"}


def _read(folder: Path, settings: Pretrained | None = None) -> "Backbone":
    require_transformers()
    from xmtc.encoders.backbone import Backbone

    return Backbone.read(folder, settings)


def batches_by_length(lengths: np.ndarray, n_tokens: int) -> Iterator[np.ndarray]:
    """Yield batches of rows of similar length, longest first, of about `n_tokens` each."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, n_tokens // max(lengths[order[0]], 1))
        yield order[:size]
        order = order[size:]


def _on_a_thread_each(function: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
    """Yield `function(batch)` for each batch, with as many at work as torch has threads.

    No thread then waits for another, as they would if they shared each small matrix product.
    """
    batches = list(batches)
    n_threads = min(torch.get_num_threads(), len(batches))
    if n_threads <= 1:
        yield from map(function, batches)
        return
    with ThreadPoolExecutor(n_threads, initializer=_work_alone) as pool:
        yield from pool.map(function, batches)


def _work_alone() -> None:
    """Keep this thread from starting others. `torch.set_num_threads` would affect later ones."""
    torch.get_num_threads()  # A thread's first call to torch sets its limit to the process's.
    _openmp().limit(limits=1)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
