"""This module makes the runs of the plan, and tells which records are missing or out of date."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.evidence import records
from benchmarks.evidence.plan import Planned
from benchmarks.peers.process import TREES, answer_of, require_peers
from xmtc.analysis import Run
from xmtc.deep.training.plan import automatic_sample
from xmtc.runs import other_tools
from xmtc.runs.composition import compose
from xmtc.runs.config import Config
from xmtc.runs.launching.process import launch
from xmtc.runs.overrides import quoted
from xmtc.support import machine

_PEER_PACKAGES = {"pecos": "libpecos", "omikuji": "omikuji"}
_SAMPLED = "model.sampled_labels"


class Machine(NamedTuple):
    """A `Machine` says where the datasets are, where runs go, and which Python has the peers."""

    data_dir: Path
    out: Path
    peers: str

    def expand(self, argument: str) -> str:
        """Put the data folder's path in place of $XMTC_DATA."""
        return argument.replace("$XMTC_DATA", str(self.data_dir.absolute()))


def state_of(planned: Planned, here: Machine) -> str:
    """Return "" if the run's record is current, and otherwise say why it is not.

    A record is out of date if its command, its search space or a setting that it lists has changed
    since. A new setting or a change to the code is not noticed, since most of those move no score.
    Where a record names a loss and the config leaves it to `auto`, what counts is the loss that
    `auto` takes for the record's data.
    """
    if not (record := records.read(planned.name)):
        return "missing"
    if record["command"] != planned.command:
        return "its command has changed"
    if planned.peer:
        return ""
    then, now = record["settings"], records.settings_of(_config(planned, here).values)
    if now.get(_SAMPLED) == "auto" and then.get(_SAMPLED) != "auto":
        device = record.get("training", {}).get("device", "cpu").partition(":")[0]
        now[_SAMPLED] = automatic_sample(record["data"]["train_labels"], device)
    keys = [key for key in then | now if key in then or key.startswith("model.search.")]
    changed = [key for key in keys if now.get(key) != then.get(key)]
    return f"{', '.join(changed)} changed" if changed else ""


def record(planned: Planned, here: Machine) -> None:
    """Make the run, unless `out` has it already, and replace its record."""
    config = _config(planned, here)
    if planned.peer:
        run, versions = _run_peer(planned.peer, config, here.peers)
    else:
        folder = launch(config, sweep=None)
        run, versions = Run(folder.path, folder.result), {}
    if not run.is_scored:
        sys.exit(f"{planned.name} has no scores: {run.result['reason']}")
    records.write(planned.name, records.of_run(run, planned.command, versions))


def _config(planned: Planned, here: Machine) -> Config:
    overrides, data_dir = map(here.expand, planned.overrides), str(here.data_dir.absolute())
    places = [f"data_dir={quoted(data_dir)}", f"out={quoted(str(here.out))}"]
    return compose(
        [*overrides, *places, "wandb.mode=disabled", "trainer.enable_progress_bar=false"]
    )


def _run_peer(name: str, config: Config, python: str) -> tuple[Run, dict[str, str]]:
    """Train another tool on the job's TF-IDF matrices, and score it as `xmtc score` does."""
    require_peers(python)
    config.fetch()
    corpus, threads = config.load_corpus(), config.settings.threads or machine.usable_cores()
    matrices = {
        "X": corpus.train.features,
        "Y": corpus.train.labels,
        "X_test": corpus.test.features,
    }
    answer = answer_of([python, TREES, name], matrices, threads)
    with TemporaryDirectory() as scratch:
        np.savez(path := Path(scratch, f"{name}.npz"), labels=answer["labels"])
        folder = other_tools.score(name, path, config, float(answer["train"]))
    result = folder.result | {"hardware": machine.hardware(), "training": {"threads": threads}}
    package = _PEER_PACKAGES[name]
    ask = f"from importlib.metadata import version; print(version({package!r}))"
    version = subprocess.check_output([python, "-c", ask], text=True).strip()
    return Run(folder.path, result), {package: version}
