"""What makes two jobs the same run: their settings, their input's content and their code."""

import runpy
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.helpers.jobs import compose, finished, results, xmtc
from xmtc.runs import identity, late_imports
from xmtc.runs.identity import code_hashes, is_done, run_name
from xmtc.support import sources

MODEL = """
from dataclasses import dataclass
from xmtc_baselines import Popularity
{top}

@dataclass(kw_only=True)
class Model(Popularity):
    def _fit(self, X, Y, report):
        {inside}
        super()._fit(X, Y, report)
        self.labels_ = self.labels_[::step]
"""


def name(*overrides):
    return run_name(compose(*overrides), has_input=True)


@pytest.fixture
def outside(toy_job, write, tmp_path, monkeypatch):
    """Return a function that writes a model beside a helper, and gives the job's overrides."""

    def outside(top="", inside=""):
        write("code/my_model.py", MODEL.format(top=top, inside=inside))
        write("code/my_helper.py", "step = 1")
        monkeypatch.syspath_prepend(tmp_path / "code")
        return [*toy_job, "model=popularity", "model._target_=my_model.Model"]

    yield outside
    for module in ("my_model", "my_helper"):
        sys.modules.pop(module, None)


def test_places_and_reporting_do_not_make_another_run(toy_job, toy_files, tmp_path):
    copy = shutil.copy(toy_files / "train.jsonl", tmp_path / "copy")
    elsewhere = [f"dataset.train={copy}", "out=a", "data_dir=b", f"cache_dir={tmp_path}"]
    reporting = ["wandb.project=x", "trainer.enable_progress_bar=false", "force=true"]
    the_same = ["missing_labels=0.0", "model.search.lr.high=1", "dataset.about=other", "threads=3"]
    assert name(*toy_job) == name(*toy_job, *elsewhere, *reporting, *the_same)
    assert name(*toy_job).startswith("xmlcnn-custom-")


def test_every_setting_and_file_does(toy_job, toy_files, write):
    edited = write("edited", (toy_files / "test.jsonl").read_text().replace("tea", "chai"))
    changes = ["seed=0", "seed=1", "model.lr=0.1", "dataset.split=2", "val_fraction=0"]
    changes += ["embeddings=random", "trainer.max_epochs=1", "dataset.propensity.a=0.6"]
    changes += ["dataset.encoding=utf-8", "+repeat=2", f"dataset.test={edited}"]
    names = [name(*toy_job, change) for change in changes]
    for vectors in ("tea 1 2", "tea 1 3"):
        names.append(name(*toy_job, "embeddings=file", f"embeddings.path={write('v', vectors)}"))
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("change", ["trainer.max_epochs=1", "embeddings=glove"])
def test_a_cpu_model_ignores_what_it_does_not_use(toy_job, change):
    assert name(*toy_job, "model=popularity") == name(*toy_job, "model=popularity", change)


def test_the_data_has_the_hashes_that_it_had_in_format_1(write):
    """The report compares runs only if these agree, so they must outlast new reading settings."""
    train = write("train.jsonl", '{"text": "a b", "labels": ["c"]}\n' * 4)
    corpus = compose("dataset=custom", f"dataset.train={train}").load_corpus()
    assert (corpus.source, corpus.fingerprint) == ("4d704978953fc9cc", "161d6d50c9cd0e76")


@pytest.mark.parametrize(
    ("file", "repeated"),
    [
        ("xmtc/runs/console.py", []),
        ("xmtc/runs/tracking/wandb_run.py", []),
        ("xmtc/runs/launching/process.py", []),
        ("xmtc/cli/predict.py", []),
        ("xmtc/analysis/study.py", []),
        ("xmtc/api.py", []),
        ("xmtc/runs/job/attempt.py", []),
        ("xmtc/support/progress.py", []),
        ("xmtc/methods/progress.py", []),
        ("xmtc_baselines/trees/fastxml.py", []),
        ("xmtc/deep/bowcnn.py", []),
        ("xmtc_baselines/trees/beam_search.py", ["label_tree", "ensemble"]),
        ("xmtc/encoders/sentence.py", ["ensemble"]),
        ("xmtc/ensemble/fusion.py", ["ensemble"]),
        ("xmtc/layers/blockwise.py", ["xmlcnn"]),
        ("xmtc/deep/training/loop.py", ["xmlcnn"]),
        ("xmtc/data/formats/tables/json_rows.py", ["label_tree", "xmlcnn", "ensemble"]),
        ("xmtc/metrics/ranking.py", ["label_tree", "xmlcnn", "ensemble"]),
        ("xmtc/training/train.py", ["label_tree", "xmlcnn", "ensemble"]),
    ],
)
def test_editing_our_code_repeats_the_runs_that_it_computed(configs, monkeypatch, file, repeated):
    package, _, rest = file.partition("/")
    edited = Path(sys.modules[package].__file__).parent / rest
    assert edited.is_file()
    before, hash_file = {m: code_hashes(config) for m, config in configs.items()}, sources.hash_file
    monkeypatch.setattr(sources, "hash_file", lambda p: "edited" if p == edited else hash_file(p))
    assert [m for m, config in configs.items() if code_hashes(config) != before[m]] == repeated
    assert len({hashes["code"] for hashes in before.values()}) == 1


@pytest.fixture(scope="module")
def configs():
    return {model: compose(f"model={model}") for model in ("label_tree", "xmlcnn", "ensemble")}


def test_editing_an_outside_model_or_its_helper_makes_another_run(outside, write):
    job = outside(top="from my_helper import step")
    names = [name(*job)]
    write("code/unrelated.py", "")
    assert name(*job) == names[0]
    for file in ("my_helper.py", "my_model.py"):
        write(f"code/{file}", "RATE = 2")
        names.append(name(*job))
    assert len(set(names)) == 3
    ours = compose(*job, "model._target_=xmtc_baselines.Popularity")
    assert "outside_code" in code_hashes(compose(*job)).keys() - code_hashes(ours).keys()


def test_a_job_runs_again_after_a_helper_that_it_imports_in_a_function_is_edited(
    outside, write, tmp_path, capsys
):
    job = outside(inside="from my_helper import step")
    for _ in range(2):
        xmtc("run", *job)
    assert capsys.readouterr().err.count("finished already") == 1
    write("code/my_helper.py", "step = -1")
    xmtc("run", *job)
    assert "finished already" not in capsys.readouterr().err
    assert len({result["metrics"]["P@1"] for result in results(tmp_path / "out")}) == 2


@pytest.mark.parametrize(
    "inside",
    [
        "step = __import__('my_' + 'helper').step",
        "import runpy; step = runpy.run_path(__file__.replace('my_model', 'my_helper'))['step']",
    ],
    ids=["by a computed name", "by its path"],
)
def test_a_helper_that_the_source_does_not_show_counts_too(outside, write, inside):
    job = outside(inside=inside)
    folder = finished(*job)
    assert list(folder.result["late_imports"]) == [str(write("code/my_helper.py", "step = 1"))]
    assert is_done(compose(*job), folder)
    write("code/my_helper.py", "step = -1")
    assert not is_done(compose(*job), folder)


def test_such_a_helper_counts_as_it_was_when_it_ran_and_for_the_trials_too(outside):
    edit = "open(helper.__file__, 'a').write(' # edited while the job runs')"
    job = outside(inside=f"helper = __import__('my_' + 'helper'); step = helper.step; {edit}")
    job += ["tune.trials=1", "+model.search.features=[tfidf]"]
    folder, trials = finished(*job), identity.trials_folder(compose(*job))
    assert not is_done(compose(*job), folder)
    assert (trials / "trial-0001.json").exists()
    late_imports.remove_if_outdated(trials)
    assert not trials.exists()


def test_jobs_in_one_process_share_an_audit_hook_and_each_notes_only_its_own_files(write):
    paths, noted = [write(f"{n}.py", "") for n in range(3)], []
    with patch.object(sys, "addaudithook", wraps=sys.addaudithook) as add_hook:
        for path in paths:
            with late_imports.watching((), ()) as hashes:
                runpy.run_path(str(path))
            noted.append(hashes)
    assert add_hook.call_count <= 1
    assert list(map(list, noted)) == [[str(path)] for path in paths]


def test_jobs_share_their_trials_unless_the_search_differs(toy_job):
    def folder(*overrides):
        return identity.trials_folder(compose(*toy_job, "model=knn", *overrides))

    assert folder("tune.trials=2") == folder("tune.trials=9", "refit=true")
    assert folder("tune.trials=2") != folder("tune.trials=2", "model.search.sharpness.high=9")
