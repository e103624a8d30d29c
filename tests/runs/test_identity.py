import shutil

import pytest

from tests.helpers.jobs import compose
from xmtc.files import source_fingerprint
from xmtc.runs.identity import code_fingerprints, run_name


def name(*overrides):
    return run_name(compose(*overrides), has_input=True)


def test_places_and_reporting_do_not_make_another_run(toy_job, toy_files, tmp_path):
    copy = shutil.copy(toy_files / "train.jsonl", tmp_path / "copy")
    elsewhere = [f"dataset.train={copy}", "out=a", "data_dir=b", f"cache_dir={tmp_path}"]
    reporting = ["wandb.project=x", "trainer.enable_progress_bar=false", "force=true"]
    assert name(*toy_job) == name(*toy_job, *elsewhere, *reporting)
    assert name(*toy_job).startswith("xmlcnn-custom-")


def test_every_setting_and_file_does(toy_job, toy_files, write):
    edited = write("edited", (toy_files / "test.jsonl").read_text().replace("tea", "chai"))
    changes = ["seed=0", "seed=1", "model.lr=0.1", "dataset.split=2", "val_fraction=0", "threads=1"]
    changes += ["embeddings=random", "trainer.max_epochs=1", "dataset.propensity.a=0.6"]
    names = [name(*toy_job, change) for change in [*changes, f"dataset.test={edited}"]]
    for vectors in ("tea 1 2", "tea 1 3"):
        names.append(name(*toy_job, "embeddings=file", f"embeddings.path={write('v', vectors)}"))
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("change", ["trainer.max_epochs=1", "embeddings=glove"])
def test_a_cpu_model_ignores_what_it_does_not_use(toy_job, change):
    assert name(*toy_job, "model=popularity") == name(*toy_job, "model=popularity", change)


def test_editing_a_models_source_makes_another_run(toy_job, write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write("own_model.py", "").parent)
    before = name(*toy_job, "model._target_=own_model.Model")
    write("own_model.py", "RATE = 2")
    source_fingerprint.cache_clear()
    assert name(*toy_job, "model._target_=own_model.Model") != before
    own, ours = (compose(*toy_job, f"model._target_={p}.Model") for p in ("own_model", "xmtc"))
    assert code_fingerprints(own).items() > code_fingerprints(ours).items()
