"""This script compares `model=dismec` with scikit-learn's LinearSVC, which has the same objective.

Both get the same features, cost and threads, and train on 75% of the training file. LinearSVC runs
with its default tolerance, and with LIBLINEAR's looser ones for its dual and its primal solver. A
time is the best of several fits, without compiling or converting the data. The scores are those of
the test set.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter

import numpy as np
import sklearn
from common import argument_parser, compose, load_corpus, precision, print_header, print_row
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC

from xmtc.runs.overrides import quoted
from xmtc_baselines import DiSMEC, Ranking
from xmtc_baselines.selection import top_k_of_dense
from xmtc_baselines.sparse import Rows

DATASETS = ["reuters", "cooking"]
SOLVERS = [("dual", 0.0001), ("dual", 0.1), ("primal", 0.01)]

Ranker = Callable[[csr_array], Ranking]


def fit_svms(X: csr_array, Y: csr_array, threads: int, **settings: float) -> Ranker:
    """Train a LinearSVC for each label. LIBLINEAR releases the GIL, so threads can share that."""
    labels, label_documents = np.unique(Y.indices), Y.T.tocsr()

    def fit(label: int) -> LinearSVC:
        targets = np.zeros(X.shape[0], np.int8)
        targets[label_documents.indices[slice(*label_documents.indptr[label : label + 2])]] = 1
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            return LinearSVC(random_state=0, **settings).fit(X, targets)

    def rank(documents: csr_array) -> Ranking:
        scores = np.column_stack([svm.decision_function(documents) for svm in svms])
        return top_k_of_dense(scores, 5).renamed(labels)

    with ThreadPoolExecutor(threads) as pool:
        svms = list(pool.map(fit, labels))
    return rank


def timed(fit: Callable[[], Ranker], repeats: int) -> tuple[Ranker, float]:
    seconds = []
    for _ in range(repeats):
        start, rank = perf_counter(), fit()
        seconds.append(perf_counter() - start)
    return rank, min(seconds)


def compare(dataset: str, data_dir: str, threads: int, repeats: int) -> None:
    config = compose("model=dismec", f"dataset={dataset}", f"data_dir={quoted(data_dir)}")
    corpus, model = load_corpus(config), DiSMEC(**config.model.settings, threads=threads)
    X, Y, test = corpus.train.features, corpus.train.labels, corpus.test
    model.fit(X[:50], Y[:50])  # This compiles the kernels.
    results = {"DiSMEC": timed(lambda: model.fit(X, Y).rank, repeats)}
    doubles = Rows.of(X).to_scipy().astype(np.float64)
    for solver, tolerance in SOLVERS:
        settings = {"C": model.cost, "dual": solver == "dual", "tol": tolerance}
        fit = partial(fit_svms, doubles, Y, threads, **settings)
        results[f"LinearSVC, {solver}, tolerance {tolerance}"] = timed(fit, repeats)
    for name, (rank, seconds) in results.items():
        scores = precision(rank(test.features), test.labels).values()
        figures = " / ".join(f"{100 * score:.2f}" for score in scores)
        ratio = seconds / results["DiSMEC"][1]
        print_row([dataset, name, figures, f"{seconds:.2f}", f"{ratio:.1f}"])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--threads", type=int, default=1, help="for each method (default: 1)")
    parser.add_argument("--repeats", type=int, default=2, help="fits of each method (default: 2)")
    options = parser.parse_args()
    print_header(["Data", "Method", "P@1 / P@3 / P@5", "Train s", "Ratio"], n_left=2)
    for dataset in DATASETS:
        compare(dataset, options.data_dir, options.threads, options.repeats)


if __name__ == "__main__":
    main()
