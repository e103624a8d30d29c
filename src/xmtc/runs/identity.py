"""This module computes a run's identity, the hash that names its folder.

Two jobs are the same run if they have the same settings, input files with the same content, and the
same code. The settings' roles say which of them count. The code is all that a job's stages, its
model and its custom metrics can import, so it leaves out the launcher, the console, W&B, the report
and every other model.

The number of threads is not in the hash. A job whose times matter has it in its name instead.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from xmtc.errors import XmtcError
from xmtc.files import fingerprint
from xmtc.methods.spec import ModelSpec
from xmtc.metrics.naming import as_configs
from xmtc.runs import late_imports
from xmtc.runs.baseline import baseline_config
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import CodeFacts
from xmtc.runs.settings import JobSettings
from xmtc.support.settings import Role, as_config, used_values
from xmtc.support.sources import OUR_PACKAGES, hash_files, source_files

_STAGES = "xmtc.runs.job.stages"
_ENCODER = "xmtc.encoders.sentence"  # The stages import it only for a model that uses an encoder.
# The stages import these too, but no score depends on them. What is downloaded counts by content.
_NOT_COMPUTING = (
    "xmtc.support.progress",
    "xmtc.methods.progress",
    "xmtc.data.download",
    "xmtc.tagging.migrations",
)
_AFTER_TUNING = ("tune.trials", "refit", "calibrate", "examples", "keep_top", "baseline")


def run_name(config: Config, has_input: bool) -> str:
    """Return the name of the job's run folder, such as `xmlcnn-reuters-3fa9c2d17e`.

    If `has_input` is false, the input files are missing, so their paths are hashed and not their
    content.

    A `timed` job has a folder for each number of threads, such as
    `xmlcnn-reuters-threads_8-3fa9c2d17e`. Any other job makes do with such a run if it is finished.
    """
    title, digest = config.title, _digest(config, has_input)
    if config.values.get("timed"):
        threads = re.sub(r"\W+", "_", str(config.values.get("threads") or "all"))
        return f"{title}-threads_{threads}-{digest}"
    out = Path(config.places.out)
    own, timed = out / f"{title}-{digest}", sorted(out.glob(f"{title}-threads_*-{digest}"))
    choices = [own, *timed] if timed else []  # Checking a run means reading its whole model.
    return next((path for path in choices if is_done(config, RunFolder(path))), own).name


def trials_folder(config: Config) -> Path:
    """Return the folder of a job's tuning trials.

    Jobs share it if they differ only in the number of trials, in their threads, or in what they do
    afterwards. Under `tune.seed` they may differ in their seed too, unless that seed chooses the
    labels to hide.
    """
    settings = config.settings
    is_seed_unused = settings.tune.seed is not None and not settings.missing_labels
    ignored = (*_AFTER_TUNING, "seed") if is_seed_unused else _AFTER_TUNING
    return Path(config.places.out, ".studies", f"{config.title}-{_digest(config, True, ignored)}")


def code_hashes(config: Config) -> CodeFacts:
    """Hash the code that every job runs, the model's own code, and any code from outside xmtc."""
    shared = _shared_files()
    ours: dict[str, Path] = {}
    outside: dict[str, Path] = {}
    for name, path in model_files(config).items():
        if name not in shared:
            (ours if name.partition(".")[0] in OUR_PACKAGES else outside)[name] = path
    hashes = CodeFacts(code=hash_files(shared), model_code=hash_files(ours))
    if outside:
        hashes["outside_code"] = hash_files(outside)
    return hashes


def model_files(config: Config) -> dict[str, Path]:
    """Return the source files that the job's model and metrics can import, by module name."""
    names = [name for spec in _specs(config) for name in _targets(spec.config())]
    if "custom_metrics" in config.uses:
        names += _targets(as_configs(config.values["metrics"]["custom"]))
    if "encoder" in config.uses:
        names.append(_ENCODER)
    return source_files(names, without=_NOT_COMPUTING)


def other_inputs(config: Config) -> dict[str, str]:
    """Hash the content of each input that the job has besides its dataset, by the input's key."""
    inputs = {
        "embeddings": config.embeddings,
        "cooccurrence": config.cooccurrence,
        "encoder": config.pretrained,
    }
    return {
        key: fingerprint(each.content_fingerprint(config.cache_dir))
        for key, each in inputs.items()
        if each
    }


def is_done(config: Config, folder: RunFolder) -> bool:
    """Tell whether the folder holds this job's result, so that it need not run again."""
    if config.places.force or not folder.is_finished:
        return False
    return not late_imports.have_changed(folder.result.get("late_imports", {})) and folder.is_intact


@cache
def _shared_files() -> dict[str, Path]:
    return source_files([_STAGES], without=[_ENCODER, *_NOT_COMPUTING])


def _digest(config: Config, has_input: bool, ignoring: Collection[str] = ()) -> str:
    settings = {
        used.key: used.value
        for used in used_values(JobSettings, config.values, config.uses)
        if used.role is not Role.PLACE
        and used.key not in ignoring
        and not (has_input and used.by_content)
    }
    members = [spec.config() for spec in _specs(config)][1:]  # Their defaults are in other files.
    inputs = _input_hashes(config) if has_input else None
    baseline = _baseline_hashes(config) if settings.get("baseline") else []
    return fingerprint(settings, members, inputs, code_hashes(config), *baseline)[:10]


def _baseline_hashes(config: Config) -> list[Any]:
    """Return the defaults and the code of the job's baseline, since the run holds its scores."""
    with suppress(XmtcError):  # The job itself will say what is wrong with the setting.
        if plain := baseline_config(config):
            return [plain.model.config(), code_hashes(plain)]
    return []


def _input_hashes(config: Config) -> list[Any]:
    dataset = config.dataset
    # The form that was found may split and weigh the data in a way of its own.
    of_form = [as_config(dataset.splitting), as_config(dataset.propensity)]
    return [of_form, dataset.content_fingerprint(config.cache_dir), other_inputs(config)]


def _specs(config: Config) -> list[ModelSpec]:
    """Return the job's model, followed by its members at any depth."""
    with suppress(XmtcError):  # The job itself will say what is wrong with the model.
        return config.model.with_members()
    return []


def _targets(values: Any) -> Iterator[str]:
    """Yield the dotted name in every `_target_`, since a setting may name a class too."""
    if isinstance(values, Mapping):
        if "_target_" in values:
            yield str(values["_target_"]).replace(":", ".")
        for value in values.values():
            yield from _targets(value)
