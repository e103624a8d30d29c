"""This module cuts long texts into passages, and joins the passages' vectors into one for each."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts

if TYPE_CHECKING:
    from xmtc.encoders.backbone import Backbone

_SHORTEST = 1 / 8  # A text's last words are left unread if they fill at most this of a passage.
FIRST_WEIGHT = 3  # The first passage's tokens count this much, since it tends to state the topic.


class Passages(NamedTuple):
    """`Passages` are the consecutive parts of some texts, each of which an encoder reads alone.

    Attributes:
        tokens: Each passage's subword tokens, with the prompt's and the special tokens.
        weights: For each text, a row with the weight of each of its passages. It has at least one.
    """

    tokens: Ragged
    weights: Ragged

    @classmethod
    def of(cls, texts: Texts, backbone: "Backbone", most: int) -> Self:
        """Return up to `most` passages of each text. The first is what `backbone` reads of it."""
        if most == 1:
            ones = np.ones(len(texts), np.int64)
            return cls(backbone.tokenise(texts), Ragged.from_lengths(ones, ones))
        before, after = backbone.frame
        room = max(backbone.max_tokens - before - after, 1)
        whole = backbone.tokenise(texts, backbone.max_tokens + (most - 1) * room)
        passages, weights, counts = [], [], []
        for row in np.split(whole.values, whole.offsets[1:-1]):
            head, body, tail = np.split(row, [before, len(row) - after])
            starts = [0, *range(room, len(body) - int(_SHORTEST * room), room)]
            parts = [body[start : start + room] for start in starts]
            passages += [np.concatenate([head, part, tail]) for part in parts]
            weights += [FIRST_WEIGHT * room, *map(len, parts[1:])]
            counts.append(len(parts))
        tokens = Ragged.from_lengths(np.concatenate(passages), list(map(len, passages)))
        return cls(tokens, Ragged.from_lengths(np.array(weights, np.float32), counts))

    def join(self, vectors: np.ndarray) -> np.ndarray:
        """Return the weighted mean of each text's vectors, which are rows, at unit length."""
        if len(vectors) == len(self.weights):
            return vectors
        sums = np.add.reduceat(self.weights.values[:, None] * vectors, self.weights.offsets[:-1])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)
