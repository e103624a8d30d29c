"""This script trains one of our CPU methods for baselines.py, as peers/trees.py does for a peer.

    python baselines_job.py SETTINGS FOLDER THREADS

SETTINGS is a model's config as JSON. FOLDER holds X.npz, Y.npz and X_test.npz, and gets answer.npz
with the top five labels, the seconds and the peak memory. A warm-up fit on a few documents comes
first. It compiles the numba kernels, or loads them from the cache, and is timed separately.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy.sparse import load_npz
from sklearn.base import clone

import xmtc_baselines
from xmtc.support.machine import peak_memory

_WARM_UP = 300  # The warm-up fit takes so many documents.


def main() -> None:
    settings, folder, threads = json.loads(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    method = getattr(xmtc_baselines, settings.pop("_target_").rpartition(".")[2])
    model = method(**settings, threads=threads)
    X, Y, X_test = (load_npz(folder / f"{name}.npz") for name in ("X", "Y", "X_test"))

    start = time.perf_counter()
    # These settings make the warm-up quick, and still call every kernel.
    small = {"trees": 2, "leaf_size": 2, "epochs": 2, "learners": 1, "clusters": 2, "dim": 8}
    warm_up = clone(model).set_params(**{k: v for k, v in small.items() if k in settings})
    warm_up.fit(X[:_WARM_UP], Y[:_WARM_UP]).rank(X[:_WARM_UP])
    compiled = time.perf_counter()
    model.fit(X, Y)
    trained = time.perf_counter()
    labels = model.rank(X_test, k=5).labels
    np.savez(
        folder / "answer.npz",
        labels=labels,
        predict=time.perf_counter() - trained,
        train=trained - compiled,
        compile=compiled - start,
        memory=peak_memory(),
    )


if __name__ == "__main__":
    main()
