"""This module saves and restores the state of a network whose head is split by label.

Saved weights are whole, so that one process can load them. A checkpoint is not, because it is
several times as large. Rank 0's file has only its own shard, and each other rank adds a file.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch import Tensor

from xmtc.deep.network import Network
from xmtc.deep.training.averaging import MovingAverage
from xmtc.deep.training.files import read_state, write_state
from xmtc.errors import require
from xmtc.layers import distributed


def joined(network: Network) -> dict[str, Tensor]:
    """Return the whole of each sharded parameter to rank 0, by name. All ranks must call this.

    The other ranks get no parameters, and neither does a network without shards.
    """
    wholes = {name: distributed.collect_shares(p.detach()) for name, p in network.shards.items()}
    return {name: whole for name, whole in wholes.items() if whole is not None}


def load_whole_state(network: Network, state: dict[str, Tensor]) -> None:
    """Give every rank its part of the `state` that rank 0 passes. The other ranks pass none."""
    if state:
        network.load_state_dict(state | network.shards)
    for name, shard in network.shards.items():
        distributed.deal_shares(state.get(name), shard.detach())
    follow_first(network)


def follow_first(network: Network) -> None:
    """Overwrite every rank's weights and buffers with those of rank 0, except for the shards."""
    shards = network.shards
    distributed.follow_first(v for name, v in network.state_dict().items() if name not in shards)


def write_own_part(checkpoint: dict[str, Any], network: Network, path: Path) -> None:
    """Write this rank's shard of a checkpoint, before rank 0 writes the rest to `path`.

    The file's name holds the step. So the earlier checkpoint stays complete until `path` is
    replaced, whenever the job is killed.
    """
    trainer, shards = network.trainer, network.shards
    optimised = [p for group in trainer.optimizers[0].param_groups for p in group["params"]]
    indices = [i for i, p in enumerate(optimised) if any(p is shard for shard in shards.values())]
    checkpoint["shards"] = {"count": trainer.world_size, "names": list(shards), "indices": indices}
    if not trainer.is_global_zero:
        values = [holder[key] for holder, key in _sharded_entries(checkpoint)]
        write_state(_own_file(path, trainer.global_step), values)
    trainer.strategy.barrier()


def read_own_part(checkpoint: dict[str, Any], path: Path) -> None:
    """Replace rank 0's shard by this rank's, in the checkpoint that was read from `path`."""
    (rank, count), saved = distributed.place(), checkpoint["shards"]["count"]
    require(
        saved == count,
        f"the checkpoint has {saved} label shards, so it cannot resume on {count} devices; "
        f"use {saved} devices again, or delete {path.parent}",
    )
    if rank > 0:
        values = read_state(_own_file(path, checkpoint["global_step"]))
        for (holder, key), value in zip(_sharded_entries(checkpoint), values, strict=True):
            holder[key] = value


def remove_earlier_parts(path: Path, step: int) -> None:
    """Delete this rank's files, except that of the checkpoint at `step`."""
    for file in path.parent.glob(_own_file(path, "*").name):
        if file != _own_file(path, step):
            file.unlink()


def _own_file(path: Path, step: int | str) -> Path:
    return path.with_suffix(f".rank{distributed.place()[0]}.step{step}{path.suffix}")


def _sharded_entries(checkpoint: dict[str, Any]) -> Iterator[tuple[dict, Any]]:
    """Yield the dictionary and the key of each of a shard's weights, averages and Adam states."""
    average = checkpoint["callbacks"].get(MovingAverage.__qualname__)
    for name in checkpoint["shards"]["names"]:
        yield checkpoint["state_dict"], name
        if average:
            yield average["average"], name
    for index in checkpoint["shards"]["indices"]:
        yield checkpoint["optimizer_states"][0]["state"], index
