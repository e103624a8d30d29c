"""These tests check that a job which cannot fit is skipped, and that its remedies work."""

import re
import tracemalloc

import numpy as np
import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import compose, finished, predict, run_here
from xmtc.runs.launching.dry_run import job_state

TOO_LARGE = {
    "fastxml": "model.trees=1000000",
    "label_tree": "model.trees=1000000",
    "annexml": "model.learners=100000 model.max_weights=null",
    "sleec": "model.dim=10000000",
    "bowcnn": "model.units=10000000",
    "fasttext": "model.dim=10000000",
    "ensemble": "model.members.neighbours=null model.members.tree.features=tfidf "
    "+model.members.tree.trees=1000000",
}


@pytest.mark.parametrize("model", TOO_LARGE)
def test_a_job_that_cannot_fit_is_skipped_with_settings_that_would(toy_job, model):
    job = [*toy_job, f"model={model}", *TOO_LARGE[model].split(), "memory_gb=2"]
    result = run_here(*job).read_result()
    assert result["status"] == "skipped"
    assert re.match(r"training needs about [\d,.]+ GiB, and the job has 2\.0", result["reason"])
    remedies = re.findall(r"with (\S+=\d+)", result["reason"])
    assert remedies
    for remedy in remedies:
        assert 2**30 < job_state(compose(*job, remedy)).memory <= 2 * 2**30


def test_the_estimate_is_recorded_and_counts_the_documents_of_a_refit(toy_job):
    plain, refitted = (
        finished(*toy_job, "model=fastxml", "model.trees=2", f"refit={refit}")
        for refit in ("false", "true")
    )
    assert (
        2**28 < plain.result["estimated_memory_bytes"] < refitted.result["estimated_memory_bytes"]
    )


@pytest.mark.parametrize("model", ["label_tree", "ridge", "fasttext"])
def test_memory_follows_the_features_in_use_and_not_the_largest_index(toy_job, write, model):
    def hashed(rows):
        lines = toy.as_sparse(rows, header=False)
        return re.sub(r"(\d+):", lambda index: f"{int(index[1]) * 790_000 + 1}:", lines)

    train, test = (write(f"{n}.txt", hashed(toy.records(n, seed=n))) for n in (200, 30))
    job = [*toy_job, f"model={model}", f"dataset.train={train}", f"dataset.test={test}"]
    folder = finished(*job, "trainer.max_epochs=15", "memory_gb=1", "refit=true")
    tracemalloc.start()  # The first job has imported and compiled all that this one needs.
    try:
        finished(*job, "trainer.max_epochs=1")
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()
    assert folder.result["data"]["features"] > 48_000_000
    assert folder.result["model_bytes"] < 10**6
    assert folder.result["metrics"]["P@1"] > 0.7
    with np.load(folder.predictions) as ranking:
        scores = [line["scores"] for line in predict(folder.path, test)]
        np.testing.assert_allclose(scores, ranking["scores"][:, :5], rtol=1e-5)


def test_a_huge_cut_off_is_refused_before_training(toy_job):
    job = [*toy_job, "model=popularity"]
    result = run_here(*job, "metrics.k=[1000000000]").result
    assert (result["status"], "train" in result["seconds"]) == ("failed", False)
    assert re.fullmatch(
        r"the top 1,000,000,000 labels of 61 .*; lower metrics\.k", result["reason"]
    )
    folder = finished(*job, "metrics.k=[20000]")
    assert folder.result["metrics"]["R@20000"] == 1
    with pytest.raises(xmtc.XmtcError, match=r"lower metrics\.k"):
        xmtc.evaluate(xmtc.Tagger.load(folder.path), compose(*job).load_corpus(), k=[10**9])
