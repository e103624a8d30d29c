"""These tests say what every model under conf/model must do."""

import json
import pkgutil
import shutil
from dataclasses import asdict

import numpy as np
import pytest

from tests.helpers import ROOT, toy
from tests.helpers.jobs import compose, finished, predict, run_here
from xmtc import Tagger
from xmtc.deep import XMLCNN, BowCNN, CNNKim, DualEncoder, Network
from xmtc.ensemble import Ensemble, Reranker
from xmtc.methods.spec import ModelSpec

# A model that has one of these settings gets this value in the tests that need no full size.
SMALL_SIZES = {"trees": 3, "learners": 2, "units": 100}
# The configs of the word CNNs improve on these defaults, but saved models and subclasses need them.
WORD_CNN = {"batch_size": 64, "patience": 5, "word_dropout": 0.0, "unknown_words": "keep"}
KIM = WORD_CNN | {"widths": [2, 4, 8], "filters": 128, "activation": "relu", "sharpness": None}
CLASS_DEFAULTS = {
    CNNKim: KIM,
    XMLCNN: KIM | {"chunks": 2, "opening": None, "pooled_dropout": 0.0},
    DualEncoder: {"sampled_labels": 64},
    BowCNN: WORD_CNN | {"embedding_lr": 0.001, "stride": 2, "chunks": 2},
}


@pytest.fixture(
    scope="module", params=sorted(path.stem for path in (ROOT / "conf/model").glob("*.yaml"))
)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def spec(name):
    return compose(f"model={name}", "dataset=custom").model


@pytest.fixture(scope="module")
def default_job(request, name, spec, toy_files, tmp_path_factory):
    """Return the overrides of a job with the model's defaults, which networks cut short."""
    encoder = request.getfixturevalue("tiny_encoder") if "encoder" in spec.needs else None
    job = [f"model={name}", *toy.job(toy_files, tmp_path_factory.mktemp(name), encoder)]
    if "trainer" in spec.needs:
        job += toy.SMALL_NETWORK if "embeddings" in spec.needs else toy.SHORT_TRAINING
    return job + toy.UNTRAINED_ENCODER if name == "dual_encoder" else job


@pytest.fixture(scope="module")
def job(default_job, spec):
    """Return the overrides of a quicker job, with a smaller model and fewer epochs."""
    sizes = [f"model.{key}={size}" for key, size in SMALL_SIZES.items() if key in spec.settings]
    return [*default_job, *sizes, "trainer.max_epochs=4"]


@pytest.fixture(scope="module")
def trained(default_job):
    """Return the folder of a finished run. Tests share it, so none may change it."""
    return finished(*default_job)


def predictions(folder, k=5):
    with np.load(folder.path / "predictions.npz") as arrays:
        return arrays["labels"][:, :k], arrays["scores"][:, :k]


def assert_predict_repeats_the_run(folder, test_file, model=None, unranked=()):
    """Compare with `xmtc predict`, which must give a reason in only the `unranked` rows."""
    names = json.loads((folder.model / "labels.json").read_text(encoding="utf-8"))
    lines = predict(model or folder.model, test_file)
    assert [row for row, line in enumerate(lines) if "reason" in line] == list(unranked)
    for line, labels, scores in zip(lines, *predictions(folder), strict=True):
        if "reason" in line:
            assert line["labels"] == []
            continue
        assert line["labels"] == [names[label] for label in labels if label >= 0]
        assert line["scores"] == pytest.approx(scores[labels >= 0], rel=1e-4, abs=1e-7)
        assert line["scores"] == sorted(line["scores"], reverse=True)
        assert len(set(line["labels"])) == len(line["labels"])
    return lines


def test_its_class_and_its_config_have_the_same_defaults(name, spec):
    kind, settings = pkgutil.resolve_name(spec.target), dict(spec.settings)
    if issubclass(kind, Network):
        defaults = {k: list(v) if isinstance(v, tuple) else v for k, v in kind.defaults().items()}
        assert (defaults.keys(), kind.uses) == (settings.keys(), spec.uses)
        assert defaults == settings | {"sampled_labels": None} | CLASS_DEFAULTS.get(kind, {})
    elif issubclass(kind, Ensemble | Reranker):  # Only its config has default members.
        assert asdict(kind.settings_class(members=settings["members"])) == settings
    elif name == "single_tree":  # It is a second config of its class.
        assert kind(trees=1, threshold=0.06).get_params() == settings | {"seed": 0, "threads": None}
        assert ModelSpec.of_class(kind) == ModelSpec.named("label_tree")
    else:
        assert kind().get_params() == settings | {"seed": 0, "threads": None}


def test_the_python_api_has_the_configs_settings(name, spec):
    assert ModelSpec.named(name) == spec


def test_it_refits_on_training_and_validation(job, toy_files):
    folder = finished(*job, "refit=true", "calibrate=true")
    result = folder.read_result()
    assert result["metrics"]["P@1"] > (0.1 if result["model"] == "popularity" else 0.85)
    assert Tagger.load(folder.path).featuriser.n_documents == 240
    assert_predict_repeats_the_run(folder, toy_files / "test.jsonl")


def test_it_learns_and_its_moved_model_repeats_its_predictions(trained, toy_files, tmp_path):
    result = trained.read_result()
    assert result["metrics"]["P@1"] > (0.1 if result["model"] == "popularity" else 0.85)
    assert result["metrics"].keys() == result["val_metrics"].keys()
    assert {path.suffix for path in trained.model.rglob("*.*")} <= {".json", ".npz", ".safetensors"}

    moved = shutil.copytree(trained.model, tmp_path / "moved")
    lines = assert_predict_repeats_the_run(trained, toy_files / "test.jsonl", moved)
    records = list(toy.records(61, seed=1))
    assert [line["id"] for line in lines] == [record["id"] for record in records]
    hits = [line["labels"][0] in r["labels"] for line, r in zip(lines, records, strict=True)]
    assert result["metrics"]["P@1"] == pytest.approx(np.mean(hits))

    kept, scores = predictions(trained, k=None)  # They are those that a larger k gives.
    names = Tagger.load(moved).label_names
    deep = predict(moved, toy_files / "test.jsonl", "--top-k", 8)
    for line, labels, values in zip(deep, kept, scores, strict=True):
        assert sorted(line["labels"]) == sorted(names[label] for label in labels if label >= 0)
        assert line["scores"] == pytest.approx(values[labels >= 0], rel=1e-4, abs=1e-7)

    [alone] = predict(moved, toy.write_jsonl(tmp_path / "one.jsonl", records[7:8]))
    assert alone["scores"] == pytest.approx(lines[7]["scores"], rel=1e-4, abs=1e-7)


def test_it_repeats_itself_whatever_the_test_labels(trained, default_job, tmp_path):
    relabelled = [record | {"labels": ["a new one"]} for record in toy.records(61, seed=1)]
    test = toy.write_jsonl(tmp_path / "b.jsonl", relabelled)
    second = finished(*default_job, f"dataset.test={test}")
    np.testing.assert_array_equal(predictions(trained), predictions(second))
    assert set(second.read_result()["metrics"].values()) == {0}


@pytest.mark.parametrize("rare_label", [[], ["rare"]], ids=["one label", "two labels"])
def test_it_takes_awkward_documents_and_fewer_labels_than_k(job, tmp_path, rare_label):
    texts = ["", "one", "one two", "?!", "one " * 600] * 4
    rows = [{"text": t, "labels": ["all", *rare_label] if t == "one" else ["all"]} for t in texts]
    path = toy.write_jsonl(tmp_path / "awkward.jsonl", rows)
    folder = finished(*job, f"dataset.train={path}", f"dataset.test={path}")
    labels, scores = predictions(folder, k=None)
    assert labels.shape == (20, 100)
    assert (labels[:, 1 + len(rare_label) :] == -1).all()
    assert np.isfinite(scores[labels >= 0]).all()
    unranked = [row for row, text in enumerate(texts) if text in ("", "?!")]
    assert_predict_repeats_the_run(folder, path, unranked=unranked)


def test_it_takes_features_or_is_skipped(job, spec, write):
    train, test = (write(f"{n}.txt", toy.as_sparse(toy.records(n, n), False, 1)) for n in (99, 9))
    folder = run_here(*job, f"dataset.train={train}", f"dataset.test={test}")
    result = folder.read_result()
    kind = pkgutil.resolve_name(spec.target)
    if spec.needs & {"encoder", "ngrams"} or (
        issubclass(kind, Network) and not kind.takes_features
    ):
        assert (result["status"], "features only" in result["reason"]) == ("skipped", True)
    else:
        assert len(assert_predict_repeats_the_run(folder, test)) == 9


def test_the_labels_texts_can_be_added_as_rows(job, spec, write):
    rows = [f"{topic},{topic}" for topic in toy.TOPICS]
    label_set = write("labels.csv", "\n".join(["id,name", *rows, "unseen,filler1 filler2"]))
    folder = finished(*job, f"dataset.label_set={label_set}", "model.label_rows=true")
    tagger, score = Tagger.load(folder.path), folder.read_result()["metrics"]["P@1"]
    assert score > (0.1 if spec.target.endswith("Popularity") else 0.7)
    if not spec.members:  # A label's only row is that of its name.
        assert tagger.label_names.index("unseen") in tagger.trained_labels
    for member in tagger.method.members.values() if spec.members else ():
        assert member.label_rows
