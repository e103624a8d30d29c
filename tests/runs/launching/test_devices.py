"""These tests run Lightning's DDP for real, on two CPU processes."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import toy
from tests.helpers.jobs import compose, results, run_py, start_py, xmtc
from tests.helpers.wandb_file import read_run
from xmtc import Tagger
from xmtc.metrics.scoring import Scoring
from xmtc_baselines import inverse_propensity


def assert_ranks_are_equal(notes):
    first, second = (load_file(notes / f"rank{rank}.safetensors") for rank in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_two_processes_train_one_model_and_rank_as_one_does(watched, notes, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "3")  # left over from someone else's job
    test = toy.write_jsonl(notes / "test.jsonl", toy.records(1101, seed=2))  # three batches
    job = [*watched, f"dataset.test={test}", "val_fraction=0.254", "model.sampled_labels=4"]
    xmtc("run", *job, "trainer.devices=2", "wandb.mode=offline")
    assert_ranks_are_equal(notes)

    [path] = notes.glob("out/*/result.json")
    result, corpus = json.loads(path.read_text()), compose(*job).load_corpus()
    assert (result["world_size"], result["data"]["val"], result["training"]["steps"]) == (2, 61, 24)
    assert result["metrics"]["P@1"] > 0.7
    alone, saved = Tagger.load(path.parent), np.load(path.with_name("predictions.npz"))
    ranking, scoring = (
        alone.rank(corpus.test, 100),
        Scoring(inverse_propensity(corpus.known_labels)),
    )
    np.testing.assert_array_equal(saved["labels"], ranking.labels)
    np.testing.assert_allclose(saved["scores"], ranking.scores, rtol=1e-4, atol=1e-7)
    on_test = scoring.score(ranking, corpus.test.labels)
    assert {name: result["metrics"][name] for name in on_test} == pytest.approx(on_test)

    on_validation = scoring.score(alone.rank(corpus.val, 5), corpus.val.labels)
    assert {name: result["val_metrics"][name] for name in on_test} == pytest.approx(on_validation)
    curve = [p["val/nDCG@5"] for p in read_run(path.parent).history if "val/nDCG@5" in p]
    assert (len(curve), max(curve)) == (4, pytest.approx(on_validation["nDCG@5"]))


def test_a_sweep_mixes_them_with_cpu_models_and_runs_each_job_once(toy_job, notes, capfd):
    models = ["model=bowcnn,popularity", "trainer.max_epochs=1"]
    printed = xmtc("run", "-m", *models, *toy_job, "trainer.accelerator=cpu", "trainer.devices=2")
    of_the_jobs = capfd.readouterr()
    sizes = {result["model"]: result["world_size"] for result in results(notes / "out")}
    assert sizes == {"bowcnn": 2, "popularity": 1}
    assert (printed + of_the_jobs.out).count("All jobs") == 1
    assert of_the_jobs.err.count("custom: 180 train") == 2


@pytest.mark.parametrize("note", ["fail", "fail-first"])
def test_a_failure_in_one_process_ends_the_job(watched, notes, note):
    (notes / note).touch()
    with start_py(*watched, "trainer.devices=2") as job:
        try:
            job.communicate(timeout=200)
        finally:
            job.kill()
    assert job.returncode == 1
    [traceback] = notes.glob("out/*/traceback.txt")
    assert "a bug in one process" in traceback.read_text()
    assert str(traceback) in results(notes / "out")[0]["reason"]


def test_submitits_tasks_join_as_nodes(watched, notes):
    launcher = ["-m", "hydra/launcher=submitit_local"]
    done = run_py(*launcher, *watched, "trainer.num_nodes=2", "wandb.mode=offline")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [result["world_size"] for result in results(notes / "out")] == [2]
    assert len(list(notes.glob("out/*/wandb/offline-run-*"))) == 1
    assert_ranks_are_equal(notes)
