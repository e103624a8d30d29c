"""What makes two jobs the same run: their settings, their input's content, and their code."""

from contextlib import suppress
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import xmtc
import xmtc_baselines
from xmtc.errors import XmtcError
from xmtc.files import fingerprint, source_fingerprint
from xmtc.methods.spec import ModelSpec
from xmtc.runs.config import Config

# They decide where things are and who is told.
_NOT_SETTINGS = {"data_dir", "cache_dir", "out", "export", "download", "wandb", "force"}
_NOT_SETTINGS |= {"memory_gb", "resources", "experiment"}
# They are counted by what they lead to.
_NOT_SETTINGS |= {"dataset", "trainer", "embeddings", "cooccurrence", "encoder"}
_TAKES_NO_PART = {"analysis", "api.py", "cli.py", "conf", "output.py", "predict.py"}


def code_fingerprints(config: Config) -> dict[str, str]:
    """Of the package's code that computes a run, and of any model class from outside it."""
    own = sorted(Path(xmtc.__path__[0]).iterdir())
    paths = [p for p in own if (p / "__init__.py").exists() or p.suffix == ".py"]
    paths = [path for path in paths if path.name not in _TAKES_NO_PART]
    codes = {"code": source_fingerprint(*paths, Path(xmtc_baselines.__path__[0]))}
    outside: list[Path] = []
    for name in sorted(_packages(config["model"]) - {"", "xmtc", "xmtc_baselines"}):
        if spec := find_spec(name):
            outside += map(Path, spec.submodule_search_locations or [str(spec.origin)])
    return codes | ({"outside_code": source_fingerprint(*outside)} if outside else {})


def run_name(config: Config, has_input: bool) -> str:
    """Such as `xmlcnn-reuters-3fa9c2d17e`. A job whose input is not to be had goes by its paths."""
    settings = {key: value for key, value in config.values.items() if key not in _NOT_SETTINGS}
    for share in ("val_fraction", "missing_labels", "label_fraction"):
        settings[share] = str(settings[share] or 0).removesuffix(".0")  # 0 and 0.0 are one setting
    if not config["tune"] or config["tune"]["trials"]:
        settings["search"] = config["model"]["search"]
    settings["model"] = config["model"] | {"search": None}
    settings["members"] = _defaults_of_members(config["model"].get("members"))
    trainer = config.trainer and config.trainer | {"enable_progress_bar": None}
    if has_input:
        dataset, others = (
            config.dataset,
            (config.embeddings, config.cooccurrence, config.pretrained),
        )
        inputs = [
            dataset.content_fingerprint(config.cache_dir),
            asdict(dataset.splitting),
            config["dataset"]["propensity"],
            *(file and file.content_fingerprint(config.cache_dir) for file in others),
        ]
    else:
        inputs = [config[key] for key in ("dataset", "embeddings", "cooccurrence", "encoder")]
    digest = fingerprint(config.names, settings, trainer, inputs, code_fingerprints(config))
    return f"{config.title}-{digest[:10]}"


def study_folder(config: Config) -> Path:
    """Shared by the jobs whose tuning differs only in length, or in what follows it."""
    rest = {"tune": None, "refit": None, "calibrate": None, "examples": None}
    return Path(config["out"], ".studies", run_name(Config(config.values | rest), has_input=True))


def _defaults_of_members(members: Any) -> list[Any]:
    """An ensemble reads them from the other models' configs."""
    defaults = []
    for member in members.values() if isinstance(members, dict) else ():
        with suppress(XmtcError, KeyError, TypeError):  # the job itself says what is wrong
            defaults.append(ModelSpec.named(member["model"]).settings)
    return defaults


def _packages(settings: Any) -> set[str]:
    """Those of every `_target_`, which an ensemble's members may have too."""
    if not isinstance(settings, dict):
        return set()
    own = str(settings.get("_target_", "")).partition(".")[0]
    return {own}.union(*map(_packages, settings.values()))
