"""This module decides which cores and GPUs a job gets, and which of its nodes this one is."""

import logging
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from omegaconf import DictConfig

from xmtc.errors import SettingError, require
from xmtc.runs.config import Config
from xmtc.support import machine
from xmtc.support.settings import read
from xmtc.training.settings import TrainerSettings

logger = logging.getLogger(__name__)

_PORTS = range(20_000, 32_000)  # These lie below the ports that the system hands out.


@dataclass(frozen=True)
class Placement:
    """A `Placement` says what a job's process gets of the machine.

    Attributes:
        threads: The number of cores, which holds unless the config sets `threads`.
        node: The rank of this node. Only node 0 writes the run's folder.
        environment: Variables to add to the environment of the job's process.
    """

    threads: int = field(default_factory=machine.usable_cores)
    node: int = 0
    environment: dict[str, str] = field(default_factory=dict)


@contextmanager
def placed(config: Config, launcher: DictConfig, sweep: Path | None) -> Iterator[Placement]:
    """Yield the job's placement. In a parallel sweep, its GPUs are held until the block ends."""
    if sweep and "n_jobs" in launcher:  # The launcher is joblib's.
        from joblib import effective_n_jobs

        threads = max(1, machine.usable_cores() // effective_n_jobs(launcher.n_jobs))
        with _reserved_gpus(config, sweep) as environment:
            yield Placement(threads, environment=environment)
    elif config.trainer and config.trainer.num_nodes > 1:
        by_submitit = bool(sweep) and "submitit_folder" in launcher
        yield _among_nodes(config.trainer.num_nodes, by_submitit)
    else:
        if sweep and "submitit_folder" not in launcher and _gpus_wanted(config) == 1:
            _advise_on_gpus(sweep)
        yield Placement()


@cache
def _advise_on_gpus(sweep: Path) -> None:
    """Say once in a sweep how it could use all the GPUs, if there are several."""
    if (count := len(visible_gpus())) > 1:
        logger.info(
            f"This machine has {count} GPUs, and the sweep uses one. To run {count} jobs at a "
            f"time, add hydra/launcher=joblib hydra.launcher.n_jobs={count}. To train each network "
            f"on all of them, add trainer.devices={count}."
        )


def _gpus_wanted(config: Config) -> int | str | list[int]:
    """Return `trainer.devices` for a network, 1 for another model with an encoder, or else 0."""
    if not config.uses & {"trainer", "encoder"}:
        return 0
    trainer = read(TrainerSettings, config.values["trainer"])
    if trainer.accelerator == "cpu":
        return 0
    return trainer.devices if "trainer" in config.uses else 1


def _among_nodes(n_nodes: int, by_submitit: bool) -> Placement:
    """Find this node's rank and node 0's address. Each of submitit's tasks counts as a node."""
    names = ("NODE_RANK", "MASTER_ADDR", "MASTER_PORT")
    if by_submitit:
        from submitit import JobEnvironment

        job = JobEnvironment()
        require(job.num_tasks == n_nodes, f"{n_nodes} nodes need as many tasks, one on each")
        host = job.hostnames[0] if job.num_nodes > 1 else "127.0.0.1"
        port = _PORTS[zlib.crc32(job.job_id.encode()) % len(_PORTS)]
        values = [str(job.global_rank), host, str(port)]
    else:
        values = [os.getenv(name, "") for name in names]
        remedy = f"a submitit launcher, or {', '.join(names)} set on each node"
        require(all(values) and values[0].isdecimal(), f"trainer.num_nodes needs {remedy}")
    return Placement(node=int(values[0]), environment=dict(zip(names, values, strict=True)))


@contextmanager
def _reserved_gpus(config: Config, sweep: Path) -> Iterator[dict[str, str]]:
    """Wait until enough GPUs are free of this sweep's other jobs, and hold them."""
    wanted = _gpus_wanted(config)
    if not wanted or not (gpus := visible_gpus()):
        yield {}
        return
    if not (isinstance(wanted, int) and 0 < wanted <= len(gpus)):
        raise SettingError(f"in a parallel sweep, trainer.devices must be from 1 to {len(gpus)}")
    with ExitStack() as locks:
        taken: list[str] = []
        # Jobs take turns to choose, or two of them might each hold half of what they need.
        with FileLock(sweep / ".gpus.lock"):
            while len(taken) < wanted:
                for number, gpu in enumerate(gpus):
                    if gpu not in taken and len(taken) < wanted:
                        with suppress(Timeout):
                            locks.enter_context(FileLock(sweep / f".gpu-{number}.lock", timeout=0))
                            taken.append(gpu)
                time.sleep(0.2)
        logger.info(f"{config.names.model} takes GPU {', '.join(taken)}")
        yield {"CUDA_VISIBLE_DEVICES": ",".join(taken)}


def visible_gpus() -> list[str]:
    """List the GPUs as CUDA_VISIBLE_DEVICES names them. Counting them does not start CUDA."""
    import torch

    count = torch.cuda.device_count()
    named = os.getenv("CUDA_VISIBLE_DEVICES")
    return (
        [name.strip() for name in named.split(",")][:count]
        if named
        else list(map(str, range(count)))
    )
