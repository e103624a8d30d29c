"""This module finds facts about the machine and the installed software."""

import os
import platform
import re
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

# These are the packages whose versions may change a score. Those of the last line are extras.
_PACKAGES = (
    *("xmtc", "torch", "pytorch-lightning", "torchmetrics", "numpy", "scipy", "numba"),
    *("scikit-learn", "lightgbm", "optuna"),
    *("transformers", "sentence-transformers", "faiss-cpu"),
)

LIBRARY_BYTES = 560 * 2**20  # A job takes this much with torch's CPU build, before it has any data.


def usable_cores() -> int:
    """Count the cores that this process may use, heeding its affinity and a container's quota."""
    from joblib import cpu_count

    return cpu_count()


def usable_memory() -> int | None:
    """Return the main memory in bytes, or the lower limit of a container or a Slurm job."""
    if not hasattr(os, "sysconf"):
        return None
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    groups = Path("/proc/self/cgroup")
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # cgroup v1, v2
        for folder in (Path(group), *Path(group).parents):
            file = Path(f"/sys/fs/cgroup/{controllers}{folder}", name)
            if file.exists() and (limit := file.read_text().strip()).isdecimal():
                limits.append(int(limit))
    return min(limits)


def job_environment(threads: int) -> dict[str, str]:
    """Return environment variables that limit a new process to `threads` in every library.

    Some more make networks train faster. Those give way to any that the user has set.
    """
    # Without numba's own variable, its first parallel kernel would reset torch's thread count.
    names = ("OMP", "MKL", "OPENBLAS", "NUMBA")
    variables = {f"{name}_NUM_THREADS": str(threads) for name in names}
    # Let torch use huge pages. Each training step allocates its gradients anew, and with small
    # pages the page faults take a fifth of the time.
    has_huge_pages = Path("/sys/kernel/mm/transparent_hugepage").exists()
    variables["THP_MEM_ALLOC_ENABLE"] = os.getenv("THP_MEM_ALLOC_ENABLE", str(int(has_huge_pages)))
    # For the same reason, have glibc keep up to 256 MiB of freed blocks that are below 32 MiB.
    for name, size in {"MALLOC_MMAP_THRESHOLD_": 2**25, "MALLOC_TRIM_THRESHOLD_": 2**28}.items():
        variables[name] = os.getenv(name, str(size))
    # An idle OpenMP thread spins before it sleeps, by default for milliseconds. Beside a busy
    # process, that keeps its core from the thread that it waits for. Not spinning at all is slow
    # too, since a training step has many short pauses. The first variable is for GNU's OpenMP, and
    # the second for Intel's and LLVM's.
    waiting = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "1"}
    if not any(name in os.environ for name in ("OMP_WAIT_POLICY", *waiting)):
        variables |= waiting
    return variables


def peak_memory() -> int | None:
    """Return this process's peak resident memory in bytes, if the system reports it."""
    # Unlike getrusage on Linux, this figure is not inherited from the parent process.
    if peak := _field("/proc/self/status", "VmHWM"):
        return int(peak.split()[0]) * 1024
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None


def hardware() -> dict[str, Any]:
    return {
        "system": platform.platform(),
        "cpu": _field("/proc/cpuinfo", "model name") or platform.processor(),
        "cores": os.cpu_count(),
    }


def versions() -> dict[str, str]:
    """Return the version of Python, and of each installed package that a score may depend on."""
    return {"python": platform.python_version()} | {
        name: found for name in _PACKAGES if (found := _version(name))
    }


@cache
def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _field(path: str, name: str) -> str | None:
    """Return the value in the line "name: value" of a file in /proc, or None without one."""
    match = Path(path).exists() and re.search(rf"^{name}\s*:\s*(.+)", Path(path).read_text(), re.M)
    return match[1] if match else None
