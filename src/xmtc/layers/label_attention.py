"""This module holds the head in which each label reads the text in its own way."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require_choice
from xmtc.layers.cpu.attention import attend
from xmtc.layers.groups import count_out
from xmtc.layers.head import Head
from xmtc.layers.onednn import Linear

_RANKING_FLOATS = 1 << 24  # Ranking takes so few documents at once that a tensor has about so many.


class Text(NamedTuple):
    """A `Text` is a batch as `LabelAttention` takes it.

    Attributes:
        states: The tokens' states, (tokens, width).
        offsets: The token at which each document starts, followed by the number of tokens.
        shortlist: The labels that each document is scored for, (documents, size), with -1 in any
            empty place. None stands for all labels.
        priors: A logarithm to add to that of each shortlisted label's probability when ranking.
    """

    states: Tensor
    offsets: Tensor
    shortlist: Tensor | None = None
    priors: Tensor | None = None

    def split(self, size: int) -> Iterator[Self]:
        """Yield the batch in parts of `size` documents."""
        for first in range(0, len(self.offsets) - 1, size):
            offsets, lists = self.offsets[first : first + size + 1], (self.shortlist, self.priors)
            parts = (None if rows is None else rows[first : first + size] for rows in lists)
            yield type(self)(self.states[offsets[0] : offsets[-1]], offsets - offsets[0], *parts)


class LabelAttention(Head):
    """Each label's query weighs the tokens by a softmax, and their mean state gives its logit.

    Args:
        width: The number of values in a token's state.
        n_labels: The number of labels.
        key_width: If given, a token's key is the tanh of a projection of its state to this many
            values. Otherwise it is the state itself.
        shared_layers: If given, the logits come from one network for all labels, with hidden
            layers of these sizes. Otherwise each label has its own output weights and bias.
        loss: "bce" (binary cross-entropy) or "softmax".

    Attributes:
        sparse: Whether the labels' rows get a sparse gradient, when only a shortlist is scored.
    """

    def __init__(
        self,
        width: int,
        n_labels: int,
        key_width: int | None,
        shared_layers: Sequence[int] | None,
        loss: str,
    ) -> None:
        super().__init__()
        require_choice("model.loss", loss, ("bce", "softmax"))
        self.is_softmax, self.sparse = loss == "softmax", False
        self.keys: nn.Module = nn.Identity()
        if key_width:
            self.keys = nn.Sequential(Linear(width, key_width, bias=False), nn.Tanh())
        self.queries = nn.Parameter(torch.empty(n_labels, key_width or width))
        self.shared = None if shared_layers is None else _network([width, *shared_layers])
        if self.shared is None:
            self.weight = nn.Parameter(torch.empty(n_labels, width))
            self.bias = nn.Parameter(torch.zeros(n_labels))
        for matrix in self.parameters():
            if matrix.dim() == 2:
                nn.init.xavier_uniform_(matrix)

    def logits(self, text: Text) -> Tensor:
        """Return the logit of each label, or of each place of the shortlist, (documents, labels).

        An empty place has the lowest logit that there is.
        """
        keys, labels = self.keys(text.states), text.shortlist
        is_plain = keys.is_cpu and keys.dtype == self.queries.dtype == torch.float32
        is_plain &= not torch.is_autocast_enabled("cpu")
        if is_plain and labels is None and self.shared is None:
            return attend(keys, text.states, text.offsets, self.queries, self.weight) + self.bias
        logits = self._padded_logits(keys, text).float()
        return logits if labels is None else logits.masked_fill(labels < 0, -1e30)

    def loss(self, text: Text, target: Tensor, documents: Tensor) -> Tensor:
        """Return the cross-entropy over the scored labels, averaged over the documents."""
        logits, (rows, columns) = self.logits(text), target.indices()
        if text.shortlist is not None:
            pairs, columns = (text.shortlist[rows] == columns[:, None]).nonzero().T
            rows = rows[pairs]
        if not self.is_softmax:
            return (F.softplus(logits).sum() - logits[rows, columns].sum()) / len(logits)
        shares = 1 / torch.bincount(rows, minlength=len(logits))[rows]
        return -(logits.log_softmax(1)[rows, columns] * shares).sum() / len(logits)

    def top(self, text: Text, k: int) -> tuple[Tensor, Tensor]:
        """Return the ids and the scores of each document's best k labels, best first."""
        n_scored = len(self.queries) if text.shortlist is None else text.shortlist.shape[1]
        each = max(n_scored, text.states.shape[1]) * max(
            int(text.offsets.diff().max()), text.states.shape[1]
        )
        parts = [self._top(part, k) for part in text.split(max(_RANKING_FLOATS // each, 1))]
        labels, scores = map(torch.cat, zip(*parts, strict=True))
        return labels, scores

    @torch.no_grad()
    def start_from_prior(self, counts: Tensor, n_documents: int) -> None:
        """Set the biases so that they alone predict each label's frequency, or the mean one."""
        shares = (counts + 0.5) / (n_documents + 1)
        if self.shared is None:
            self.bias.copy_(shares.log() if self.is_softmax else shares.logit())
        else:
            self.shared[-1].get_parameter("bias").fill_(shares.mean().logit())

    def _top(self, text: Text, k: int) -> tuple[Tensor, Tensor]:
        logits = self.logits(text)
        logarithms = logits.log_softmax(1) if self.is_softmax else F.logsigmoid(logits.double())
        if text.priors is not None:
            logarithms = logarithms + text.priors
        best, places = (part[:, :k] for part in logarithms.sort(descending=True, stable=True))
        labels = places if text.shortlist is None else text.shortlist.gather(1, places)
        return labels, best.exp().float().masked_fill(labels < 0, -torch.inf)

    def _padded_logits(self, keys: Tensor, text: Text) -> Tensor:
        """Compute the logits in plain PyTorch, with each document padded to the longest."""
        document, place = count_out(lengths := text.offsets.diff())
        shape = len(lengths), max(int(lengths.max()), 1)

        def padded(rows: Tensor) -> Tensor:
            room = rows.new_zeros(shape[0] * shape[1], rows.shape[1])
            return room.index_copy(0, document * shape[1] + place, rows).unflatten(0, shape)

        states = padded(text.states)  # (documents, tokens, width)
        keys = states if keys is text.states else padded(keys)
        scores = self._rows(self.queries, text) @ keys.mT  # (documents, labels, tokens)
        # A document without tokens attends to one place of padding, whose state is zero.
        is_padding = torch.arange(shape[1], device=lengths.device) >= lengths.clamp(min=1)[:, None]
        attention = scores.masked_fill(is_padding[:, None], -torch.inf).softmax(2)
        if self.shared is not None:
            return self.shared(attention.to(states) @ states).squeeze(2)
        logits = (attention * (self._rows(self.weight, text) @ states.mT)).sum(2)
        return logits + (self.bias if text.shortlist is None else self.bias[text.shortlist])

    def _rows(self, matrix: Tensor, text: Text) -> Tensor:
        """Return the rows of the scored labels: the whole matrix, or some for each document."""
        if text.shortlist is None:
            return matrix
        labels, index = text.shortlist.clamp(min=0).unique(return_inverse=True)
        return F.embedding(index, F.embedding(labels, matrix, sparse=self.sparse))


def _network(sizes: Sequence[int]) -> nn.Sequential:
    """Return a ReLU network with layers of these sizes, from the inputs on, and one output."""
    hidden = [layer for pair in pairwise(sizes) for layer in (Linear(*pair), nn.ReLU())]
    return nn.Sequential(*hidden, Linear(sizes[-1], 1))
