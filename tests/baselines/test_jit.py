"""These tests check that compiled kernels are cached, even if the package's folder is read-only."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import xmtc_baselines

# `rng.below` is the kernel that is quickest to import and compile.
SCRIPT = """
import os
from xmtc_baselines import rng
assert rng.__file__.startswith(os.getcwd())
assert rng.below(rng.stream(0), 1000) == 23
print(sum(rng.below.stats.cache_hits.values()))
"""


@pytest.fixture
def cache_hits(tmp_path):
    """Return a function that runs a kernel in a new process and counts its cache hits.

    The process imports a read-only copy of the package. The function's argument is the folder to
    use as the user's home and cache folder.
    """
    package = tmp_path / "xmtc_baselines"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(xmtc_baselines.__file__).parent, package, ignore=ignore)
    (package / "__pycache__").touch()  # unlike permissions, a file in the way also stops root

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
