"""This module chooses the device that torch computes on, and says why a GPU cannot be used.

torch is slow to import, so only the functions that need it import it.
"""

import logging
import os
import re
import shutil
import warnings

from xmtc.errors import SettingError
from xmtc.support import machine

logger = logging.getLogger(__name__)

_INSTALLING = 'see "GPUs" in the README'


def checked(name: object) -> str:
    """Return the name if it is "auto", "cpu", or a GPU that is usable: "cuda" or "cuda:N"."""
    match = re.fullmatch(r"auto|cpu|cuda(?::(0|[1-9][0-9]*))?", str(name))
    if not match:
        raise SettingError(f"the device must be auto, cpu, cuda or cuda:N; got {name!r}")
    if match[0].startswith("cuda") and int(match[1] or 0) >= (n_gpus := len(usable_gpus())):
        cause = gpu_problem() or f"torch finds {n_gpus or 'no'} GPU{'s' if n_gpus > 1 else ''}"
        raise SettingError(f"the device {name} cannot be used: {cause}")
    return match[0]


def choose(name: str = "auto") -> str:
    """Return torch's name for a device. "auto" takes a usable GPU, and otherwise the CPU."""
    if checked(name) != "auto":
        return name
    return "cuda" if usable_gpus() else "cpu"


def usable_gpus() -> list[str]:
    """Return the name of each GPU that torch can compute on, by its number."""
    import torch

    if not _is_available() or _without_kernels():
        return []
    return [torch.cuda.get_device_name(number) for number in range(torch.cuda.device_count())]


def gpu_problem() -> str | None:
    """Return why this machine's GPU cannot be used, or None if it can or there is none."""
    import torch

    if os.getenv("CUDA_VISIBLE_DEVICES") in ("", "-1"):  # The user has hidden the GPUs.
        return None
    ours = f"torch {torch.__version__}"
    if _is_available():
        gpu = _without_kernels()
        return gpu and f"{ours} has no kernels for the {gpu}; {_INSTALLING}"
    # This count comes from the driver's management library, which works even where CUDA does not.
    if torch.cuda.device_count():
        cause = f"{ours} needs CUDA {torch.version.cuda}, which the NVIDIA driver cannot start"
        return f"{cause}, perhaps because it is too old; {_INSTALLING}"
    if not torch.version.cuda and shutil.which("nvidia-smi"):
        return f"there is an NVIDIA driver, but {ours} was built without CUDA; {_INSTALLING}"
    return None


def warn_of_an_unusable_gpu() -> str | None:
    """Log any `gpu_problem` as a warning, and return it."""
    if problem := gpu_problem():
        logger.warning(f"the GPU cannot be used: {problem}")
    return problem


def describe(device: str) -> str:
    """Return a device's name together with its hardware, such as "cuda:0 (Tesla T4)"."""
    kind, _, number = device.partition(":")
    if kind != "cuda":
        return f"{device} ({machine.hardware()['cpu']})" if kind == "cpu" else device
    return f"cuda:{number or 0} ({usable_gpus()[int(number or 0)]})"


def _is_available() -> bool:
    import torch

    with warnings.catch_warnings(action="ignore"):  # `gpu_problem` says it, and with the remedy.
        return torch.cuda.is_available()


def _without_kernels() -> str | None:
    """Describe the first GPU if this build of torch has no code for it. CUDA still offers it.

    Machine code (sm) runs on later GPUs of the same major version, and PTX (compute) on all later.
    """
    import torch

    if torch.version.hip:  # AMD's architectures have other names.
        return None
    with warnings.catch_warnings(action="ignore"):
        major, minor = torch.cuda.get_device_capability(0)
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if not built or any(
        (int(its_major), int(its_minor)) <= (major, minor)
        and (kind == "compute" or int(its_major) == major)
        for kind, its_major, its_minor in built
    ):
        return None
    return f"{torch.cuda.get_device_name(0)} (compute capability {major}.{minor})"
