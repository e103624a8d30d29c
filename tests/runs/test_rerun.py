import json
import shutil
import subprocess
import zipfile

import pytest

from tests.helpers import ROOT, toy
from tests.helpers.jobs import finished, jobs_in_this_process, results, xmtc
from xmtc.analysis import load_runs
from xmtc.runs import provenance


@pytest.fixture(autouse=True)
def _in_this_process():
    with jobs_in_this_process():
        yield


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


def test_a_run_is_repeated_from_its_folder_alone_and_stays_as_it_is(write, tmp_path, monkeypatch):
    config = write(
        "project/myconf/model/mine.yaml", "_target_: xmtc_baselines.KNN\nneighbours: 3\n"
    )
    monkeypatch.chdir(project := config.parents[2])
    toy.write_jsonl(project / "a ${b}.jsonl", toy.records(80, seed=0))
    data = ["dataset=custom", r"dataset.train='a \${b}.jsonl'", "export=tagger", "threads=1"]
    xmtc("run", "--config-dir", "myconf", "model=mine", *data)
    [first] = results("outputs")
    assert first["command"].startswith("xmtc run --config-dir myconf model=mine dataset=custom ")
    shutil.rmtree("myconf"), shutil.rmtree("tagger")
    [folder] = shutil.move(project / "outputs", tmp_path / "moved").iterdir()

    monkeypatch.chdir(tmp_path)
    printed = xmtc("rerun", folder)
    for subject in ("settings", "code", "data", "packages", "machine"):
        assert f"{subject}: unchanged" in printed
    assert f"{folder.name}-rerun1" in printed
    assert "scores that both runs have are the same" in printed
    kept, again = results("moved")
    assert (kept, again["metrics"]) == (first, first["metrics"])
    assert again["command"].startswith("xmtc rerun ")
    assert not list(tmp_path.rglob("tagger"))

    printed = xmtc("rerun", folder, "model.neighbours=1")
    assert "model.neighbours was 3 and is 1" in printed
    assert "The scores differ" in printed
    xmtc("rerun", folder, "force=true")
    assert len(runs := results("moved")) == 3
    assert first not in runs


def test_a_repetition_tunes_anew_and_replaces_neither_the_trials_nor_the_original(toy_job):
    job = [*toy_job, "model=knn"]
    first, out = (run := finished(*job, "tune.trials=1")).result, run.path.parent
    finished(*job, "tune.trials=2")
    xmtc("rerun", run.path)
    assert len(list(out.glob(".studies/*/trial-*.json"))) == 2
    before = run.beside(1).result["time"]
    xmtc("rerun", run.beside(1).path, "force=true")
    assert (run.result, run.beside(1).result["time"] > before) == (first, True)


def test_it_says_what_differs_in_code_data_and_packages(toy_job, toy_files, tmp_path):
    train = shutil.copy(toy_files / "train.jsonl", tmp_path)
    folder = finished(*toy_job, "model=popularity", f"dataset.train={train}")
    result = folder.result | {"model_code": "other"}
    result["versions"]["numpy"] = "0.1"
    folder.result_file.write_text(json.dumps(result))
    toy.write_jsonl(tmp_path / "train.jsonl", toy.records(200, seed=0))
    printed = xmtc("rerun", folder.path, "--dry-run", "seed=4")
    assert "code: xmtc's code for this model differs\n" in printed
    assert "the dataset's files differ" in printed
    assert "train was 180 and is 150" in printed
    assert "packages: numpy was 0.1 and is" in printed
    assert "settings: seed was 0 and is 4\n" in printed
    assert len(results(tmp_path / "out")) == 1


def test_a_run_of_the_first_format_is_repeated_with_more_labels(toy_files, tmp_path):
    zipfile.ZipFile(ROOT / "tests/saved/format-1.zip").extractall(tmp_path)
    [run] = [run for run in load_runs(tmp_path) if run.model == "knn"]
    files = [f"dataset.{part}={toy_files / part}.jsonl" for part in ("train", "test")]
    printed = xmtc("rerun", run.path, *files)
    assert "git: not recorded" in printed
    assert "newer than the run, and have their defaults: " in printed
    assert sorted(each.kept for each in load_runs(tmp_path) if each.model == "knn") == [5, 100]


def test_a_group_replaces_its_part_of_the_config(toy_job, toy_files, write):
    folder = finished(*toy_job, "model=knn", "model.neighbours=4")
    config = write("conf/dataset/other.yaml", f"train: {toy_files / 'test.jsonl'}")
    xmtc("rerun", folder.path, "dataset=other", "--config-dir", config.parents[1])
    _, other = results(folder.path.parent)
    assert (other["dataset"], other["config"]["model"]["neighbours"]) == ("other", 4)
    assert other["data"]["test"] == 12


def test_what_cannot_be_repeated_is_refused_with_the_cause(toy_job, tmp_path):
    folder = finished(*toy_job, "model=popularity").path
    for arguments, message in [
        ([folder.parent], "name one of the runs in it"),
        ([tmp_path / "none"], "no such folder"),
        ([folder, "model=knn"], "cannot change model"),
        ([folder, "sed=1"], "Did you mean seed"),
        ([folder, "dataset.train=gone.csv"], "gone.csv: no such file"),
    ]:
        with pytest.raises(SystemExit, match=message):
            xmtc("rerun", *arguments)
    assert len(results(folder.parent)) == 1


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_result_records_the_commit_and_whether_it_was_dirty(
    toy_job, write, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    git("init", "--quiet")
    assert "working_folder" not in provenance.checkouts()
    git("add", write("mine.py", "one").name)
    git("commit", "--quiet", "--message", "Start")
    xmtc("run", "-m", "model=popularity", *toy_job)
    [result], commit = results("out"), git("rev-parse", "HEAD")
    assert result["git"]["working_folder"] == {"commit": commit, "dirty": False}
    assert ("-m" in result["command"].split(), result["overrides"][0]) == (True, "model=popularity")
    write("mine.py", "two")
    printed = xmtc("rerun", *(tmp_path / "out").glob("pop*"), "--dry-run")
    assert f"folder was at {commit[:10]} and is at {commit[:10]} with uncommitted" in printed
    monkeypatch.setenv("PATH", "")
    assert provenance.checkouts() == {}
