"""This module runs a frozen encoder of BERT's family on a CPU, with 8-bit matrix products.

Each output of a linear layer has its own scale for its weights, and each token has its own range
for its inputs. All else stays in float32, and the embeddings and the pooling are the model's own.
"""

import logging
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from xmtc.data.texts import Texts
from xmtc.encoders.backbone import Backbone
from xmtc.layers import onednn
from xmtc.layers.cpu import bert

logger = logging.getLogger(__name__)

_MODEL_TYPES = ("bert", "camembert", "roberta", "xlm-roberta")
_GELUS = ("gelu", "gelu_new", "gelu_pytorch_tanh")
_WIDEST_STRIP = 64  # Taking the widest makes an encoder suit every machine or none.
_LOWEST_COSINE = 0.995  # This leaves room for texts that fare worse than the samples.
_SAMPLES = (
    "Geology",
    "How long can I keep cooked rice in the fridge?",
    "Die Geschichte der Eisenbahn in Sachsen, 1835 bis 1920",
    "机器学习导论",
    "Net profit rose 12% to $4.5 mln in the third quarter. The company said that demand for its "
    "pumps and valves was strong in Europe, but warned that the price of steel, a strike at two "
    "of its plants and a weaker dollar would hold back its earnings next year.",
)


class Int8Backbone:
    """An `Int8Backbone` gives nearly the vectors of a `Backbone`, in a fraction of its time.

    Args:
        backbone: The encoder, which must be on the CPU whenever this is called.
    """

    @torch.no_grad()
    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone
        self._layers = [_Layer(layer) for layer in backbone.model.encoder.layer]
        _, *self._later_modules = backbone.pipeline
        pooling = self._later_modules[0]
        self._pools_first_token = pooling.pooling_mode == "cls" and pooling.include_prompt

    @classmethod
    def of(cls, backbone: Backbone) -> Self | None:
        """Return the 8-bit form of the encoder. If it has no good one, log why and return None."""
        if not _has_berts_layers(backbone):
            reason = "8-bit products are not implemented for its architecture"
        elif not onednn.has_int8():
            reason = "PyTorch has no fast 8-bit products for this CPU"
        elif (cosine := (fast := cls(backbone.cpu()))._agreement()) >= _LOWEST_COSINE:
            return fast
        else:
            reason = f"8-bit products change its vectors too much (a cosine of {cosine:.3f})"
        logger.info(f"The encoder computes in float32, since {reason}")
        return None

    @torch.no_grad()
    def __call__(self, tokens: Tensor, offsets: Tensor) -> Tensor:
        """Return the vector of each text, as `Backbone.forward` does."""
        features = self._backbone.features(tokens.long(), offsets)
        ids, types = features["input_ids"], features.get("token_type_ids")
        padded = self._backbone.model.embeddings(input_ids=ids, token_type_ids=types)
        is_token = features["attention_mask"].bool()
        states, bounds = padded[is_token].numpy(), np.append(0, is_token.sum(1).cumsum(0).numpy())
        for layer in self._layers[:-1]:
            states = layer(states, bounds)
        if self._pools_first_token:
            padded[:, 0] = torch.from_numpy(self._layers[-1](states, bounds, bounds[:-1]))
        else:
            padded[is_token] = torch.from_numpy(self._layers[-1](states, bounds))
        features["token_embeddings"] = padded
        for module in self._later_modules:
            features = module(features)
        return self._backbone.finish(features, offsets)

    @torch.no_grad()
    def _agreement(self) -> float:
        """Return the lowest cosine between a sample's vector and its vector in float32."""
        tokens = self._backbone.tokenise(Texts.of(_SAMPLES))
        batch = torch.from_numpy(tokens.values), torch.from_numpy(tokens.offsets)
        return float((self(*batch) * self._backbone(*batch)).sum(1).min())


def _has_berts_layers(backbone: Backbone) -> bool:
    """Tell whether the encoder pools the last states of layers that `_Layer` can compute."""
    if [type(module).__name__ for module in backbone.pipeline][:2] != ["Transformer", "Pooling"]:
        return False
    config = backbone.model.config
    return (
        config.model_type in _MODEL_TYPES
        and hasattr(backbone.model, "encoder")
        and config.hidden_act in _GELUS
        and config.num_hidden_layers > 0
        and not config.is_decoder
        and config.hidden_size % _WIDEST_STRIP == config.intermediate_size % _WIDEST_STRIP == 0
    )


class _Layer:
    """A `_Layer` is one of the transformer's layers: self-attention, then a feed-forward net."""

    def __init__(self, layer: Any) -> None:
        heads, first, second = layer.attention.self, layer.attention.output, layer.output
        self.n_heads, scale = heads.num_attention_heads, heads.attention_head_size**-0.5
        weight = torch.cat([scale * heads.query.weight, heads.key.weight, heads.value.weight])
        bias = torch.cat([scale * heads.query.bias, heads.key.bias, heads.value.bias])
        self.project = _Linear(weight, bias)
        self.merge, self.widen, self.narrow = (
            _Linear(part.dense.weight, part.dense.bias)
            for part in (first, layer.intermediate, second)
        )
        self.norms = [
            (norm.weight.detach().numpy(), norm.bias.detach().numpy(), norm.eps)
            for norm in (first.LayerNorm, second.LayerNorm)
        ]

    def __call__(
        self, states: np.ndarray, offsets: np.ndarray, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Return the next states of the tokens in `rows`. It may overwrite `states`."""
        attended = np.empty_like(states)
        bert.attend(self.project(states), offsets, self.n_heads, attended)
        states = states[rows]
        bert.add_and_normalise(states, self.merge(attended[rows]), *self.norms[0])
        changes = self.narrow(self.widen(states, gelu=True))
        bert.add_and_normalise(states, changes, *self.norms[1])
        return states


class _Linear:
    """A `_Linear` is a linear layer that takes and gives floats, but multiplies bytes."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.matrix = onednn.Int8Matrix(weight)
        self.terms = torch.stack([self.matrix.sums, bias]).numpy()

    def __call__(self, inputs: np.ndarray, gelu: bool = False) -> np.ndarray:
        rounded, ranges = np.empty(inputs.shape, np.uint8), np.empty((len(inputs), 2), np.float32)
        bert.to_bytes(inputs, rounded, ranges)
        outputs = self.matrix.product(torch.from_numpy(rounded)).numpy()
        bert.from_bytes(outputs, ranges, self.terms, gelu)
        return outputs
