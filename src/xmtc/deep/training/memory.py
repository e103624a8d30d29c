"""This module estimates the memory that a network's training needs on one device."""

from xmtc.deep.network import Network
from xmtc.deep.training.plan import Plan
from xmtc.errors import Skipped

_GIB = 2**30
_GPU_OVERHEAD = _GIB  # an allowance for CUDA's own memory, and for the blocks that torch caches


def training_bytes(network: Network, plan: Plan, tokens: float) -> int:
    """Return about how many bytes one process needs, for documents of so many tokens on average.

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
    return 4 * n_values + network.activation_bytes(tokens)


def weight_bytes(network: Network) -> int:
    """Return the size of the whole network's weights."""
    return 4 * sum(weight.numel() for weight in network.parameters())


def require_gpu_room(network: Network, needed: int, available: int, n_devices: int) -> None:
    """Raise `Skipped`, with the settings to change, if `needed` bytes do not fit on a GPU."""
    if (needed := needed + _GPU_OVERHEAD) > available:
        smaller = " or ".join(f"model.{name}" for name in network.size_settings)
        remedies = [f"lower {smaller}"] if smaller else []
        if network.averaging:
            remedies.append("set model.averaging=0")
        if network.output.can_shard and not network.label_shards:
            devices = "" if n_devices > 1 else " on several GPUs"
            remedies.append(f"set model.label_shards=true{devices}")
        remedies.append("lower vocabulary.max_words")
        raise Skipped(
            f"training needs about {needed / _GIB:,.1f} GiB, and the GPU has "
            f"{available / _GIB:,.1f}; {', or '.join(remedies)}"
        )
