"""These tests hold every estimator to the same contract."""

import inspect
import json
import signal
import threading
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array, hstack, vstack
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import xmtc_baselines
from tests.baselines.problems import N_FEATURES, N_LABELS, precision_at_1, topics
from xmtc_baselines import (
    KNN,
    LEML,
    LEMLIMC,
    NO_LABEL,
    SLEEC,
    AnnexML,
    DiSMEC,
    Estimator,
    ExMLDS1,
    ExMLDS2,
    ExMLDS3,
    ExMLDS4,
    FastXML,
    LabelTree,
    PDSparse,
    PfastreXML,
    Popularity,
    Ridge,
)
from xmtc_baselines.shape import Shape

MAKERS = {
    "popularity": partial(Popularity),
    "fastxml": partial(FastXML, trees=3),
    "pfastrexml": partial(PfastreXML, trees=3),
    "pdsparse": partial(PDSparse, epochs=10),
    "dismec": partial(DiSMEC),
    "label_tree": partial(LabelTree, trees=2, branching=3, leaf_size=4),
    "label_tree_unbalanced": partial(LabelTree, trees=2, branching=3, leaf_size=4, balanced=False),
    "sleec": partial(SLEEC, dim=20, steps=3, neighbours=10, label_neighbours=20),
    "exmlds1": partial(ExMLDS1, dim=20, neighbours=10, clusters=3, learners=2),
    "exmlds2": partial(ExMLDS2, dim=20, neighbours=10, label_neighbours=10),
    "exmlds3": partial(ExMLDS3, dim=20, neighbours=10, clusters=2, learners=2),
    "exmlds4": partial(ExMLDS4, dim=20, learners=1, epochs=3),
    "annexml": partial(AnnexML, dim=20, learners=2, clusters=3, epochs=3),
    "leml": partial(LEML, dim=20, rounds=3, steps=4),
    "leml_imc": partial(LEMLIMC, dim=20, rounds=3, steps=4),
    "ridge": partial(Ridge),
    "knn": partial(KNN),
}
X, Y = topics(300, seed=0)
X_TEST, Y_TEST = topics(70, seed=1)


@pytest.fixture(params=MAKERS, scope="module")
def make(request):
    return partial(MAKERS[request.param], seed=2)


@pytest.fixture(scope="module")
def fitted(make):
    """Return a model trained on X and Y. The tests share it, so none may change it."""
    return make(threads=1).fit(X, Y)


@pytest.fixture(scope="module")
def expected(fitted):
    """Return the shared model's ranking of the test documents."""
    return fitted.rank(X_TEST)


def assert_same(first, second):
    np.testing.assert_array_equal(first.labels, second.labels)
    np.testing.assert_array_equal(first.scores, second.scores)


def assert_well_formed(ranking, n, k, Y):
    assert ranking.labels.shape == ranking.scores.shape == (n, k)
    assert (ranking.labels.dtype, ranking.scores.dtype) == (np.int32, np.float32)
    training_labels = set(Y.nonzero()[1])
    for labels, scores in zip(*ranking, strict=True):
        found = np.count_nonzero(labels != NO_LABEL)
        assert found > 0
        assert np.isfinite(scores[:found]).all()
        assert (scores[found:] == -np.inf).all()
        assert len(set(labels[:found])) == found
        assert set(labels[:found]) <= training_labels
        pairs = list(zip(-scores[:found], labels[:found], strict=True))
        assert pairs == sorted(pairs)


def test_every_exported_estimator_is_tested():
    exported = (getattr(xmtc_baselines, name) for name in xmtc_baselines.__all__)
    estimators = {c for c in exported if isinstance(c, type) and issubclass(c, Estimator)}
    concrete = {c for c in estimators if not inspect.isabstract(c)}
    assert concrete == {maker.func for maker in MAKERS.values()}


def test_learns(make, expected):
    assert_well_formed(expected, 70, 5, Y)
    assert make.func is Popularity or precision_at_1(expected, Y_TEST) > 0.8


def test_the_seed_decides_the_result_whatever_the_threads(make, expected):
    assert_same(expected, make(threads=3).fit(X, Y).rank(X_TEST))
    other = make(seed=4, threads=1).fit(X, Y).rank(X_TEST)
    is_random = make.func not in (Popularity, KNN, DiSMEC)
    assert np.array_equal(expected.scores, other.scores) != is_random


def test_a_document_is_ranked_the_same_alone_and_for_any_k(fitted):
    model = deepcopy(fitted).set_params(threads=2)  # a batch is then divided between threads
    labels, scores = model.rank(X_TEST, k=10)
    for row in (0, 33, 69):
        alone = model.rank(X_TEST[[row]], k=3)
        np.testing.assert_array_equal(alone.labels[0], labels[row, :3])
        np.testing.assert_array_equal(alone.scores[0], scores[row, :3])


def test_scikit_learns_interface_agrees_with_the_ranking(fitted, expected):
    given, scores = fitted.predict(X_TEST, k=5), fitted.decision_function(X_TEST)
    assert [set(row) for row in given.tolil().rows] == [set(r) - {-1} for r in expected.labels]
    np.testing.assert_array_equal(scores.max(axis=1), expected.scores[:, 0])
    assert fitted.score(X_TEST, Y_TEST) > (0.05 if isinstance(fitted, Popularity) else 0.6)


def test_save_and_load(make, fitted, expected, tmp_path):
    fitted.save(tmp_path / "new folder")
    loaded = make.func.load(tmp_path / "new folder")
    assert_same(expected, loaded.rank(X_TEST))
    assert loaded.get_params() == fitted.get_params() | {"threads": None}
    assert json.loads((tmp_path / "new folder" / "settings.json").read_text())["seed"] == 2


def test_a_second_fit_forgets_the_first(make):
    model = make(threads=1).fit(X[:50, :20], Y[:50, :9])
    assert_same(model.fit(X, Y).rank(X_TEST), clone(model).fit(X, Y).rank(X_TEST))


def test_read_only_memory_maps_with_wide_indices(make, expected, tmp_path):
    def mapped(matrix, name):
        parts = matrix.data, matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
        for number, part in enumerate(parts):
            np.save(tmp_path / f"{name}{number}", part)
        arrays = (np.load(tmp_path / f"{name}{n}.npy", mmap_mode="r") for n in range(3))
        return csr_array(tuple(arrays), shape=matrix.shape)

    ranking = make().fit(mapped(X, "X"), mapped(Y, "Y")).rank(mapped(X_TEST, "T"))
    assert_same(ranking, expected)


def test_inputs_are_left_as_they_were(make):
    features, labels = X.copy(), Y.copy()
    make().fit(features, labels).rank(features)
    assert (features != X).nnz == (labels != Y).nnz == 0


def test_dense_arrays_are_accepted(make, expected):
    ranking = make().fit(X.toarray().astype(float), Y.toarray() > 0).rank(X_TEST.toarray())
    assert_same(ranking, expected)


def empty(*shape):
    return csr_array(shape, dtype=np.float32)


AWKWARD = {
    "documents without features": (vstack([X, empty(9, N_FEATURES)]), vstack([Y, Y[:9]])),
    "documents without labels": (vstack([X, X[:9]]), vstack([Y, empty(9, N_LABELS)])),
    "labels without documents": (X, hstack([empty(300, 3), Y, empty(300, 40)])),
    "no non-zero feature": (empty(300, N_FEATURES), Y),
    "no feature": (empty(300, 0), Y),
    "stored zeros": (X * 0, Y),
    "one feature": (X[:, :1], Y),
    "one label": (X, csr_array(np.ones((300, 1)))),
    "all labels everywhere": (X, csr_array(np.ones((300, 7)))),
    "one document": (X[:1], Y[:1]),
    "equal documents": (X[[0] * 300], Y),
    "large signed dense values": (csr_array(1e4 * (X.toarray() - 0.3)), Y),
    "huge values": (X * 1e25, Y),
    "tiny values": (X * 1e-25, Y),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data(make, case, tmp_path):
    features, labels = map(csr_array, AWKWARD[case])
    make().fit(features, labels).save(tmp_path)
    queries = vstack([features[:20], empty(1, features.shape[1])])
    ranking = make.func.load(tmp_path).rank(queries, k=100)  # more than there are labels
    assert_well_formed(ranking, queries.shape[0], 100, labels)


def test_no_documents_to_rank(fitted):
    assert fitted.rank(X[:0], k=4).labels.shape == (0, 4)


def test_progress_is_reported_with_a_model_that_ranks(make):
    steps, rankings = [], []

    def rank(step):
        if step.rank:
            rankings.append(step.rank(X_TEST, 5))

    model = make().fit(X, Y, [steps.append, rank])
    assert [step.done for step in steps if step.rank] == list(range(1, len(rankings) + 1))
    assert all(step.done <= step.total and step.score is None for step in steps)
    assert np.isfinite([value for step in steps for value in step.logs.values()]).all()
    assert_same(rankings[-1], model.rank(X_TEST))


def test_an_interrupted_fit_takes_up_its_finished_parts(make, expected, tmp_path):
    def interrupt(step):
        if any(tmp_path.rglob("*.ckpt")) or (step.done == step.total and step.rank):
            raise KeyboardInterrupt

    def files():
        paths = tmp_path.rglob("*-0.ckpt")  # These are the first tree, cell and so on.
        return {path: path.stat().st_ino for path in paths}

    with pytest.raises(KeyboardInterrupt):
        make(threads=1).keep_checkpoints(tmp_path, 0).fit(X, Y, [interrupt])
    before, model = files(), make(threads=2).keep_checkpoints(tmp_path, 0)
    assert_same(model.fit(X, Y).rank(X_TEST), expected)
    assert (model._earlier_seconds > 0) == (make.func not in (Popularity, KNN))
    assert before.items() <= files().items()
    assert_same(model.fit(X, Y).rank(X_TEST), expected)  # This fit finds all of its parts.


def test_the_memory_estimate_grows_with_the_data_and_with_each_size_setting(make):
    model, shape = make(), Shape.of(X, Y)
    estimate = model._estimate_memory(shape, 2)
    assert make.func is Popularity or 0 < estimate < model._estimate_memory(shape.joined(shape), 2)
    for name, value in model._size_settings(shape).items():
        assert value <= 1 or make(**{name: 1})._estimate_memory(shape, 2) < estimate, name


def test_a_failed_fit_leaves_no_model(fitted):
    def fail(step):
        raise OSError("the disk is full")

    model = deepcopy(fitted)
    with pytest.raises(OSError, match="disk"):
        model.fit(X, Y, [fail])
    with pytest.raises(NotFittedError):
        model.rank(X_TEST)


@pytest.mark.parametrize(
    "model",
    [
        FastXML(trees=10**9),
        PfastreXML(trees=10**9),
        PDSparse(sweeps=10**9, tolerance=0),
        LabelTree(epochs=10**15, tolerance=0, cost=1e9),  # never returns from its first kernel
        SLEEC(steps=10**9, tolerance=0),
        ExMLDS1(rounds=10**9, clusters=2),
        ExMLDS2(epochs=10**9, clusters=2),
        ExMLDS4(epochs=10**9),
        AnnexML(partition_epochs=10**9, clusters=2),
        LEML(steps=10**9),
        DiSMEC(steps=10**15, tolerance=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_ctrl_c_ends_an_endless_fit(model):
    # Compile the kernels first, so that the interrupt arrives during training.
    next(make for make in MAKERS.values() if make.func is type(model))().fit(X[:30], Y[:30])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    ctrl_c = threading.Timer(0.15, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    try:
        ctrl_c.start()
        with pytest.raises(KeyboardInterrupt):
            model.fit(X[:, :8], Y)
    finally:
        ctrl_c.cancel()
        signal.signal(signal.SIGINT, previous)
    assert not [thread for thread in threading.enumerate() if "xmtc_baselines" in thread.name]
    with pytest.raises(NotFittedError):
        model.rank(X_TEST[:, :8])


def test_every_setting_refuses_nonsense(make):
    for name in make().get_params():
        for value in (-1, float("nan"), "many"):
            with pytest.raises(ValueError, match=f"^{name} must be"):
                make(**{name: value}).fit(X, Y)


def test_bad_input_is_named(make, fitted, tmp_path):
    with pytest.raises(NotFittedError):
        make().save(tmp_path)
    with pytest.raises(ValueError, match="X has 300 rows but Y has 70"):
        make().fit(X, Y_TEST)
    with pytest.raises(ValueError, match="at least one document needs a label"):
        make().fit(X, Y * 0)
    with pytest.raises(ValueError, match="NaN"):
        make().fit(X * np.nan, Y)
    with pytest.raises(ValueError, match="X has 5 features, expected 60"):
        fitted.rank(X[:, :5])
    with pytest.raises(ValueError, match="k must be"):
        fitted.rank(X, k=0)
