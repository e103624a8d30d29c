"""What makes two jobs the same run: their settings, their input's content, and their code."""

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import xmtc
import xmtc_baselines
from xmtc.files import fingerprint, source_fingerprint
from xmtc.runs.config import Config

# They decide where things are and who is told, or they are counted by what they lead to.
_NOT_SETTINGS = {"data_dir", "cache_dir", "out", "download", "wandb", "force"}
_NOT_SETTINGS |= {"memory_gb", "resources"}
_NOT_SETTINGS |= {"dataset", "trainer", "embeddings", "cooccurrence"}


def code_fingerprint(config: Config) -> str:
    """Of both packages, and of the model's own package or module if it lies outside them."""
    packages = [Path(package.__path__[0]) for package in (xmtc, xmtc_baselines)]
    top_name = str(config["model"].get("_target_", "")).partition(".")[0]
    if top_name not in ("", "xmtc", "xmtc_baselines") and (spec := find_spec(top_name)):
        packages += map(Path, spec.submodule_search_locations or [str(spec.origin)])
    return source_fingerprint(*packages)


def run_name(config: Config, has_input: bool) -> str:
    """Such as `xmlcnn-reuters-3fa9c2d17e`. A job whose input is not to be had goes by its paths."""
    settings = {key: value for key, value in config.values.items() if key not in _NOT_SETTINGS}
    for share in ("val_fraction", "missing_labels"):
        settings[share] = str(settings[share] or 0)  # 0 and 0.0 are one setting
    trainer = config.trainer and config.trainer | {"enable_progress_bar": None}
    if has_input:
        dataset, others = config.dataset, (config.embeddings, config.cooccurrence)
        inputs = [
            dataset.content_fingerprint(config.cache_dir),
            asdict(dataset.splitting),
            config["dataset"]["propensity"],
            *(file and file.content_fingerprint(config.cache_dir) for file in others),
        ]
    else:
        inputs = [config["dataset"], config["embeddings"], config["cooccurrence"]]
    digest = fingerprint(config.names, settings, trainer, inputs, code_fingerprint(config))
    return f"{config.title}-{digest[:10]}"
