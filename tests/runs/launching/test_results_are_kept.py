"""These tests cover finished runs that are damaged, forced or exported."""

import json
import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from tests.helpers import toy
from tests.helpers.jobs import jobs_in_this_process, predict, results, xmtc
from xmtc.analysis import load_runs
from xmtc.runs.folder import RunFolder
from xmtc_baselines import Popularity


@pytest.fixture(autouse=True)
def _in_this_process():
    with jobs_in_this_process():
        yield


@pytest.fixture
def job(toy_job):
    return ["run", *toy_job, "model=popularity"]


@pytest.fixture
def run(job, tmp_path):
    xmtc(*job)
    [result] = tmp_path.glob("out/*/result.json")
    return result.parent


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".rerun" not in path.parts}


@pytest.mark.parametrize(
    "name", ["model/weights.npz", "model/model.json", "predictions.npz", "examples.json"]
)
def test_a_damaged_run_is_run_again(job, run, tmp_path, write, capsys, name):
    intact = (run / name).read_bytes()
    os.truncate(run / name, len(intact) - 1)
    xmtc(*job, f"export={tmp_path / 'tagger'}")
    assert "damaged file, so it is run again" in capsys.readouterr().err
    assert len((run / name).read_bytes()) == len(intact)
    assert predict(tmp_path / "tagger", write("new.txt", "topic1word0"))[0]["labels"]


@pytest.mark.parametrize("error", [RuntimeError("a bug"), KeyboardInterrupt()])
def test_a_forced_job_that_fails_keeps_the_finished_result(job, run, tmp_path, monkeypatch, error):
    def fail(*_):
        raise error

    before = contents(run)
    with monkeypatch.context() as broken:
        broken.setattr(Popularity, "_fit", fail)
        with pytest.raises(SystemExit, match=r"a bug|130"):
            xmtc(*job, "force=true", f"export={tmp_path / 'tagger'}")
    assert contents(run) == before
    assert not (tmp_path / "tagger").exists()
    assert [each.result["status"] for each in load_runs(tmp_path / "out")] == ["finished"]

    xmtc(*job, "force=true")
    assert contents(run).keys() == before.keys()
    assert results(tmp_path / "out")[0]["time"] > json.loads(before[run / "result.json"])["time"]
    assert not (run / ".rerun").exists()


def test_a_finished_rerun_is_adopted_wherever_its_launcher_was_stopped(job, run, monkeypatch):
    with monkeypatch.context() as stopped:
        stopped.setattr(RunFolder, "adopt_rerun", lambda folder: None)
        xmtc(*job, "force=true")
    (run / "model/weights.npz").write_text("the earlier model")
    newer, replace = (run / ".rerun/result.json").read_text(), Path.replace

    for n_renames in count():
        folder, left = RunFolder(shutil.copytree(run, run.with_name(str(n_renames)))), [n_renames]

        def stopping(old, new, left=left):
            left[0] -= 1
            if left[0] == -1:
                raise KeyboardInterrupt
            return replace(old, new)

        with monkeypatch.context() as stopped, suppress(KeyboardInterrupt):
            stopped.setattr(Path, "replace", stopping)
            folder.adopt_rerun()
        folder.adopt_rerun()
        assert (folder.result_file.read_text(), folder.is_intact) == (newer, True)
        if left[0] >= 0:
            break
    assert n_renames > 5


def test_a_changed_score_is_damage_and_a_linked_model_is_replaced(job, run, tmp_path, capsys):
    result = json.loads((run / "result.json").read_text())
    changed = result | {"metrics": result["metrics"] | {"P@1": 0.99}}
    (run / "result.json").write_text(json.dumps(changed))
    (run / "model").symlink_to((run / "model").rename(tmp_path / "elsewhere"))
    xmtc(*job)
    assert results(tmp_path / "out")[0]["metrics"] == result["metrics"]
    assert (tmp_path / "elsewhere/model.json").exists()


@pytest.mark.parametrize("options", [[], ["-m"]])
def test_a_skipped_job_that_was_to_export_is_an_error(job, tmp_path, options):
    with pytest.raises(SystemExit, match=r"nothing was exported.*ablation|1 of 1 jobs failed"):
        xmtc(*job, *options, "ablation=v1", f"export={tmp_path / 'tagger'}")


@pytest.mark.parametrize(
    "grid",
    ["seed=0,1", "seed=range(2)", "model=glob(fast*)", "export=a,b", "export=${seed} seed=0,1"],
)
def test_a_grid_that_is_to_export_is_refused_before_any_job(job, tmp_path, monkeypatch, grid):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="export takes one job"):
        xmtc(*job, "-m", "export=tagger", *grid.split())
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_grid_is_refused_if_only_one_of_its_experiments_exports(job, write, tmp_path):
    write("conf/experiment/a.yaml", "# @package _global_\nseed: 1\n")
    write("conf/experiment/b.yaml", f"# @package _global_\nexport: {tmp_path / 'tagger'}\n")
    with pytest.raises(SystemExit, match="export takes one job"):
        xmtc(*job, "-m", "experiment=a,b", "--config-dir", tmp_path / "conf")
    assert results(tmp_path / "out") == []


def test_a_grid_of_one_job_exports_and_fetch_takes_any_grid(job, tmp_path):
    xmtc(*job, "-m", "seed=choice(1)", "model=glob(popul*)", f"export={tmp_path / 'tagger'}")
    assert (tmp_path / "tagger/model.json").exists()
    assert xmtc("fetch", *job[1:], "seed=0,1", "export=tagger").count("is ready") == 2


def test_options_may_stand_anywhere_among_the_overrides(job, write):
    config = write("my=conf/model/mine.yaml", "_target_: xmtc_baselines.Popularity\n")
    folder, overrides = ["--config-dir", config.parents[1]], job[1:-1]
    assert "is ready for mine" in xmtc("fetch", *folder, "model=mine", *overrides)
    assert "1 to do" in xmtc("run", *folder, "--dry-run", "model=mine", *overrides)
    printed = xmtc("run", "model=mine", "-m", "seed=0,1", *folder, *overrides)
    assert printed.partition("All jobs")[2].count("finished") == 2


def test_a_nul_reaches_no_table(job, tmp_path, write):
    records = [record | {"text": f"a\0b {record['text']}"} for record in toy.records(30, seed=1)]
    test = toy.write_jsonl(tmp_path / "test.jsonl", [r | {"id": "x\0y"} for r in records])
    xmtc(*job, f"dataset.test={test}", f"export={tmp_path / 'tagger'}")
    xmtc("predict", tmp_path / "tagger", test, "--output", tmp_path / "tags.csv")
    assert "x\ufffdy" in (tmp_path / "tags.csv").read_text()
    xmtc("report", tmp_path / "out")
    written = [p for p in tmp_path.rglob("*") if p.suffix in (".csv", ".html", ".md", ".tex")]
    assert any("a\ufffdb" in path.read_text() for path in written if path.suffix == ".csv")
    assert [path for path in written if "\0" in path.read_text()] == []
