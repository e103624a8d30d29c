"""This module decides what a job asks a cluster for."""

from collections.abc import Collection, Mapping
from typing import Any

from omegaconf import DictConfig, OmegaConf

from xmtc.errors import require
from xmtc.methods.spec import ModelSpec
from xmtc_baselines.checks import suggestion

_GPU_KEYS = ("gpus_per_node", "gpus_per_task", "gres")


def requests_of(
    config: DictConfig, launcher: Mapping[str, Any], known: Collection[str]
) -> dict[str, Any]:
    """Return the launcher's settings, changed to suit the job's model and then by `resources`.

    `resources` may name any of the `known` settings. Those that this launcher lacks are left out.
    """
    requests, trainer = dict(launcher), config.trainer
    # The model's config may refer to values that only a running job has, so it stays unresolved.
    model: Any = OmegaConf.to_container(config.model)
    is_network = "_target_" in model and "trainer" in ModelSpec.from_config(model).needs
    if not is_network or trainer.accelerator == "cpu":
        requests |= dict.fromkeys((*_GPU_KEYS, "cpus_per_gpu", "mem_per_gpu"))
    elif all(requests.get(key) is None for key in _GPU_KEYS):
        is_count = isinstance(trainer.devices, int) and trainer.devices > 0
        require(is_count, "on a cluster, trainer.devices must be the number of GPUs on each node")
        requests["gpus_per_node"] = trainer.devices
    requests["nodes"] = trainer.num_nodes if is_network else 1
    requests["cpus_per_task"] = config.threads or requests["cpus_per_task"]

    resources: Any = OmegaConf.to_container(config.resources, resolve=True)
    for name in ("networks" if is_network else "baselines", config.hydra.runtime.choices.model):
        for key, value in (resources.get(name) or {}).items():
            problem = f"resources.{name} takes hydra.launcher's settings; got {key}"
            require(key in known, problem + suggestion(key, known))
            requests[key] = value
    return {key: requests[key] for key in launcher}
