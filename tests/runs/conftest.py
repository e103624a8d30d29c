import os
import sys

import pytest

from tests.helpers import ROOT, toy


@pytest.fixture
def own_model(write, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    config = write("conf/model/own.yaml", "_target_: tests.helpers.own_models.Own\nact: well\n")
    return ["--config-dir", str(config.parents[1]), "model=own"]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """Return the folder through which a test and the watched network talk."""
    monkeypatch.setenv("NOTES", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    return tmp_path


@pytest.fixture
def watched(toy_job, notes):
    target = "model._target_=tests.helpers.own_networks.Watched"
    return [*toy_job, *toy.SMALL_NETWORK, target, "trainer.accelerator=cpu", "trainer.max_epochs=4"]
