"""These layers give each token of a batch a state, by a convolution or by a bidirectional LSTM.

Both take the vectors of the batch's distinct words, each token's `index` among those, and the
`offsets` at which the documents start. Both return the states without padding, (tokens, width).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.layers.groups import count_out
from xmtc.layers.onednn import linear, with_round_rows


class Convolution(nn.Module):
    """A token's state is the tanh of the filters' responses to the window around it.

    A window sees zero vectors beyond the ends of its document. One of even size has one more word
    before its token than after it.

    Args:
        dim: The dimension of the word vectors.
        filters: The number of filters, which is the `width` of a state.
        window: The number of words in a window.
    """

    def __init__(self, dim: int, filters: int, window: int) -> None:
        super().__init__()
        self.width = filters
        self.weight = nn.Parameter(torch.empty(window, filters, dim))
        self.bias = nn.Parameter(torch.zeros(filters))
        bound = (6 / (window * (dim + filters))) ** 0.5  # Glorot and Bengio's
        nn.init.uniform_(self.weight, -bound, bound)

    def forward(self, vectors: Tensor, index: Tensor, offsets: Tensor) -> Tensor:
        """Multiply each distinct word with the filters once, and add up each window's products."""
        window = len(self.weight)
        taps = torch.arange(window, device=index.device)
        # Row `word * window + tap` has that word's product with the filters of that tap.
        vectors = with_round_rows(vectors, 1)  # The last word stands for any beyond the ends.
        products = linear(vectors, self.weight.flatten(0, 1)).view(-1, self.width)
        # The documents are laid out in one line, with a window of that last word between them.
        starts = torch.arange(len(index), device=index.device)
        starts += window * torch.repeat_interleave(offsets.diff(), output_size=len(index))
        line = index.new_full((len(index) + window * len(offsets),), len(vectors) - 1)
        line[window // 2 :][starts] = index
        rows = line.unfold(0, window, 1)[starts] * window + taps  # (tokens, window)
        return (F.embedding_bag(rows, products, mode="sum") + self.bias).tanh()


class BiLSTM(nn.Module):
    """A token's state is that of an LSTM that reads forwards, beside one that reads backwards.

    Each LSTM gets its documents padded at the far end, so that no state depends on the padding.
    PyTorch's packed sequences would do the same, but are several times slower on a CPU.

    Args:
        dim: The dimension of the word vectors.
        units: The number of units in each direction, which is half the `width` of a state.
    """

    def __init__(self, dim: int, units: int) -> None:
        super().__init__()
        self.width = 2 * units
        self.forwards, self.backwards = nn.LSTM(dim, units), nn.LSTM(dim, units)

    def forward(self, vectors: Tensor, index: Tensor, offsets: Tensor) -> Tensor:
        document, place = count_out(lengths := offsets.diff())
        shape = max(int(lengths.max()), 1), len(lengths)
        vectors, states = F.pad(vectors, (0, 0, 0, 1)), []
        for lstm, step in [(self.forwards, place), (self.backwards, lengths[document] - 1 - place)]:
            words = index.new_full(shape, len(vectors) - 1).index_put((step, document), index)
            outputs = _read(lstm, F.embedding(words, vectors)).flatten(0, 1)
            states.append(outputs.index_select(0, step * len(lengths) + document))
        return torch.cat(states, dim=1)


class Opening(nn.Module):
    """This layer multiplies each token's state by learned factors for its place in the document.

    Args:
        n_places: The number of places at the start that have their own factors. The rest share one.
        width: The number of values in a state.
    """

    def __init__(self, n_places: int, width: int) -> None:
        super().__init__()
        self.factors = nn.Parameter(torch.ones(n_places + 1, width))

    def forward(self, states: Tensor, offsets: Tensor) -> Tensor:
        _, place = count_out(offsets.diff())
        return states * F.embedding(place.clamp(max=len(self.factors) - 1), self.factors)


def _read(lstm: nn.LSTM, inputs: Tensor) -> Tensor:
    """Return the LSTM's states. On a CPU they have its weights' type, whatever the autocast."""
    lstm.flatten_parameters()  # cuDNN wants them in one buffer, which a moving average undoes.
    with torch.autocast("cpu", enabled=False):  # oneDNN's 16-bit LSTM needs AVX-512.
        return lstm(inputs.to(next(lstm.parameters()).dtype))[0]
