"""These tests cover jobs that are interrupted, repeated or impossible."""

import errno
import os
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import toy
from tests.helpers.forks import forked, job_in
from tests.helpers.jobs import finished, prepared, results, run_here, start_py, wait_until


def test_after_kill_9_within_an_epoch_a_network_resumes_to_the_same_result(watched, notes):
    job = [*watched, "model.sampled_labels=4", "checkpoint_minutes=0"]
    (notes / "stall").touch()
    with start_py(*job) as first:
        wait_until((notes / "stalled").exists)
        with start_py(*job) as second:
            assert "is running elsewhere; waiting" in second.stdout.readline()
            [checkpoint] = notes.glob("out/*/checkpoints/last.ckpt")
            assert torch.load(checkpoint, weights_only=True)["resuming"]["position"] == (2, 5)
            assert results(notes / "out") == []
            first.kill()
            first.stdout.read()  # ends once the job's own process has gone too
            assert "Resuming from the last checkpoint" in second.stdout.read()
    assert second.returncode == 0
    assert not checkpoint.parent.exists()

    finished(*job, f"out={notes / 'unbroken'}")
    resumed, unbroken = (
        next(notes.glob(f"{out}/*/model/*.safetensors")) for out in ("out", "unbroken")
    )
    torch.testing.assert_close(load_file(resumed), load_file(unbroken), rtol=0, atol=0)
    for key in ("training", "metrics", "val_metrics"):
        assert results(notes / "out")[0][key] == results(notes / "unbroken")[0][key]


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("FastXML", "model=fastxml model.trees=4"),
        ("PDSparse", "model=pdsparse model.epochs=4 model.tolerance=0"),
        ("AnnexML", "model=annexml model.learners=4 model.clusters=2 model.epochs=2"),
    ],
)
def test_after_kill_9_a_cpu_method_resumes_to_the_same_result(
    toy_job, notes, monkeypatch, caplog, name, model
):
    target = f"model._target_=tests.helpers.own_models.Stalling{name}"
    job, stall = [*toy_job, *model.split(), target, "checkpoint_minutes=0"], notes / "stall"
    monkeypatch.setenv("STALL", str(stall))
    stall.touch()
    with forked(job_in, prepared(*job).path) as first:
        wait_until(lambda: not (stall.exists() and first.is_alive()))
    assert (stall.exists(), first.exitcode) == (False, -signal.SIGKILL)
    with caplog.at_level("INFO", "xmtc"):
        resumed = finished(*job, "threads=2")
    assert "Resuming from the last checkpoint" in caplog.text
    assert not resumed.checkpoints.exists()

    unbroken = finished(*job, f"out={notes / 'unbroken'}")
    weights = [dict(np.load(folder.model / "weights.npz")) for folder in (resumed, unbroken)]
    np.testing.assert_equal(*weights)
    for key in ("metrics", "val_metrics"):
        assert resumed.result[key] == unbroken.result[key]
    assert resumed.result["training"] == unbroken.result["training"] | {"threads": 2}


def test_a_job_out_of_time_is_requeued_and_resumes(watched, notes):
    (notes / "stall").touch()
    with start_py("-m", "hydra/launcher=submitit_local", *watched, "checkpoint_minutes=0") as sweep:
        wait_until((notes / "stalled").exists)
        os.kill(int((notes / "stalled").read_text()), signal.SIGUSR2)  # Slurm's warning
        assert "finished" in sweep.stdout.read().partition("All jobs")[2]
    [log] = notes.glob("out/.sweeps/*/.submitit/*/*log.err")
    assert "Resuming from the last checkpoint" in log.read_text()


@pytest.mark.parametrize(
    "name", ["best.pt", "last.ckpt", "labels.json", "predictions.npz", "result.json"]
)
def test_a_full_disk_leaves_no_half_result(toy_job, tmp_path, monkeypatch, name):
    job = [*toy_job, *toy.SMALL_NETWORK, "trainer.max_epochs=1", "checkpoint_minutes=0"]
    replace = Path.replace

    def cut_short(draft, path):
        if path.name == name:
            os.truncate(draft, 10)
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, path)

    with monkeypatch.context() as full, suppress(OSError):
        full.setattr(Path, "replace", cut_short)
        run_here(*job)
    assert not [*tmp_path.rglob(name), *tmp_path.rglob("*.part")]
    reasons = [result["reason"] for result in results(tmp_path / "out")]
    if name == "result.json":
        assert reasons == []
    else:
        [reason] = reasons
        assert "No space left" in reason
    assert np.load(finished(*job).path / "predictions.npz")["labels"].shape == (61, 100)
