"""Attention and the dual encoder keep more state than other networks, and must train as they do."""

import pytest
import torch
from safetensors.torch import load_file

from tests.deep.training.test_resuming import interrupt_after
from tests.helpers import toy
from tests.helpers.forks import as_two_ranks, job_in
from tests.helpers.jobs import finished, prepared, run_here

MODELS = {
    "attention": ["model=attention", *toy.SMALL_NETWORK, "model.shortlist=4"],
    "dual_encoder": [
        *("model=dual_encoder", "model.sampled_labels=1"),
        *toy.SHORT_TRAINING,
        *toy.UNTRAINED_ENCODER,
    ],
}
pytestmark = [pytest.mark.usefixtures("tiny_encoder"), pytest.mark.parametrize("name", MODELS)]


def test_training_resumes_to_the_same_weights(name, toy_job, tmp_path, monkeypatch):
    job = [*toy_job, *MODELS[name], "trainer.max_epochs=3", "model.batch_size=4"]
    job += ["trainer.limit_train_batches=10"]
    unbroken = finished(*job, f"out={tmp_path / 'unbroken'}")
    for batch in (10, 15):
        with monkeypatch.context() as interrupted:
            interrupt_after(batch, interrupted)
            assert (run_here(*job, "checkpoint_minutes=0").checkpoints / "last.ckpt").exists()
    runs = finished(*job), unbroken
    weights = (load_file(folder.model / "weights.safetensors") for folder in runs)
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_two_processes_train_together(name, toy_job):
    trainer = ["trainer.accelerator=cpu", "trainer.devices=2"]
    folder = prepared(*toy_job, *MODELS[name], *trainer, "model.label_rows=true")
    as_two_ranks(job_in, folder.path)
    result = folder.result
    assert (result["world_size"], result["metrics"]["P@1"] > 0.85) == (2, True)
