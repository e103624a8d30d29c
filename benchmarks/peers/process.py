"""This module runs trees.py or baselines_job.py on a dataset's matrices, in a fresh process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from shutil import which

import numpy as np
from scipy.sparse import csr_array, save_npz

TREES = Path(__file__).with_name("trees.py")


def require_peers(python: str) -> None:
    """Exit with the remedy if the peers' environment is missing, before anything is trained."""
    if not which(python):
        sys.exit(f"{python} does not exist: run `make peers`, or name another with --peers")


def answer_of(
    command: Sequence[str | Path], matrices: dict[str, csr_array], threads: int, cold: bool = False
) -> dict[str, np.ndarray]:
    """Run the command on the matrices X, Y and X_test, and return the arrays that it saved.

    With `cold`, numba finds no compiled kernels.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix in matrices.items():
            save_npz(Path(folder, name), matrix.astype(np.float32), compressed=False)
        environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        job = subprocess.run([*command, folder, str(threads)], env=environment, capture_output=True)
        if job.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{job.stderr.decode()}")
        with np.load(Path(folder, "answer.npz")) as file:
            return dict(file)
