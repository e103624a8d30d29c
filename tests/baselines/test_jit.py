"""Compiled kernels are kept, also where the package's own folder cannot be written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import xmtc_baselines

SCRIPT = """
from xmtc_baselines import lanes
assert lanes.__file__.startswith(__import__("os").getcwd())
assert lanes.zeros(2).shape == (2, 16)
print(sum(lanes.zeros.stats.cache_hits.values()))
"""


@pytest.fixture
def cache_hits(tmp_path):
    """Runs a kernel of a read-only copy of the package, with the user's cache at a given place."""
    package = tmp_path / "xmtc_baselines"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(xmtc_baselines.__file__).parent, package, ignore=ignore)
    (package / "__pycache__").touch()  # a file in the way stops root too, unlike permissions

    def run(home):
        environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
        environment.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-c", SCRIPT]
        return int(subprocess.check_output(command, cwd=tmp_path, env=environment))

    return run


def test_a_read_only_install_caches_in_the_users_folder(cache_hits, tmp_path):
    assert [cache_hits(tmp_path / "home") for _ in range(2)] == [0, 1]


def test_kernels_run_where_nothing_can_be_written(cache_hits, tmp_path):
    (tmp_path / "home").touch()
    assert cache_hits(tmp_path / "home") == 0
