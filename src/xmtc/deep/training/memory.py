"""This module estimates the memory that a network's training needs on one device."""

import numpy as np
import torch
from pytorch_lightning import Trainer

from xmtc.data.documents import Documents
from xmtc.deep.datamodule import Batches, Limit, SimilarLengths, ranking_batches
from xmtc.deep.network import Network
from xmtc.deep.training.plan import Plan
from xmtc.errors import Skipped, XmtcError
from xmtc.layers import distributed
from xmtc.methods.base import Task

_GIB = 2**30
_GPU_OVERHEAD = _GIB  # an allowance for the buffers of CUDA's libraries, and for torch's cache
_RANKING_SHARE = 0.5  # Without gradients, a token takes at most this share of its training memory.


def training_bytes(network: Network, plan: Plan, tokens: float) -> int:
    """Return about how many bytes a CPU process needs, for documents of so many tokens on average.

    The network must not be split yet, and may be on the meta device.
    """
    return _state_bytes(network, plan) + network.activation_bytes(tokens)


def gpu_bytes(network: Network, plan: Plan, task: Task) -> int:
    """Return about how many bytes a process's tensors take on a GPU, at their peak.

    The peak comes with the largest batch, or in an unfused step of Adam, which needs two temporary
    copies of the parameter that it is updating.
    """
    train, val = (_lengths(network, part) for part in (task.train, task.val))
    training = SimilarLengths(train, network.batch_size, task.seed)
    known = np.concatenate([train, val])  # They stand in for the test set too.
    ranking = ranking_batches(known, limit=Limit.for_gpu(network.batch_size))
    n_tokens = max(
        max(train[rows].sum() for rows in training),
        _RANKING_SHARE * max(known[rows].sum() for rows in ranking),
    )
    # A network that pads has as many places for each document as the batch's longest one needs.
    batch = network.activation_bytes(train.max()) + int(network.token_bytes() * n_tokens)
    largest = 4 * max(_held(network, plan, weight) for weight in network.parameters())
    if plan.accumulates:  # A batch's gradient is whole before it is added to the earlier ones.
        batch += largest
    return _state_bytes(network, plan) + max(batch, 0 if plan.fused else 2 * largest)


def weight_bytes(network: Network) -> int:
    """Return the size of the whole network's weights."""
    return 4 * sum(weight.numel() for weight in network.parameters())


def require_gpu_room(network: Network, task: Task, trainer: Trainer) -> int:
    """Return `gpu_bytes`, or raise an error with the settings to change if they do not fit.

    A job that is too large for its GPU is `Skipped`. One whose GPU is only busy fails instead, so
    that its sweep does not count as complete.

    All ranks must come to the same verdict, or some would wait for the others. So until they have
    met, only the size of a GPU counts. After that, the least free memory of any rank does.
    """
    plan = Plan.of(network, trainer, task.train.labels.shape[1])
    device, tensors = trainer.strategy.root_device, gpu_bytes(network, plan, task)
    total = torch.cuda.get_device_properties(device).total_memory
    if (needed := tensors + _GPU_OVERHEAD) > total:
        raise Skipped(
            f"training needs about {needed / _GIB:,.1f} GiB, and the GPU has {total / _GIB:,.1f}; "
            f"{_remedies(network, task, plan)}"
        )
    have_met = distributed.place()[1] == trainer.world_size
    if have_met and tensors > (free := min(distributed.gather(_free_bytes(device)))):
        raise XmtcError(
            f"training needs at least {tensors / _GIB:,.1f} GiB, and the GPU has "
            f"{free / _GIB:,.1f} free of {total / _GIB:,.1f}; wait until other programs leave the "
            f"GPU, or {_remedies(network, task, plan)}"
        )
    return tensors


def _remedies(network: Network, task: Task, plan: Plan) -> str:
    """Name the changes to the settings that would lower the memory on a GPU."""
    names = dict.fromkeys([*network.size_settings, "batch_size"])
    remedies = [f"lower {' or '.join(f'model.{name}' for name in names)}"]
    longest = max(_lengths(network, part).max(initial=0) for part in (task.train, task.val))
    if longest > Limit.for_gpu(network.batch_size).tokens and network.token_bytes():
        remedies.insert(0, f"set model.max_tokens, since a document has {longest:,} tokens")
    if network.averaging:
        remedies.append("set model.averaging=0")
    if network.output.can_shard and not network.label_shards:
        devices = "" if plan.n_processes > 1 else " on several GPUs"
        remedies.append(f"set model.label_shards=true{devices}")
    return ", or ".join([*remedies, "lower vocabulary.max_words"])


def _free_bytes(device: torch.device) -> int:
    """Return the GPU's free memory, which includes the unused blocks in this process's cache."""
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def _state_bytes(network: Network, plan: Plan) -> int:
    """Return the size of the weights and of their copies. Sparse gradients take next to none."""
    tables = [module.weight for module in network.word_vectors]
    if plan.sampled_labels:
        tables += network.output.label_parameters()
    n_values = 0
    for weight in network.parameters():
        copies, held = 1 + bool(network.averaging), _held(network, plan, weight)
        if not weight.requires_grad:
            n_values += copies * held
            continue
        copies += 2  # Adam's two moments
        if not (plan.sparse and any(weight is table for table in tables)):
            copies += 1  # a dense gradient
        if plan.n_processes > 1 and held == weight.numel():
            copies += 1  # the bucket in which DDP averages the gradient, which a shard lacks
        n_values += copies * held
    return 4 * n_values


def _held(network: Network, plan: Plan, weight: torch.Tensor) -> int:
    """Return how many of a parameter's values one process holds, which shards make fewer."""
    is_split = any(weight is rows for rows in network.output.label_parameters())
    return weight.numel() // plan.n_shards if is_split else weight.numel()


def _lengths(network: Network, documents: Documents) -> np.ndarray:
    return Batches(documents, network.max_tokens).lengths
