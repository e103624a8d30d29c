"""This module runs a sentence-transformers model on subword tokens that are kept without padding.

Texts are tokenised once, and can then be batched by their length or trained on for many epochs.
"""

import copy
import logging
import math
import operator
import sys
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.encoders import layout
from xmtc.encoders.files import Pretrained
from xmtc.encoders.loading import read_model
from xmtc.errors import InputError, XmtcError
from xmtc.layers import onednn

logger = logging.getLogger(__name__)

_BLOCK_TEXTS = 8192  # This many texts at a time are tokenised.
# A text is cut to this many characters for each token that is read, which saves tokenising the rest
# of a long one. No subword token is nearly this long.
_CHARACTERS_PER_TOKEN = 24
_SAMPLE = "A Sample text."


class Backbone(nn.Module, ABC):
    """A `Backbone` turns a batch of unpadded subword tokens into a unit vector for each text.

    Attributes:
        pipeline: All of the encoder's modules, with its prompt and its limit on a text's length.
        dim: The length of a text's vector.
    """

    dim: int

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.pipeline: Any = model
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = onednn.Linear
        # T5, for one, has a weight under two names, and a safetensors file can hold only one.
        self.register_state_dict_post_hook(_drop_second_names)
        self.register_load_state_dict_pre_hook(_add_second_names)

    @staticmethod
    def read(folder: Path, settings: Pretrained | None = None) -> "Backbone":
        """Read the encoder in `folder`, and apply a job's `settings`. A saved one needs none."""
        try:
            # Building a model draws random numbers, which must not change those of training.
            with torch.inference_mode(False), torch.random.fork_rng([]):
                model = read_model(folder)
                backbone = (_Static if isinstance(model[0], StaticEmbedding) else _Layered)(model)
                if settings:
                    backbone._set_prompt(settings)
                    backbone._set_length(settings)
                backbone.dim = backbone._try_out(folder)
        except XmtcError:
            raise
        except Exception as error:  # The libraries pass on whatever their parsers raise.
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"{folder}: holds no usable encoder ({cause})") from error
        return backbone.eval()

    @property
    @abstractmethod
    def max_tokens(self) -> int:
        """Return the number of subword tokens that are read of a text, with its prompt."""

    @property
    @abstractmethod
    def state_size(self) -> int:
        """Return how many numbers the states of one token have, in all layers together."""

    @property
    def model(self) -> Any:
        """Return the transformer alone, as `transformers` has it, for a network's own use."""
        return self.pipeline[0].model

    @property
    def prompt(self) -> str:
        return self.pipeline.prompts.get(self.pipeline.default_prompt_name, "")

    @cached_property
    def frame(self) -> tuple[int, int]:
        """Return how many tokens come before a text's own, such as the prompt's, and after them."""
        both = self._tokens(["", _SAMPLE], self.max_tokens)
        empty, sample = (row.tolist() for row in np.split(both.values, both.offsets[1:2]))
        before = _n_shared(empty, sample)
        return before, _n_shared(empty[before:][::-1], sample[before:][::-1])

    def tokenise(self, texts: Texts, limit: int | None = None) -> Ragged:
        """Return each text's subword token ids, with the prompt's and the special tokens.

        A text has up to `limit` of them, which is `max_tokens` by default.
        """
        limit = limit or self.max_tokens
        cut, parts = (text[: _CHARACTERS_PER_TOKEN * limit] for text in texts), [Ragged.empty(0)]
        while block := list(islice(cut, _BLOCK_TEXTS)):
            parts.append(self._tokens(block, limit))
        return Ragged.concatenate(parts)

    def forward(self, tokens: Tensor, offsets: Tensor) -> Tensor:
        """Return the vector of each text. It is zero for one that has no token at all."""
        return self.finish(self.pipeline(self.features(tokens.long(), offsets)), offsets)

    def finish(self, outputs: dict[str, Any], offsets: Tensor) -> Tensor:
        """Return a batch's unit vectors, given the outputs of the pipeline's last module."""
        vectors = outputs["sentence_embedding"][:, : self.pipeline.truncate_dim]
        return F.normalize((vectors * (offsets.diff()[:, None] > 0)).float(), dim=1)

    def copy(self, device: str) -> Self:
        """Return a copy with weights of its own. On the device "meta", they take no memory."""
        ready = {id(p): nn.Parameter(p.detach().to(device, copy=True)) for p in self.parameters()}
        tokeniser = self.pipeline.tokenizer
        return copy.deepcopy(self, ready | {id(tokeniser): tokeniser}).to(device)

    def save(self, folder: Path) -> None:
        """Write a sentence-transformers model, whose `encode` gives this one's vectors."""
        self.pipeline.save(str(folder), create_model_card=False, safe_serialization=True)

    @abstractmethod
    def features(self, tokens: Tensor, offsets: Tensor) -> dict[str, Any]:
        """Return a batch in the form that the model's first module takes."""

    @abstractmethod
    def _tokens(self, texts: list[str], limit: int) -> Ragged:
        """Return the token ids of a block of texts, up to `limit` for each."""

    @abstractmethod
    def _capacity(self, folder: Path) -> float:
        """Return the most tokens that the model can read, whatever its authors chose."""

    @abstractmethod
    def _cut_at(self, max_tokens: int) -> None:
        """Have the tokeniser cut each text to this many tokens."""

    def _set_prompt(self, settings: Pretrained) -> None:
        """Make `encoder.prefix` the default prompt. Without one, the authors' default stays."""
        prompts = self.pipeline.prompts
        if settings.prefix:
            prompts["prefix"], self.pipeline.default_prompt_name = settings.prefix, "prefix"
        elif self.pipeline.default_prompt_name is None and any(prompts.values()):
            choices = ", ".join(f"{name} is {text!r}" for name, text in prompts.items() if text)
            logger.warning(
                f"the encoder {settings.name} has prompts but no default, so none is used; to use "
                f"one, give it as encoder.prefix ({choices})"
            )

    def _set_length(self, settings: Pretrained) -> None:
        """Apply `encoder.max_tokens`. Only a value above its default lifts the authors' limit."""
        wanted, intended = settings.max_tokens, self.max_tokens
        limit = self._capacity(settings.folder) if wanted > Pretrained.max_tokens else intended
        self._cut_at(int(min(wanted, max(limit, intended))))
        if wanted > intended:
            logger.warning(
                f"the encoder {settings.name} was made for texts of up to {intended} tokens; with "
                f"encoder.max_tokens={wanted} it reads {self.max_tokens}"
            )

    @torch.no_grad()
    def _try_out(self, folder: Path) -> int:
        """Return the length of a sample's vector, which must be that of sentence-transformers."""
        tokens = self._tokens([_SAMPLE, 2 * _SAMPLE], self.max_tokens).take(np.array([0]))
        vector = self(torch.from_numpy(tokens.values), torch.from_numpy(tokens.offsets))[0]
        meant = self.pipeline.encode(_SAMPLE, normalize_embeddings=True, show_progress_bar=False)
        if not np.allclose(vector.numpy(), meant, atol=1e-3):
            raise InputError(
                f"{folder}: holds an encoder whose vectors xmtc cannot reproduce from a text's "
                "tokens; choose another"
            )
        return len(vector)


class _Layered(Backbone):
    """This backbone starts with a transformer."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__(model)
        options = self.pipeline[0].processing_kwargs
        for group in ("text", "common"):  # A limit that is given here overrules the tokeniser's.
            if limit := options.get(group, {}).pop("max_length", None):
                self._cut_at(limit)
        if self.pipeline.tokenizer.pad_token is None:  # It refuses to pad, even a single text.
            options.setdefault("text", {})["padding"] = False

    @property
    def max_tokens(self) -> int:
        return self.pipeline.max_seq_length

    @property
    def state_size(self) -> int:
        return self.pipeline[0].get_embedding_dimension() * self.pipeline.config.num_hidden_layers

    def _tokens(self, texts: list[str], limit: int) -> Ragged:
        return Ragged.from_lists(self._preprocess(texts, limit)["input_ids"])

    def features(self, tokens: Tensor, offsets: Tensor) -> dict[str, Any]:
        lengths = offsets.diff()[:, None]
        places = torch.arange(max(int(lengths.max()), 1), device=tokens.device)
        is_token = places < lengths
        padding = getattr(self.pipeline.config, "pad_token_id", None) or 0
        ids = tokens.new_full(is_token.shape, padding).masked_scatter_(is_token, tokens)
        # Pooling over no token at all would give infinities.
        mask = is_token | (places == 0)
        features: dict[str, Any] = {"input_ids": ids, "attention_mask": mask.long()}
        if self._token_types:
            features["token_type_ids"] = sum(kind * (ids == id_) for id_, kind in self._token_types)
        return features | self._for_every_text

    @cached_property
    def _sample(self) -> dict[str, Any]:
        return dict(self._preprocess([_SAMPLE], self.max_tokens))

    @property
    def _for_every_text(self) -> dict[str, Any]:
        """Return the inputs that depend on no text, such as the length of the prompt."""
        return {key: value for key, value in self._sample.items() if isinstance(value, int | str)}

    @property
    def _token_types(self) -> set[tuple[int, int]]:
        """Return the special tokens whose type is not 0, as XLNet has one, with their types."""
        ids, types = self._sample["input_ids"][0], self._sample.get("token_type_ids", [[]])[0]
        return {(id_, kind) for id_, kind in zip(ids, types, strict=False) if kind}

    def _preprocess(self, texts: list[str], limit: int) -> Any:
        longer = {"max_length": limit} if limit > self.max_tokens else {}
        unpadded = {
            "text": {"padding": False, **longer},
            "common": {"padding": False, "return_tensors": None},
        }
        return self.pipeline[0].preprocess(texts, self.prompt, processing_kwargs=unpadded)

    def _capacity(self, folder: Path) -> float:
        tokeniser = layout.config(layout.modules(folder)[0].folder / "tokenizer_config.json")
        limits = (
            tokeniser.get("model_max_length"),
            getattr(self.pipeline.config, "max_position_embeddings", None),  # XLNet's is -1.
        )
        return min((limit for limit in limits if limit and limit > 0), default=math.inf)

    def _cut_at(self, max_tokens: int) -> None:
        self.pipeline.max_seq_length = max_tokens


class _Static(Backbone):
    """This backbone starts with the mean of its tokens' fixed vectors, as model2vec's models do."""

    @property
    def max_tokens(self) -> int:
        truncation = self.pipeline.tokenizer.truncation
        return truncation["max_length"] if truncation else sys.maxsize

    @property
    def state_size(self) -> int:
        return 0

    def _tokens(self, texts: list[str], limit: int) -> Ragged:
        prompted = [self.prompt + text for text in texts]
        encodings = self._uncut_tokeniser.encode_batch(prompted, add_special_tokens=False)
        return Ragged.from_lists([encoding.ids[:limit] for encoding in encodings])

    @cached_property
    def _uncut_tokeniser(self) -> Any:
        tokeniser = copy.deepcopy(self.pipeline.tokenizer)
        tokeniser.no_truncation()
        return tokeniser

    def features(self, tokens: Tensor, offsets: Tensor) -> dict[str, Any]:
        return {"input_ids": tokens, "offsets": offsets[:-1].long()}

    def _capacity(self, folder: Path) -> float:
        return math.inf

    def _cut_at(self, max_tokens: int) -> None:
        self.pipeline.tokenizer.enable_truncation(max_tokens)


def _n_shared(first: list[int], second: list[int]) -> int:
    """Return how many tokens two lists have in common at their start."""
    return sum(takewhile(bool, map(operator.eq, first, second)))


def _second_names(module: nn.Module) -> dict[str, str]:
    """Map each further name of a shared weight to its first name."""
    first = {weight: name for name, weight in module.named_parameters()}
    named = module.named_parameters(remove_duplicate=False)
    return {name: first[weight] for name, weight in named if name != first[weight]}


def _drop_second_names(module: nn.Module, state: dict[str, Any], prefix: str, *_: Any) -> None:
    for name in _second_names(module):
        del state[prefix + name]


def _add_second_names(module: nn.Module, state: dict[str, Any], prefix: str, *_: Any) -> None:
    for name, first in _second_names(module).items():
        state[prefix + name] = state[prefix + first]
