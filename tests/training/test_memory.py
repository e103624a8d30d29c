"""These tests check that a job which cannot fit is skipped, and that its remedies work."""

import re

import pytest

from tests.helpers.jobs import compose, finished, run_here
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
