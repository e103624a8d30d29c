"""This module estimates the memory that training needs, and skips a job that would not fit."""

from torch import Tensor

from xmtc.deep.network import Network
from xmtc.errors import Skipped

_GIB = 2**30
_OVERHEAD = _GIB  # an allowance for the libraries, a batch's activations and a block of logits


def training_bytes(network: Network, sparse: bool) -> int:
    """Return an estimate of the memory that one process needs to train the network.

    `sparse` says that the word vectors get sparse gradients, which take next to no memory. Under a
    sampled loss, so does the output layer.
    """
    tables: list[Tensor] = [module.weight for module in network.word_vectors]
    if network.sampled_labels:
        tables.append(network.output.linear.weight)
    n_values = 0
    for weight in network.parameters():
        copies = 3  # the weights and Adam's two moments
        if network.averaging:
            copies += 1
        if not (sparse and any(weight is table for table in tables)):
            copies += 1  # a dense gradient
        n_values += copies * weight.numel()
    return _OVERHEAD + 4 * n_values


def require_room(network: Network, needed: int, available: int, where: str) -> None:
    """Raise `Skipped`, with the settings to lower, if `needed` bytes exceed those `available`.

    `where` names what has the memory, such as "the GPU". The network may be on the meta device.
    """
    if needed > available:
        smaller = " or ".join(f"model.{name}" for name in network.size_settings)
        remedies = [f"lower {smaller}"] if smaller else []
        if network.averaging:
            remedies.append("set model.averaging=0")
        remedies.append("lower vocabulary.max_words")
        raise Skipped(
            f"training needs about {needed / _GIB:,.1f} GiB, and {where} has "
            f"{available / _GIB:,.1f}; {', or '.join(remedies)}"
        )
