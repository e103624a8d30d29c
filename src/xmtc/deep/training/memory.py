"""This module estimates the memory that training needs, and skips a job that would not fit."""

from xmtc.deep.network import Network
from xmtc.deep.training.plan import Plan
from xmtc.errors import Skipped

_GIB = 2**30
_OVERHEAD = _GIB  # an allowance for the libraries, a batch's activations and a block of logits


def training_bytes(network: Network, plan: Plan) -> int:
    """Return an estimate of the memory that one process needs to train the network.

    Sparse gradients take next to no memory. With label shards, a process holds only its share of
    the head. The network must not be split yet, and may be on the meta device.
    """
    by_label = network.output.label_parameters()
    tables = [module.weight for module in network.word_vectors]
    if plan.sampled_labels:
        tables += by_label
    n_values = 0
    for weight in network.parameters():
        copies = 3  # the weights and Adam's two moments
        if network.averaging:
            copies += 1
        if not (plan.sparse and any(weight is table for table in tables)):
            copies += 1  # a dense gradient
        n_parts = plan.n_shards if any(weight is rows for rows in by_label) else 1
        n_values += copies * weight.numel() // n_parts
    return _OVERHEAD + 4 * n_values


def require_room(network: Network, needed: int, available: int, where: str, n_devices: int) -> None:
    """Raise `Skipped`, with the settings to lower, if `needed` bytes exceed those `available`.

    `where` names what has the memory, such as "the GPU". The network may be on the meta device.
    """
    if needed > available:
        smaller = " or ".join(f"model.{name}" for name in network.size_settings)
        remedies = [f"lower {smaller}"] if smaller else []
        if network.averaging:
            remedies.append("set model.averaging=0")
        if n_devices > 1 and network.output.can_shard and not network.label_shards:
            remedies.append("set model.label_shards=true")
        remedies.append("lower vocabulary.max_words")
        raise Skipped(
            f"training needs about {needed / _GIB:,.1f} GiB, and {where} has "
            f"{available / _GIB:,.1f}; {', or '.join(remedies)}"
        )
