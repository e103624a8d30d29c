"""What every model under conf/model must do."""

import json
import pkgutil
import shutil

import numpy as np
import pytest

from tests.helpers import ROOT, toy
from tests.helpers.jobs import compose, finished, predict, run_here
from xmtc import Tagger
from xmtc.methods.spec import ModelSpec
from xmtc_baselines import Estimator


@pytest.fixture(params=sorted(path.stem for path in (ROOT / "conf/model").glob("*.yaml")))
def job(request, toy_job):
    model = f"model={request.param}"
    config = compose(model)
    small = toy.SMALL_NETWORK if config.embeddings else toy.SHORT_TRAINING
    return [*toy_job, model, *(small if config.trainer else [])]


def predictions(folder):
    with np.load(folder.path / "predictions.npz") as arrays:
        return arrays["labels"], arrays["scores"]


def assert_predict_repeats_the_run(folder, test_file, model=None):
    names = json.loads((folder.model / "labels.json").read_text(encoding="utf-8"))
    lines = predict(model or folder.model, test_file)
    for line, labels, scores in zip(lines, *predictions(folder), strict=True):
        if "reason" in line:  # nothing in the text to go by
            continue
        assert line["labels"] == [names[label] for label in labels if label >= 0]
        assert line["scores"] == pytest.approx(scores[labels >= 0], rel=1e-4, abs=1e-7)
        assert line["scores"] == sorted(line["scores"], reverse=True)
        assert len(set(line["labels"])) == len(line["labels"])
    return lines


def test_a_cpu_model_and_its_config_have_the_same_defaults(job):
    config = compose(*job)
    if issubclass(kind := pkgutil.resolve_name(config.model.target), Estimator):
        assert kind().get_params() == config.model.settings | {"seed": 0, "threads": None}


def test_the_python_api_has_the_configs_settings(job):
    config = compose(f"model={compose(*job).names['model']}")
    named = ModelSpec.named(config.names.model)
    assert (named.target, named.uses) == (config.model.target, config.model.uses)
    assert named.settings.items() <= config.model.settings.items()


def test_it_refits_on_training_and_validation(job, toy_files):
    folder = finished(*job, "refit=true", "calibrate=true")
    result = folder.read_result()
    assert result["metrics"]["P@1"] > (0.1 if result["model"] == "popularity" else 0.85)
    assert Tagger.load(folder.path).featuriser.n_documents == 240
    assert_predict_repeats_the_run(folder, toy_files / "test.jsonl")


def test_it_learns_and_its_moved_model_repeats_its_predictions(job, toy_files, tmp_path):
    folder = finished(*job)
    result = folder.read_result()
    assert result["metrics"]["P@1"] > (0.1 if result["model"] == "popularity" else 0.85)
    assert result["metrics"].keys() == result["val_metrics"].keys()
    assert {path.suffix for path in folder.model.rglob("*.*")} <= {".json", ".npz", ".safetensors"}

    moved = shutil.copytree(folder.model, tmp_path / "moved")
    lines = assert_predict_repeats_the_run(folder, toy_files / "test.jsonl", moved)
    records = list(toy.records(61, seed=1))
    assert [line["id"] for line in lines] == [record["id"] for record in records]
    hits = [line["labels"][0] in r["labels"] for line, r in zip(lines, records, strict=True)]
    assert result["metrics"]["P@1"] == pytest.approx(np.mean(hits))

    [alone] = predict(moved, toy.write_jsonl(tmp_path / "one.jsonl", records[7:8]))
    assert alone["scores"] == pytest.approx(lines[7]["scores"], rel=1e-4, abs=1e-7)


def test_it_repeats_itself_whatever_the_test_labels(job, tmp_path):
    relabelled = [record | {"labels": ["a new one"]} for record in toy.records(61, seed=1)]
    first = finished(*job)
    second = finished(*job, f"dataset.test={toy.write_jsonl(tmp_path / 'b.jsonl', relabelled)}")
    np.testing.assert_array_equal(predictions(first), predictions(second))
    assert set(second.read_result()["metrics"].values()) == {0}


@pytest.mark.parametrize("rare_label", [[], ["rare"]], ids=["one label", "two labels"])
def test_it_takes_awkward_documents_and_fewer_labels_than_k(job, tmp_path, rare_label):
    texts = ["", "one", "one two", "?!", "one " * 600] * 4
    rows = [{"text": t, "labels": ["all", *rare_label * (t == "one")]} for t in texts]
    path = toy.write_jsonl(tmp_path / "awkward.jsonl", rows)
    folder = finished(*job, f"dataset.train={path}", f"dataset.test={path}")
    labels, scores = predictions(folder)
    assert labels.shape == (20, 5)
    assert (labels[:, 1 + len(rare_label) :] == -1).all()
    assert np.isfinite(scores[labels >= 0]).all()
    assert_predict_repeats_the_run(folder, path)


def test_it_takes_features_or_is_skipped(job, write):
    train, test = (write(f"{n}.txt", toy.as_sparse(toy.records(n, n), False, 1)) for n in (99, 9))
    folder = run_here(*job, f"dataset.train={train}", f"dataset.test={test}")
    result = folder.read_result()
    if result["model"] in ("xmlcnn", "cnnkim", "bowcnn", "transformer", "ensemble"):
        assert (result["status"], "features only" in result["reason"]) == ("skipped", True)
    else:
        assert len(assert_predict_repeats_the_run(folder, test)) == 9
