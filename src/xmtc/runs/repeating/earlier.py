"""This module turns an earlier run's folder into a job for this machine, and runs that job."""

import logging
import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from xmtc.data.formats.archives import file_on_disk
from xmtc.data.settings import FILE_KEYS
from xmtc.errors import InputError, require
from xmtc.runs.composition import compose, overridden
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.launching.process import launch, locate
from xmtc.runs.result import FORMAT_VERSION, Provenance, RunResult, completed
from xmtc.runs.settings import JobSettings
from xmtc.support.settings import with_defaults

logger = logging.getLogger(__name__)

# A choice from one of these groups replaces that part of the config, and no other.
_REPLACEABLE = ("dataset", "ablation", "embeddings")
# A choice from any of these has a say in much of the config, so it makes another job.
_FIXED = ("model", "experiment", "paper", "tuned", "hydra")


@dataclass(frozen=True)
class Earlier:
    """`Earlier` is the run to repeat. Of a job that was killed, `result` has only the config."""

    folder: RunFolder
    result: RunResult

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read the run in a folder, and refuse one that cannot be repeated."""
        folder = RunFolder(path.resolve())
        try:
            result = folder.read_result() or completed({"config": folder.read_config().values})
            _ = result["config"]["model"]["name"], result["config"]["dataset"]["name"]
            version = int(result.get("format_version", 1))
        except (OSError, KeyError, TypeError, ValueError) as error:
            inside = next(path.glob("*/result.json"), None)
            hint = f"; name one of the runs in it, such as {inside.parent}" if inside else ""
            problem = "is not a run's folder" if path.exists() else "no such folder"
            raise InputError(f"{path}: {problem}{hint}") from error
        if version > FORMAT_VERSION:
            raise InputError(f"{path}: has format version {version}; upgrade xmtc to repeat it")
        if result.get("external"):
            raise InputError(f"{path}: holds another tool's predictions; use `xmtc score` again")
        return cls(folder, result)

    def config_with(self, overrides: Sequence[str], config_dir: Path | None = None) -> Config:
        """Return the run's config for this machine, with the overrides applied."""
        values = self._here()
        keys = {each: each.partition("=")[0].lstrip("+~") for each in overrides}
        for key in keys.values():
            is_fixed = key in _FIXED or key.startswith(("hydra.", "hydra/"))
            require(not is_fixed, f"rerun cannot change {key}; start that job with `xmtc run`")
        for group in (group for group in _REPLACEABLE if group in keys.values()):
            own = [each for each, key in keys.items() if key.partition(".")[0] == group]
            values[group] = compose(own, config_dir).values[group]
            keys = {each: key for each, key in keys.items() if each not in own}
            if group == "dataset":
                logger.warning("the model keeps its settings, even those that suit the old dataset")
        return overridden(values, list(keys))

    def repeat(self, config: Config, provenance: Provenance) -> RunFolder:
        """Run the job even if it has finished before, and return the folder that has its result.

        A finished run with the same identity stays as it is, unless the job is forced. The job
        then gets a folder beside it, and repeats any tuning too.
        """
        is_alone = not config.trainer or config.trainer.num_nodes == 1
        require(is_alone, "rerun trains on one machine; add trainer.num_nodes=1")
        folder, _ = locate(config)
        if config.places.force and self.folder.original.path == folder.path.resolve():
            folder = RunFolder(self.folder.home)
        if folder.is_finished and config.places.force:
            logger.info(f"{folder.name} is replaced if the job finishes")
        elif folder.is_finished:
            logger.info(f"{folder.name} stays as it is; force=true would replace it")
            folder = next(each for each in map(folder.beside, count(1)) if not each.is_finished)
            config = Config(config.values | {"force": True})
        return launch(config, None, provenance=provenance, folder=folder)

    def _here(self) -> dict[str, Any]:
        """Return the config's values, with the places that suit this machine and this folder.

        The model is not exported again, since that would replace one which may be in use.
        """
        values = deepcopy(with_defaults(JobSettings, self.result["config"]))
        values |= {"out": str(self.folder.home.parent), "export": None, "force": False}
        for key, variable in {"data_dir": "XMTC_DATA", "cache_dir": "XMTC_CACHE"}.items():
            if not (values[key] and Path(values[key]).is_dir()):
                values[key] = os.getenv(variable)
        values["wandb"]["mode"] = os.getenv("WANDB_MODE") or values["wandb"]["mode"]
        values["download"]["mirror"] = os.getenv("XMTC_MIRROR") or values["download"]["mirror"]

        dataset = values["dataset"]
        paths = [(dataset, key) for key in (FILE_KEYS if dataset["folder"] == "." else ["folder"])]
        paths += [(values["embeddings"], "path"), (values["encoder"], "name")]
        if values["cooccurrence"] not in ("train", "complete"):
            paths.append((values, "cooccurrence"))
        for group, key in paths:
            group[key] = self._found_from_here(group[key])
        return values

    def _found_from_here(self, name: Any) -> Any:
        """Return a relative path as it led from the run's working folder, if it still does."""
        if isinstance(name, list):
            return list(map(self._found_from_here, name))
        start = Path(self.result.get("working_folder", Path.cwd()))
        if not (name and isinstance(name, str)) or start == Path.cwd():
            return name
        return str(path) if (path := start / name).exists() or file_on_disk(path) else name
