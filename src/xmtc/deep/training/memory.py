"""Whether a network can be trained in the memory that there is."""

from torch import Tensor

from xmtc.deep.network import Network
from xmtc.errors import Skipped

_GIB = 2**30
_OVERHEAD = _GIB  # the libraries, a batch's activations and a block of logits


def training_bytes(network: Network, sparse: bool) -> int:
    """For one process. `sparse` says that tables of vectors get gradients for few of their rows."""
    tables: list[Tensor] = [module.weight for module in network.word_vectors]
    tables += [network.output.linear.weight] if network.sampled_labels else []
    copies = 3 + bool(network.averaging)  # the weights, Adam's two moments and the average
    return _OVERHEAD + sum(
        4 * weight.numel() * (copies + (not sparse or all(weight is not t for t in tables)))
        for weight in network.parameters()
    )


def require_room(network: Network, needed: int, available: int, where: str) -> None:
    """`network` may be on the meta device."""
    if needed > available:
        smaller = " or ".join(f"model.{name}" for name in network.size_settings)
        remedies = [f"lower {smaller}"] if smaller else []
        remedies += ["set model.averaging=0"] if network.averaging else []
        remedies += ["lower vocabulary.max_words"]
        raise Skipped(
            f"training needs about {needed / _GIB:,.1f} GiB, and {where} has "
            f"{available / _GIB:,.1f}; {', or '.join(remedies)}"
        )
