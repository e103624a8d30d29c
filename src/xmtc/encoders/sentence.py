"""This module runs a pretrained encoder, which turns each text into one vector."""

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

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.encoders.files import Pretrained, require_transformers
from xmtc.errors import InputError
from xmtc.files import fingerprint, make_once, read_json, write_json
from xmtc.layers import onednn
from xmtc.support import devices
from xmtc.support.progress import progress_bar
from xmtc.support.sources import source_fingerprint

_BLOCK_TEXTS = 8192  # This many texts at a time are tokenised and sorted by length.
_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768}
# A text is cut to this many characters for each token that is read, which saves tokenising the rest
# of a long one. No subword token is nearly this long.
_CHARACTERS_PER_TOKEN = 24


@dataclass(frozen=True)
class SentenceEncoder:
    """A `SentenceEncoder` is a frozen transformer that turns texts into sentence vectors.

    Args:
        folder: A model in Hugging Face's layout.
        max_tokens: The number of subword tokens that are read of each text.
        prefix: A string that is put before each text.
        pooling: "mean" averages the tokens' last hidden states, and "first" takes the first one.
        cache: The folder in which the vectors of whole datasets are cached, if any.
        device: The device that it runs on, by a name that `devices.choose` takes.
    """

    folder: Path
    max_tokens: int
    prefix: str
    pooling: str
    cache: Path | None = None
    device: str = "auto"

    @classmethod
    def of(cls, files: Pretrained, cache_dir: Path, device: str = "auto") -> Self:
        """Return the encoder that `files` names, which keeps its vectors under `cache_dir`."""
        key = fingerprint(files.content_fingerprint(cache_dir), source_fingerprint(__name__))
        settings = files.max_tokens, files.prefix, files.pooling
        return cls(files.folder, *settings, cache_dir / "vectors" / key, device)

    def vectors(self, texts: Texts) -> np.ndarray:
        """Return a matrix of shape (texts, dim) whose rows have unit length."""
        if not (self.cache and texts.key):
            return self._encode(texts, np.empty((len(texts), self.dim), np.float32))
        return np.load(self.encode_dataset(texts), mmap_mode="r")[texts.rows]

    def encode_dataset(self, texts: Texts) -> Path:
        """Encode the whole dataset that `texts` are part of, once, and return the vectors' file."""
        assert self.cache is not None

        def write(path: Path) -> None:
            whole = texts.whole()
            file = np.lib.format.open_memmap(path, "w+", np.float32, (len(whole), self.dim))
            self._encode(whole, file)
            file.flush()
            del self.__dict__["_frozen"]  # Drop the cached model, since training may need the room.

        return make_once(self.cache / f"{texts.key}.npy", write)

    def tokenise(self, texts: Texts) -> Ragged:
        """Return each text's subword token ids, with the encoder's special tokens around them."""
        limit = min(self.max_tokens, self._tokenizer.model_max_length)
        limit = min(limit, getattr(self._config, "max_position_embeddings", limit))
        cut, parts = (self.prefix + text[: _CHARACTERS_PER_TOKEN * limit] for text in texts), []
        while block := list(islice(cut, _BLOCK_TEXTS)):
            ids = self._tokenizer(block, truncation=True, max_length=limit)["input_ids"]
            parts.append(Ragged.from_lists(ids))
        parts = parts or [Ragged.empty(0)]
        values, lengths = zip(*((part.values, part.lengths) for part in parts), strict=True)
        return Ragged.from_lengths(np.concatenate(values), np.concatenate(lengths))

    def backbone(self, pretrained: bool = True) -> "Backbone":
        """Build a new copy of the transformer, with its pretrained weights or random ones."""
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
        """Write the tokeniser and the config, and the weights unless the caller saves its own."""
        (self._frozen.model if weights else self._config).save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
        settings = {name: getattr(self, name) for name in ("max_tokens", "prefix", "pooling")}
        write_json(folder / "reading.json", settings)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        require_transformers()
        return cls(folder, **read_json(folder / "reading.json"), device=device)

    @torch.inference_mode()
    def _encode(self, texts: Texts, vectors: np.ndarray) -> np.ndarray:
        """Fill `vectors` with a row for each text, and return it."""
        device = self._frozen.model.device
        with progress_bar("Encoding", len(texts), leave=False, delay=1) as bar:
            for start in range(0, len(texts), _BLOCK_TEXTS):
                tokens = self.tokenise(texts.take(slice(start, start + _BLOCK_TEXTS)))
                for rows in _batches(tokens.lengths, _BATCH_TOKENS[device.type]):
                    batch = tokens.take(rows)
                    arguments = (
                        torch.from_numpy(a).to(device) for a in (batch.values, batch.offsets)
                    )
                    vectors[start + rows] = self._frozen(*arguments).cpu().numpy()
                    bar.update(len(rows))
        return vectors

    @cached_property
    def _frozen(self) -> "Backbone":
        device = devices.choose(self.device)
        # Building a model draws random numbers. Training must get the same random numbers
        # whether or not the vectors were cached.
        with torch.inference_mode(False), torch.random.fork_rng([]):
            return self.backbone().eval().to(device)

    @cached_property
    def _tokenizer(self) -> Any:
        return self._open(_transformers().AutoTokenizer)

    @cached_property
    def _config(self) -> Any:
        return self._open(_transformers().AutoConfig)

    def _open(self, kind: Any, **options: Any) -> Any:
        """Load a model, a tokeniser or a config from the folder. `kind` is its Auto class."""
        try:
            return kind.from_pretrained(
                self.folder, local_files_only=True, trust_remote_code=False, **options
            )
        except Exception as error:  # transformers passes on whatever its parsers raise.
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"{self.folder}: holds no usable encoder ({cause})") from error


class Backbone(nn.Module):
    """A `Backbone` turns a batch of unpadded subword tokens into a unit vector for each text."""

    def __init__(self, model: Any, pooling: str) -> None:
        super().__init__()
        self.model, self.pooling = model, pooling
        if getattr(model, "pooler", None) is not None:
            model.pooler = None  # It is unused, and DDP would wait for its gradient.
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = onednn.Linear

    def forward(self, tokens: Tensor, offsets: Tensor) -> Tensor:
        lengths = offsets.diff()[:, None]
        mask = torch.arange(max(int(lengths.max()), 1), device=tokens.device) < lengths
        padding = self.model.config.pad_token_id or 0
        ids = torch.full_like(mask, padding, dtype=torch.int64).masked_scatter_(mask, tokens.long())
        states = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        pooled = states[:, 0] if self.pooling == "first" else (states * mask[..., None]).sum(1)
        return F.normalize(pooled.float(), dim=1)


def _batches(lengths: np.ndarray, n_tokens: int) -> Iterator[np.ndarray]:
    """Yield batches of rows of similar length, longest first, of about `n_tokens` each."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, n_tokens // max(lengths[order[0]], 1))
        yield order[:size]
        order = order[size:]


def _transformers() -> Any:
    """Import and return `transformers`, with its warnings and progress bars turned off."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
