"""A pretrained encoder that turns each text into one vector."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.encoders.files import Pretrained
from xmtc.errors import InputError
from xmtc.files import fingerprint, make_once, read_json, source_fingerprint, write_json
from xmtc.layers import onednn

_BLOCK_TEXTS = 8192  # that are sorted by length together
_BATCH_PIECES = {"cpu": 2048, "cuda": 32768}
_CHARACTERS_A_PIECE = 24  # far more than any has: the rest of a long text need not be tokenised


@dataclass(frozen=True)
class SentenceEncoder:
    """
    Args:
        folder: A model in Hugging Face's layout.
        max_tokens: How many word pieces of a text it reads.
        prefix: Goes before each text.
        pooling: The "mean" of the pieces' last states, or the "first" piece's.
        cache: A folder for the vectors of whole datasets.
        takes_gpu: Whether it runs on a GPU where there is one.
    """

    folder: Path
    max_tokens: int
    prefix: str
    pooling: str
    cache: Path | None = None
    takes_gpu: bool = True

    @classmethod
    def of(cls, files: Pretrained, cache_dir: Path, takes_gpu: bool = True) -> Self:
        key = fingerprint(files.content_fingerprint(cache_dir), source_fingerprint(Path(__file__)))
        settings = files.max_tokens, files.prefix, files.pooling
        return cls(files.folder, *settings, cache_dir / "vectors" / key, takes_gpu)

    def vectors(self, texts: Texts) -> np.ndarray:
        """(texts, dim), each of length 1."""
        if not (self.cache and texts.key):
            return self._encode(texts, np.empty((len(texts), self.dim), np.float32))

        def write(path: Path) -> None:
            whole = texts.whole()
            file = np.lib.format.open_memmap(path, "w+", np.float32, (len(whole), self.dim))
            self._encode(whole, file)
            file.flush()
            del self.__dict__["_frozen"]  # training may need its memory

        return np.load(make_once(self.cache / f"{texts.key}.npy", write), mmap_mode="r")[texts.rows]

    def pieces(self, texts: Texts) -> Ragged:
        """Each text's word pieces, with the encoder's marks around them."""
        limit = min(self.max_tokens, self._tokenizer.model_max_length)
        limit = min(limit, getattr(self._config, "max_position_embeddings", limit))
        cut, parts = (self.prefix + text[: _CHARACTERS_A_PIECE * limit] for text in texts), []
        while block := list(islice(cut, _BLOCK_TEXTS)):
            ids = self._tokenizer(block, truncation=True, max_length=limit)["input_ids"]
            parts.append(Ragged.from_lists(ids))
        parts = parts or [Ragged.empty(0)]
        values, lengths = zip(*((part.values, part.lengths) for part in parts), strict=True)
        return Ragged.from_lengths(np.concatenate(values), np.concatenate(lengths))

    def backbone(self, pretrained: bool = True) -> "Backbone":
        """A copy of its own, with the saved weights or without."""
        auto = _transformers().AutoModel
        if pretrained:
            model = self._open(auto, use_safetensors=True, dtype=torch.float32)
        else:
            model = auto.from_config(self._config, dtype=torch.float32)
        return Backbone(model, self.pooling)

    @property
    def dim(self) -> int:
        return self._config.hidden_size

    def save(self, folder: Path, weights: bool = True) -> None:
        (self._frozen.model if weights else self._config).save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
        settings = {name: getattr(self, name) for name in ("max_tokens", "prefix", "pooling")}
        write_json(folder / "reading.json", settings)

    @classmethod
    def load(cls, folder: Path) -> Self:
        Pretrained()  # names the extra if it is not installed
        return cls(folder, **read_json(folder / "reading.json"))

    @torch.inference_mode()
    def _encode(self, texts: Texts, vectors: np.ndarray) -> np.ndarray:
        device = self._frozen.model.device
        interval = 1 if sys.stderr.isatty() else 60
        with tqdm(None, "Encoding", len(texts), False, delay=interval, mininterval=interval) as bar:
            for start in range(0, len(texts), _BLOCK_TEXTS):
                pieces = self.pieces(texts.take(slice(start, start + _BLOCK_TEXTS)))
                for rows in _batches(pieces.lengths, _BATCH_PIECES[device.type]):
                    batch = pieces.take(rows)
                    arguments = (
                        torch.from_numpy(a).to(device) for a in (batch.values, batch.offsets)
                    )
                    vectors[start + rows] = self._frozen(*arguments).cpu().numpy()
                    bar.update(len(rows))
        return vectors

    @cached_property
    def _frozen(self) -> "Backbone":
        device = "cuda" if self.takes_gpu and torch.cuda.is_available() else "cpu"
        # Building a model draws random numbers, which must not depend on what was cached.
        with torch.inference_mode(False), torch.random.fork_rng([]):
            return self.backbone().eval().to(device)

    @cached_property
    def _tokenizer(self) -> Any:
        return self._open(_transformers().AutoTokenizer)

    @cached_property
    def _config(self) -> Any:
        return self._open(_transformers().AutoConfig)

    def _open(self, kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(
                self.folder, local_files_only=True, trust_remote_code=False, **options
            )
        except Exception as error:  # it raises whatever its parsers do
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"{self.folder}: holds no usable encoder ({cause})") from error


class Backbone(nn.Module):
    """From unpadded word pieces to a vector of length 1 for each text."""

    def __init__(self, model: Any, pooling: str) -> None:
        super().__init__()
        self.model, self.pooling = model, pooling
        if getattr(model, "pooler", None) is not None:
            model.pooler = None  # it is unused, and DDP would wait for its gradient
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = onednn.Linear

    def forward(self, pieces: Tensor, offsets: Tensor) -> Tensor:
        lengths = offsets.diff()[:, None]
        mask = torch.arange(max(int(lengths.max()), 1), device=pieces.device) < lengths
        padding = self.model.config.pad_token_id or 0
        ids = torch.full_like(mask, padding, dtype=torch.int64).masked_scatter_(mask, pieces.long())
        states = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        pooled = states[:, 0] if self.pooling == "first" else (states * mask[..., None]).sum(1)
        return F.normalize(pooled.float(), dim=1)


def _batches(lengths: np.ndarray, n_pieces: int) -> Iterator[np.ndarray]:
    """Rows of similar length, longest first."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, n_pieces // max(lengths[order[0]], 1))
        yield order[:size]
        order = order[size:]


def _transformers() -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
