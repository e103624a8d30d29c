"""Which cores and GPUs a job gets, and which node of a larger job this is."""

import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from omegaconf import DictConfig

from xmtc.errors import require
from xmtc.runs.config import Config
from xmtc.support import machine

_PORTS = range(20_000, 32_000)  # below those that the system hands out


@dataclass(frozen=True)
class Placement:
    """
    Attributes:
        threads: Where the config leaves them open.
        node: Node 0 leads: it alone writes the run's folder.
        environment: For the job's process.
    """

    threads: int = field(default_factory=machine.usable_cores)
    node: int = 0
    environment: dict[str, str] = field(default_factory=dict)


@contextmanager
def placed(config: Config, launcher: DictConfig, sweep: Path | None) -> Iterator[Placement]:
    """Holds a parallel job's GPUs until the block ends."""
    if sweep and "n_jobs" in launcher:  # joblib's
        from joblib import effective_n_jobs

        threads = max(1, machine.usable_cores() // effective_n_jobs(launcher.n_jobs))
        with _own_gpus(config, sweep) as environment:
            yield Placement(threads, environment=environment)
    elif config.n_nodes > 1:
        yield _among_nodes(
            config.n_nodes, by_submitit=bool(sweep) and "submitit_folder" in launcher
        )
    else:
        yield Placement()


def _among_nodes(n_nodes: int, by_submitit: bool) -> Placement:
    """To Lightning, each of submitit's tasks is a node."""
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
def _own_gpus(config: Config, sweep: Path) -> Iterator[dict[str, str]]:
    """Waits until enough GPUs are free of this sweep's other jobs. A CPU model takes none."""
    trainer = config.trainer
    gpus = visible_gpus() if trainer and trainer["accelerator"] != "cpu" else []
    if not trainer or not gpus:
        yield {}
        return
    is_count = isinstance(trainer["devices"], int) and 0 < trainer["devices"] <= len(gpus)
    require(is_count, f"in a parallel sweep, trainer.devices must be from 1 to {len(gpus)}")
    with ExitStack() as held:
        own: list[str] = []
        with FileLock(sweep / ".gpus.lock"):  # or two jobs might each hold half of what they need
            while len(own) < trainer["devices"]:
                for number, gpu in enumerate(gpus):
                    if gpu not in own and len(own) < trainer["devices"]:
                        with suppress(Timeout):
                            held.enter_context(FileLock(sweep / f".gpu-{number}.lock", timeout=0))
                            own.append(gpu)
                time.sleep(0.2)
        print(f"{config.names['model']} takes GPU {', '.join(own)}", file=sys.stderr)
        yield {"CUDA_VISIBLE_DEVICES": ",".join(own)}


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. Counting them does not start CUDA."""
    import torch

    count = torch.cuda.device_count()
    named = os.getenv("CUDA_VISIBLE_DEVICES")
    return (
        [name.strip() for name in named.split(",")][:count]
        if named
        else list(map(str, range(count)))
    )
