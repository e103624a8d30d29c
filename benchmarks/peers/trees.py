"""This script trains one peer's label tree for baselines.py. It runs in the peers' environment.

    python trees.py {pecos,omikuji,napkinxc} FOLDER THREADS

FOLDER holds X.npz, Y.npz and X_test.npz, and gets answer.npz with the top five labels, the seconds
and the peak memory. The peer trains with its default settings, and predicts in the fastest way that
it offers. Only its own calls are timed, and not the conversions or the parsing of its input.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, load_npz

K, BEAM = 5, 10  # The beam is Omikuji's default.
seconds = {}


@contextmanager
def timed(name):
    start = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - start


def pecos(X, Y, X_test, threads, scratch):
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    with timed("train"):
        vectors = LabelEmbeddingFactory.create(Y, X, method="pifa", threads=threads)
        model = XLinearModel.train(X, Y, C=Indexer.gen(vectors, threads=threads), threads=threads)
    model.save(str(scratch))
    # Loaded in this way, the weights have the layout in which PECOS predicts fastest.
    model = XLinearModel.load(str(scratch), is_predict_only=True)
    with timed("predict"):
        scores = model.predict(X_test, only_topk=K, threads=threads)
    return [row.indices[np.argsort(-row.data, kind="stable")] for row in scores]


def omikuji(X, Y, X_test, threads, scratch):
    from omikuji import Model, _ThreadPoolHandle, ffi, lib

    def pairs(row):
        return list(zip(row.indices.tolist(), row.data.tolist(), strict=True))

    # Omikuji trains only from a file, and its reader refuses a document without features.
    usable = np.flatnonzero(X.getnnz(axis=1))
    with (scratch / "train.txt").open("w") as file:
        print(len(usable), X.shape[1], Y.shape[1], file=file)
        for row, labels in zip(X[usable], Y[usable], strict=True):
            features = (f"{feature}:{value:.7g}" for feature, value in pairs(row))
            print(",".join(map(str, labels.indices)), *features, file=file)
    # Its Python call would parse and train in one, so the two steps are taken from its C interface.
    pool = _ThreadPoolHandle(threads)
    data = lib.load_omikuji_data_set(ffi.new("char[]", bytes(scratch / "train.txt")), pool.ptr)
    with timed("train"):
        model = Model(lib.train_omikuji_model(data, Model.default_hyper_param(), pool.ptr))
    lib.free_omikuji_data_set(data)
    model.densify_weights(n_threads=threads)  # Omikuji predicts faster from dense weights.

    # It has no call for a batch. So its function is called from all threads, on our own arrays.
    labels = np.full((X_test.shape[0], K), -1, np.int32)
    features, values = (
        ffi.from_buffer("uint32_t[]", X_test.indices),
        ffi.from_buffer("float[]", X_test.data),
    )
    found, starts = ffi.from_buffer("uint32_t[]", labels), X_test.indptr.tolist()

    def predict(row):
        start, size = starts[row], starts[row + 1] - starts[row]
        document, answer = (
            (size, features + start, values + start),
            (K, found + K * row, ffi.new("float[]", K)),
        )
        lib.omikuji_predict(model._model_ptr, BEAM, *document, *answer, pool.ptr)

    with timed("predict"), ThreadPoolExecutor(threads) as callers:
        list(callers.map(predict, range(len(labels))))
    return labels


def napkinxc(X, Y, X_test, threads, scratch):
    from napkinxc.models import PLT

    # Its beam search is over twice as fast as its exact one, which is the default, and as precise.
    model = PLT(str(scratch), threads=threads, seed=0, tree_search_type="beam")
    with timed("train"):
        model.fit(X, Y)
    model.load()
    with timed("predict"):
        answers = model.predict(X_test, top_k=K)
    return [answer[:K] for answer in answers]  # Its beam search ranks all that it reaches.


def peak_memory():
    """Return the peak memory in bytes. Linux's getrusage would include the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


def main():
    peer = {"pecos": pecos, "omikuji": omikuji, "napkinxc": napkinxc}[sys.argv[1]]
    folder, threads = Path(sys.argv[2]), int(sys.argv[3])
    X, Y, X_test = (csr_matrix(load_npz(folder / f"{name}.npz")) for name in ("X", "Y", "X_test"))
    X_test.sort_indices()
    with tempfile.TemporaryDirectory() as scratch:
        answers = peer(X, Y, X_test, threads, Path(scratch))
    labels = np.full((len(answers), K), -1, np.int32)
    for row, answer in zip(labels, answers, strict=True):
        row[: len(answer)] = answer
    np.savez(folder / "answer.npz", labels=labels, memory=peak_memory(), **seconds)


if __name__ == "__main__":
    main()
