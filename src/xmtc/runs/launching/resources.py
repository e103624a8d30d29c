"""This module decides what a job asks a cluster for."""

from collections.abc import Collection, Mapping
from typing import Any

from omegaconf import DictConfig, OmegaConf

from xmtc.errors import require
from xmtc.methods.base import FEATURES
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
    resources: Any = OmegaConf.to_container(config.resources, resolve=True)
    needs = _needs(config)
    is_network = "trainer" in needs
    # An encoder can do without a GPU, so it gets one only if the settings show that there are any.
    of_networks = resources.get("networks") or {}
    has_gpus = "partition" in of_networks or any(map({**launcher, **of_networks}.get, _GPU_KEYS))
    takes_gpus = trainer.accelerator != "cpu" and (is_network or ("encoder" in needs and has_gpus))
    if not takes_gpus:
        requests |= dict.fromkeys((*_GPU_KEYS, "cpus_per_gpu", "mem_per_gpu"))
    elif all(requests.get(key) is None for key in _GPU_KEYS):
        count = trainer.devices if is_network else 1
        is_count = isinstance(count, int) and count > 0
        require(is_count, "on a cluster, trainer.devices must be the number of GPUs on each node")
        requests["gpus_per_node"] = count
    requests["nodes"] = trainer.num_nodes if is_network else 1
    requests["cpus_per_task"] = config.threads or requests["cpus_per_task"]

    group = "networks" if is_network or takes_gpus else "baselines"
    for name in (group, config.hydra.runtime.choices.model):
        for key, value in (resources.get(name) or {}).items():
            problem = f"resources.{name} takes hydra.launcher's settings; got {key}"
            require(key in known, problem + suggestion(key, known))
            requests[key] = value
    return {key: requests[key] for key in launcher}


def _needs(config: DictConfig) -> set[str]:
    # The model's config may refer to values that only a running job has, so it stays unresolved.
    model: Any = OmegaConf.to_container(config.model)
    if "_target_" not in model:
        return set()
    needs = ModelSpec.from_config(model).needs
    return needs.union(FEATURES.get(config.features, ()))
