"""These tests interrupt training at awkward batches. Another test does so with a real kill -9."""

from itertools import count

import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import toy
from tests.helpers.jobs import finished, run_here
from xmtc.deep import Network
from xmtc.deep.training import resuming

# An epoch has 12 batches, or 15 without validation. Each case lists the batches after which it is
# interrupted, as counted over all epochs.
CASES = {
    "accumulating and validating within epochs": (
        ["trainer.accumulate_grad_batches=5", "trainer.val_check_interval=5"],
        [6, 11, 12, 18],
    ),
    "stopping early with a sampled loss": (
        ["model.sampled_labels=2", "model.lr=0.5", "model.patience=3", "trainer.max_epochs=30"],
        [11, 12, 41],
    ),
    "a budget of steps without validation": (["trainer.max_steps=20", "val_fraction=0"], [15, 19]),
}


def interrupt_after(batch, monkeypatch):
    def interrupt(network, *_):
        if network.trainer.fit_loop.total_batch_idx == batch:
            raise OSError("interrupted")

    monkeypatch.setattr(Network, "on_train_batch_end", interrupt)


@pytest.mark.parametrize(("settings", "interruptions"), CASES.values(), ids=CASES)
def test_training_resumes_to_the_same_result(
    toy_job, tmp_path, monkeypatch, settings, interruptions
):
    job = [*toy_job, *toy.SMALL_NETWORK, "trainer.max_epochs=2", *settings]
    unbroken = finished(*job, f"out={tmp_path / 'unbroken'}")
    for batch in interruptions:
        interrupt_after(batch, monkeypatch)
        folder = run_here(*job, "checkpoint_minutes=0")
        assert "interrupted" in folder.read_result()["reason"]
        assert (folder.checkpoints / "last.ckpt").exists()
    seen = []
    monkeypatch.setattr(
        Network, "on_train_batch_end", lambda n, *_: seen.append(n.trainer.fit_loop.total_batch_idx)
    )
    resumed = finished(*job)

    assert interruptions[-1] - 5 < seen[0] <= interruptions[-1]
    weights = (load_file(folder.model / "weights.safetensors") for folder in (resumed, unbroken))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    for key in ("training", "metrics", "val_metrics"):
        assert resumed.read_result()[key] == unbroken.read_result()[key]


def test_checkpoints_follow_the_clock_and_not_the_epochs(toy_job, monkeypatch):
    minutes, clock, saved = count(1), [0], []
    monkeypatch.setattr(Network, "on_train_batch_end", lambda *_: clock.append(60 * next(minutes)))
    monkeypatch.setattr(resuming, "perf_counter", lambda: clock[-1])
    monkeypatch.setattr(
        resuming.WholeCheckpoints,
        "save_checkpoint",
        lambda _, checkpoint, *__, **___: saved.append(checkpoint["global_step"]),
    )
    finished(*toy_job, *toy.SMALL_NETWORK, "trainer.max_epochs=2")
    assert saved == [5, 10, 15, 20]


@pytest.mark.parametrize(("name", "is_cut"), [("last.ckpt", True), ("best.pt", False)])
def test_a_damaged_checkpoint_is_not_resumed_from(toy_job, monkeypatch, caplog, name, is_cut):
    job = [*toy_job, *toy.SMALL_NETWORK, "trainer.max_epochs=2", "checkpoint_minutes=0"]
    with monkeypatch.context() as interrupted:
        interrupt_after(14, interrupted)
        path = run_here(*job).checkpoints / name
    data = path.read_bytes()
    middle = len(data) // 2
    path.write_bytes(data[:middle] + (b"" if is_cut else b"\xff" * 999 + data[middle + 999 :]))
    assert finished(*job).result["training"]["steps"] == 24
    assert f"{name} is damaged, so the training starts again" in caplog.text
