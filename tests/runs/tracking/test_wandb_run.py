import pytest

from tests.helpers.jobs import results, xmtc


def test_a_job_whose_wandb_cannot_start_fails_untrained(toy_job, tmp_path):
    with pytest.raises(SystemExit, match=r"wandb\.mode"):
        xmtc("run", "model=popularity", *toy_job, "wandb.mode=sideways")
    [result] = results(tmp_path / "out")
    assert (result["status"], result["seconds"]) == ("failed", {})


def test_a_model_of_ones_own_can_log_to_the_jobs_run(own_model, toy_job, tmp_path):
    xmtc("run", *own_model, *toy_job, "model.act=log", "wandb.mode=offline")
    [file] = tmp_path.glob("out/*/wandb/offline-run-*/*.wandb")
    assert b"own/figure" in file.read_bytes()
