"""These tests run whole jobs on real GPUs, which exchange their tensors through NCCL."""

import pytest
import torch

from tests.helpers import ROOT, toy
from tests.helpers.jobs import results, run_py

# NCCL gives up on a collective only after 1,800 s, so a job that waits for that exceeds this.
SECONDS = 120


def run(*overrides):
    """Run a job, and return its process's outcome. A job ends when its launcher is killed."""
    return run_py(*overrides, env={"PYTHONPATH": str(ROOT)}, timeout=SECONDS)


@pytest.mark.gpu
@pytest.mark.usefixtures("tiny_encoder")
@pytest.mark.parametrize(
    "settings",
    [
        ["model=xmlcnn", "model.sampled_labels=4", "trainer.precision=16-mixed"],
        ["model=bowcnn", "model.label_shards=true", "refit=true"],
        ["model=transformer", "model.label_shards=true", "trainer.precision=bf16-mixed"],
    ],
    ids=lambda settings: settings[0],
)
def test_a_job_trains_on_as_many_gpus_as_there_are_up_to_four(toy_job, tmp_path, settings):
    devices = min(torch.cuda.device_count(), 4)
    training = [*toy.SHORT_TRAINING, "model.batch_size=4", f"trainer.devices={devices}"]
    done = run(*settings, *toy_job, *training)
    assert done.returncode == 0, done.stderr
    [result] = results(tmp_path / "out")
    assert (result["training"]["device"], result["world_size"]) == ("cuda:0", devices)
    assert result["metrics"]["P@1"] > 0.7


@pytest.mark.gpu(count=2)
def test_a_failure_of_rank_0_alone_ends_the_job_promptly(toy_job, tmp_path):
    model = ["model=fasttext", "model._target_=tests.helpers.failing_network.FailingFirst"]
    done = run(*model, *toy_job, *toy.SHORT_TRAINING, "trainer.devices=2")
    [result] = results(tmp_path / "out")
    assert (done.returncode, result["status"]) == (1, "failed")
    assert "only the first GPU is full" in result["reason"]
