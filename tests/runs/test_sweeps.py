"""These tests run whole commands, with the real W&B library offline."""

import json
import signal

import pytest

from tests.helpers.jobs import jobs_in_this_process, results, run_py, start_py, xmtc
from tests.helpers.wandb_file import read_run


def test_a_sweep_of_a_network_and_a_cpu_model(toy_job, tmp_path, capsys, monkeypatch):
    out = tmp_path / "Résultats [1] (new)"
    small = ["embeddings.dim=8", "trainer.max_epochs=2"]
    arguments = ["-m", "model=cnnkim,popularity", *toy_job[:-1], *small, f"out={out}"]
    monkeypatch.chdir(tmp_path)
    with jobs_in_this_process():
        printed = xmtc("run", *arguments, "wandb.mode=offline")
    assert list(tmp_path.iterdir()) == [out]
    table = printed.partition("All jobs")[2]

    runs = [read_run(path.parent) for path in sorted(out.glob("*/result.json"))]
    for result, run in zip(results(out), runs, strict=True):
        assert (result["status"], result["ablation"], result["world_size"]) == (
            "finished",
            "none",
            1,
        )
        assert (
            min(result["seconds"]["train"], result["model_bytes"], result["peak_memory_bytes"]) > 0
        )
        assert f"{100 * result['metrics']['P@1']:.2f}" in table
        assert (run.exit_code, run.config["model"]["name"]) == (0, result["model"])
        assert run.summary["test/P@1"] == result["metrics"]["P@1"]
        curve = [point["val/nDCG@5"] for point in run.history if "val/nDCG@5" in point]
        assert max(curve) == pytest.approx(result["val_metrics"]["nDCG@5"])
    assert runs[0].info.run_group == runs[1].info.run_group != ""
    assert any("train/loss" in point for point in runs[0].history)

    before = results(out)
    xmtc("run", *arguments)
    assert capsys.readouterr().err.count("finished already") == 2
    assert results(out) == before


def test_failures_are_recorded_and_the_sweep_goes_on(toy_job, own_model, tmp_path):
    with (
        jobs_in_this_process(unless=lambda config: config.model.settings["act"] == "die"),
        pytest.raises(SystemExit, match=r"^error: 2 of 3 jobs failed$"),
    ):
        xmtc("run", "-m", *own_model, "model.act=raise,die,well", *toy_job, "wandb.mode=offline")
    paths = {
        json.loads(p.read_text())["config"]["model"]["act"]: p
        for p in tmp_path.glob("out/*/result.json")
    }
    by_act = {act: json.loads(path.read_text()) for act, path in paths.items()}
    assert by_act["well"]["status"] == "finished"
    assert "killed by SIGKILL" in by_act["die"]["reason"]
    assert by_act["raise"]["reason"].startswith("RuntimeError: a bug")
    assert "own_models.py" in paths["raise"].with_name("traceback.txt").read_text()
    assert read_run(paths["raise"].parent).exit_code == 1


def test_a_skipped_job_does_not_fail_a_sweep(toy_job, tmp_path):
    done = run_py("-m", "model=popularity", "ablation=v1", *toy_job)
    [result] = results(tmp_path / "out")
    assert (done.returncode, result["status"]) == (0, "skipped")
    assert result["reason"] == "popularity has no ablation v1"


def test_a_missing_file_gets_one_line_and_no_traceback(toy_job, tmp_path):
    path = tmp_path / "absent.jsonl"
    done = run_py("model=popularity", *toy_job, f"dataset.train={path}")
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.startswith(f"error: {path}: no such file")) == (1, True)
    assert results(tmp_path / "out")[0]["status"] == "failed"


def test_a_damaged_file_gets_one_line_and_no_traceback(toy_job, write, tmp_path, capfd):
    path = write("bad.jsonl", '{"text": "a"}\n{"te')
    with jobs_in_this_process(), pytest.raises(SystemExit) as ending:
        xmtc("run", "model=popularity", *toy_job, f"dataset.train={path}")
    [line] = (capfd.readouterr().err + ending.value.code).splitlines()
    assert line.startswith(f"error: {path}, line 2: is not JSON")
    assert results(tmp_path / "out")[0]["status"] == "failed"


def test_ctrl_c_stops_the_job_and_the_sweep(toy_job, own_model, tmp_path):
    with start_py("-m", *own_model, "model.act=hang,well", *toy_job) as sweep:
        next(line for line in sweep.stdout if line.startswith("hanging"))
        sweep.send_signal(signal.SIGINT)
        sweep.stdout.read()  # ends once the job has let go of it too
    assert sweep.returncode == 130
    assert [result["reason"] for result in results(tmp_path / "out")] == ["interrupted"]
