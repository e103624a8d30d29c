"""These helpers run the product as a user does, or more quickly inside the test's process."""

import json
import logging
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext, redirect_stdout
from copy import deepcopy
from functools import cache, reduce
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from tests.helpers import ROOT
from xmtc import cli
from xmtc.runs import composition
from xmtc.runs.config import Config
from xmtc.runs.job.attempt import first_findings, run_job
from xmtc.runs.launching import interpreter, process
from xmtc.runs.tracking.wandb_run import tracked

RUN_PY = [sys.executable, str(ROOT / "run.py")]

# This matches an override that gives a key one plain value, such as `model.lr=0.1`.
_PLAIN_OVERRIDE = re.compile(r"([\w.]+)=([\w./-]+)", re.ASCII)
# These overrides do more than set their key: they choose a config, or set a value that a config
# refers to, or name a folder that is made absolute.
_NEEDS_HYDRA = re.compile(
    r"(model|dataset|ablation|paper|experiment)=|embeddings|dataset\.propensity"
    r"|(out|export|\w+_dir)=[^/]"
)


load_uncached, _loaded = OmegaConf.load, {}


def _load_once(file):
    """Load a config as OmegaConf does. Hydra would parse the same texts for every composition."""
    if not hasattr(file, "read"):
        return load_uncached(file)
    if (text := file.read()) not in _loaded:
        file.seek(0)
        _loaded[text] = pickle.dumps(load_uncached(file))
    return pickle.loads(_loaded[text])  # This is much quicker than a deep copy.


OmegaConf.load = staticmethod(_load_once)


def run_py(*arguments, env=None, cwd=None, timeout=None):
    environment = os.environ | (env or {})
    command = [*RUN_PY, *map(str, arguments)]
    return subprocess.run(
        command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=timeout
    )


def compose(*overrides):
    """Return the config of `xmtc run OVERRIDES`, with Hydra's work cached between tests.

    Tests mostly differ in plain values, so those are put in after the rest has been composed.
    A test of composition itself, or of its warnings, calls `composition.compose` instead.
    """
    others, plain = [], {}
    for override in overrides:
        if (match := _PLAIN_OVERRIDE.fullmatch(override)) and not _NEEDS_HYDRA.match(override):
            plain[match[1]] = OverridesParser.create().parse_override(override).value()
        else:
            plain.pop(override.partition("=")[0], None)  # The last override of a key wins.
            others.append(override)
    if any("${" in override or "experiment" in override for override in others):
        return composition.compose(overrides)
    variables = {item for item in os.environ.items() if item[0].startswith(("WANDB_", "XMTC_"))}
    values = deepcopy(_composed(tuple(others), frozenset(variables), Path.cwd()))
    for key, value in plain.items():
        *groups, name = key.split(".")
        group = reduce(lambda outer, inner: outer.get(inner) or {}, groups, values)
        if name not in group:  # Hydra has the error for that.
            return composition.compose(overrides)
        group[name] = value
    return Config(values)


@cache
def _composed(overrides, variables, working_folder):
    """Compose a config. It also depends on the last two arguments, so they are part of the key."""
    return composition.compose(overrides).values


def run_here(*overrides):
    config = compose(*overrides)
    folder, failure = process.locate(config)
    folder.start(config)
    with tracked(config, folder, sweep=None) as log:
        run_job(folder, first_findings(config), failure, log=log)
    return folder


def prepared(*overrides):
    """Return the folder of a job that has its config, and only needs a process."""
    config = compose(*overrides)
    folder, failure = process.locate(config)
    assert failure is None, failure
    folder.start(config)
    return folder


def finished(*overrides):
    folder = run_here(*overrides)
    reason = folder.read_result()["reason"]
    assert reason is None, reason
    return folder


def composing_each_job_once():
    """Give the launcher the config that the sweeper has just composed for the same job."""
    load, configs = ConfigLoaderImpl.load_sweep_config, {}

    def load_once(loader, sweep, overrides):
        if (job := (loader, *overrides)) not in configs:
            configs[job] = load(loader, sweep, overrides)
        OmegaConf.copy_cache(sweep, configs[job])  # It has the time in the sweep's folder's name.
        return configs[job]

    return patch.object(ConfigLoaderImpl, "load_sweep_config", load_once)


@contextmanager
def jobs_in_this_process(unless=lambda config: False):
    """Have a launcher in this process run its jobs here too, which saves their imports.

    A job still gets a process of its own if `unless` is true of its config.
    """
    start_process = process._run

    def run(config, folder, placement, findings):
        if unless(config):
            return start_process(config, folder, placement, findings)
        with tracked(config, folder, findings["sweep"]) as log:
            return run_job(folder, findings, threads=process._threads(config, placement), log=log)

    with (
        patch.object(process, "_run", run),
        patch.object(interpreter, "spare", nullcontext),
        composing_each_job_once(),
    ):
        yield


def results(out):
    return [json.loads(path.read_text()) for path in sorted(Path(out).glob("*/result.json"))]


def xmtc(*arguments):
    """Run the command in this process, and return what it prints.

    An error arrives as SystemExit with its message. The jobs of `xmtc run` still get processes.
    """
    stdout = TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True)
    root = logging.getLogger()
    level = root.level
    # Hydra sets up the root logger and reads sys.argv, and neither change may outlive the command.
    with (
        redirect_stdout(stdout),
        patch.object(root, "handlers", []),
        patch.object(sys, "argv", ["xmtc"]),
    ):
        try:
            cli.main(list(map(str, arguments)))
        finally:
            root.setLevel(level)
    return stdout.buffer.getvalue().decode()


def predict(*arguments):
    return [json.loads(line) for line in xmtc("predict", *arguments).split("\n")[:-1]]


def start_py(*arguments):
    """Start run.py in the background, with Ctrl-C as in a terminal."""
    return subprocess.Popen(
        [*RUN_PY, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.1)
    raise TimeoutError
