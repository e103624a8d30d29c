"""A metric from outside the package, through jobs and the Python API."""

import json
import re

import numpy as np
import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.forks import as_two_ranks, job_in
from tests.helpers.jobs import compose, finished, prepared, run_here
from tests.helpers.own_metrics import Faulty, Hits, Misses, OfLabel
from tests.helpers.pretend_gpu import pretend_gpu
from tests.helpers.wandb_file import read_run
from xmtc.deep.training.loop import _Curves
from xmtc.metrics import Precision
from xmtc.runs import identity
from xmtc.runs.settings import JobSettings
from xmtc.support.settings import used_values

OURS = "tests.helpers.own_metrics"
NETWORK = ["model=xmlcnn", *toy.SMALL_NETWORK, "trainer.max_epochs=3", "trainer.accelerator=cpu"]


def named(name, kind=None, **keywords):
    keywords = {"_target_": f"{OURS}.{kind or name}", **keywords}
    return [f"+metrics.custom.{name}.{key}={value}" for key, value in keywords.items()]


@pytest.fixture(scope="module")
def corpus(toy_files):
    return xmtc.load_corpus(toy_files / "train.jsonl", test=toy_files / "test.jsonl")


@pytest.fixture
def curves(monkeypatch):
    points = []
    monkeypatch.setattr(_Curves, "log_metrics", lambda _, metrics, step: points.append(metrics))
    return lambda name: [point[name] for point in points if name in point]


@pytest.mark.parametrize("more", [[], ["missing_labels=0.5", "refit=true"]])
def test_a_metric_sees_the_scores_and_each_labels_name_count_and_weight(toy_job, corpus, more):
    job = [*toy_job, "model=ridge", *named("Of", "OfLabel", label="rice"), *named("Misses"), *more]
    folder = finished(*job, "baseline=knn")
    result, saved = folder.result, np.load(folder.predictions)
    rice = corpus.label_names.index("rice")
    expected = (saved["scores"][:, :3] * (saved["labels"][:, :3] == rice)).sum(axis=1)
    expected *= corpus.label_counts[rice] * corpus.label_weights[rice]
    np.testing.assert_allclose(saved["Of@3"], expected, rtol=1e-5)
    assert result["metrics"]["Of@3"] == pytest.approx(expected.mean(), rel=1e-5)
    for scores in (result["metrics"], result["val_metrics"], result["baseline"]["metrics"]):
        assert scores["Misses@5"] == pytest.approx(5 * (1 - scores["P@5"]))
    assert result["custom_metrics"]["Of"]["settings"] == {"label": "rice"}
    assert folder.is_intact


def test_the_labels_keep_their_names_where_training_numbers_them_anew(toy_job, write, curves):
    records = [{"text": "filler1 filler2", "labels": ["alone"]}, *toy.records(120, seed=0)]
    train = "".join(json.dumps(record) + "\n" for record in records)
    label_set = write("labels.txt", "\n".join(toy.TOPICS[2:]))
    data = [f"dataset.train={write('train.jsonl', train)}", f"dataset.label_set={label_set}"]
    job = [*toy_job, *data, *NETWORK, *named("OfLabel"), "metrics.monitor=OfLabel@3"]
    trained = compose(*job).load_corpus().trained_labels
    assert (trained != np.arange(len(trained))).any()
    score = finished(*job).result["val_metrics"]["OfLabel@3"]
    assert 0 < score == pytest.approx(max(curves("val/OfLabel@3")), rel=1e-4)


def test_a_network_on_a_gpu_has_the_curve(toy_job, curves):
    job = [*toy_job, *NETWORK, "trainer.accelerator=auto", "trainer.max_epochs=1", *named("Hits")]
    with pretend_gpu():
        result = finished(*job, "model.batch_size=90", "metrics.k=[3]").result
    assert (result["training"]["device"], result["warnings"]) == ("cuda:0", [])
    assert curves("val/Hits@3") == pytest.approx(curves("val/P@3"))


def test_two_processes_share_the_curve_and_keep_the_lowest_epoch(toy_job):
    job = [*toy_job, *NETWORK, *named("Hits"), *named("Late", "Faulty", fault="late")]
    job += ["metrics.monitor=Hits@1", "val_fraction=0.254", "model.patience=1"]
    folder = prepared(*job, "trainer.devices=2", "wandb.mode=offline")
    as_two_ranks(job_in, folder.path)
    result, history = folder.result, read_run(folder.path).history
    ours, theirs = ([p[key] for p in history if key in p] for key in ("val/Hits@1", "val/P@1"))
    assert ours == pytest.approx(theirs)
    assert result["val_metrics"]["Hits@1"] == pytest.approx(min(ours)) != max(ours)
    assert (result["world_size"], result["training"]["stopped_early"]) == (2, True)
    assert "Late@1 raised KeyError" in result["warnings"][0]


def test_tuning_keeps_the_lowest_trial_if_lower_is_better(toy_job):
    job = [*toy_job, "model=knn", "model.sharpness=0", "model.neighbours=200", "tune.trials=4"]
    result = finished(*job, *named("Misses"), "metrics.monitor=Misses@1").result
    scores = [trial["score"] for trial in result["tuning"]["trials"]]
    assert result["val_metrics"]["Misses@1"] == min(scores) < scores[0]


def test_python_takes_classes_and_instances():
    noisy = [r | {"text": " ".join(r["text"].split()[:3])} for r in toy.records(400, seed=0)]
    corpus = xmtc.load_corpus(noisy)
    best = xmtc.fit(corpus, "pdsparse", monitor="P@3", threads=1)
    worst = xmtc.fit(corpus, "pdsparse", metrics=Hits, monitor="Hits@3", threads=1)
    same = xmtc.fit(corpus, "pdsparse", metrics={"M": Misses()}, monitor="M@3", threads=1)
    epochs = [tagger.recipe["training"]["best_epoch"] for tagger in (worst, best, same)]
    assert epochs[0] != epochs[1] == epochs[2]
    scores = xmtc.evaluate(best, corpus, [2], metrics=[Misses, OfLabel("bread")])
    assert scores["Misses@2"] == pytest.approx(2 * (1 - scores["P@2"]))
    assert scores["OfLabel@2"] != 0
    with pytest.raises(xmtc.XmtcError, match="two metrics are called Misses"):
        xmtc.evaluate(best, corpus, metrics=[Misses, Misses()])
    with pytest.raises(xmtc.XmtcError, match="Precision must be a subclass"):
        xmtc.evaluate(best, corpus, metrics=Precision(1))
    with pytest.raises(xmtc.XmtcError, match="returned nan"):
        xmtc.evaluate(best, corpus, metrics=Faulty("divides"))


def test_a_model_from_other_data_brings_its_own_labels_and_counts(corpus):
    tagger = xmtc.fit(corpus, "knn", threads=1)
    others = [record for record in toy.records(60, seed=5) if "tea" not in record["labels"]]
    other = xmtc.load_corpus(others, test=[{"text": "topic4word0 topic4word1", "labels": ["rice"]}])
    tea, [prediction] = corpus.label_names.index("tea"), tagger.predict(["topic4word0 topic4word1"])
    expected = prediction["scores"][0] * corpus.label_counts[tea] * corpus.label_weights[tea]
    assert xmtc.evaluate(tagger, other, metrics=OfLabel)["OfLabel@1"] == pytest.approx(expected)


def test_the_members_of_a_reranker_and_an_ensemble_validate_by_it(corpus, toy_files):
    whole = xmtc.load_corpus(toy_files / "train.jsonl", val_fraction=0)
    settings = {"members": {"sparse": {"model": "pdsparse"}}}
    for data, model in ((corpus, "reranker"), (whole, "ensemble")):
        tagger = xmtc.fit(data, model, settings, metrics=Misses, monitor="Misses@1", threads=1)
        assert xmtc.evaluate(tagger, data, metrics=Misses)["Misses@1"] < 0.2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["+metrics.custom.M=nowhere.M"], "cannot import nowhere.M .*PYTHONPATH"),
        (named("M", "Absent"), "cannot import .*has no attribute 'Absent'"),
        (["+metrics.custom.M=xmtc.metrics.Coverage"], "must be a subclass .* not a mean"),
        (["+metrics.custom.M=xmtc.metrics.DocumentMetric"], "cannot create .*by_document"),
        (["+metrics.custom.M.label=tea"], "metrics.custom.M must name its class"),
        ([f"+metrics.custom._target_={OURS}.Hits"], "must give each metric a name"),
        (named("M", "OfLabel", lable="x"), r"no setting metrics\.custom\.M\.lable.*M\.label"),
        (named("M", "Faulty"), "cannot create Faulty .*'fault'"),
        (named("ndcg", "Hits"), "nDCG is built in"),
        (named("_M", "Hits"), "must start with a letter"),
        ([*named("Hits"), "metrics.monitor=Hits"], "metrics.monitor .*Hits@5"),
        (named("M", "Faulty", fault="mean"), r"M@1 must return one number for each .* shape \(\)"),
        (named("M", "Faulty", fault="ranks"), r"shape \(8, 1\)"),
        (named("M", "Faulty", fault="divides"), "returned nan .* without a hit"),
        (named("M", "Faulty", fault="padding"), "returned -inf .* padded"),
        (named("M", "Faulty", fault="text"), "must return numbers"),
        (named("M", "Faulty", fault="none"), "must return numbers"),
        (named("M", "Faulty", fault="coverage"), "only a mean over documents"),
        (named("M", "Faulty", fault="writes"), r"read-only \(.*own_metrics\.py, line \d+\)"),
    ],
)
def test_a_mistake_is_refused_before_training(toy_job, monkeypatch, overrides, message):
    monkeypatch.setattr("xmtc.training.fitting.Fitting.fit", lambda *_: pytest.fail("it trains"))
    folder = run_here(*toy_job, "model=knn", *overrides)
    assert (folder.result["status"], folder.traceback.exists()) == ("failed", False)
    assert re.search(message, folder.result["reason"]), folder.result["reason"]


@pytest.mark.parametrize("name", ["a@5", "a/b", "a b", "a.b", "<b>", "=1+1", "", "x" * 41, 5])
def test_a_name_is_a_plain_word(corpus, name):
    with pytest.raises(xmtc.XmtcError, match="cannot be called"):
        xmtc.fit(corpus, "knn", metrics={name: Hits})


@pytest.mark.parametrize("model", [["model=pdsparse", "tune.trials=2"], NETWORK])
def test_a_metric_that_fails_in_training_costs_no_model(toy_job, model):
    metrics = [*named("M", "Faulty", fault="late"), *named("Misses"), "metrics.monitor=M@5"]
    folder = finished(*toy_job, *model, *metrics)
    result = folder.result
    assert ("M@5" in result["metrics"], "Misses@5" in result["metrics"]) == (False, True)
    [warning] = result["warnings"]
    assert warning.startswith("the metric M@1 raised KeyError: 'a bug' (")
    assert result["training"].get("epochs", 3) == 3
    assert (
        xmtc.Tagger.load(folder.path).predict(["topic4word0 topic4word1"])[0]["labels"][0] == "tea"
    )


def test_editing_the_metric_or_what_it_imports_makes_a_new_run(toy_job, write, monkeypatch):
    monkeypatch.syspath_prepend(write("code/factor.py", "FACTOR = 1\n").parent)
    write("code/mine.py", "from factor import FACTOR\n")
    job = [*toy_job, "model=knn", "+metrics.custom.M=mine.M"]
    names = [identity.run_name(compose(*job), True)]
    for file, source in {"mine": "import factor\n", "factor": "FACTOR = 2\n"}.items():
        write(f"code/{file}.py", source)
        names.append(identity.run_name(compose(*job), True))
    assert len(set(names)) == 3


def test_a_job_without_a_custom_metric_has_no_trace_of_the_setting(toy_job):
    config = compose(*toy_job, "model=popularity")
    keys = [used.key for used in used_values(JobSettings, config.values, config.uses)]
    assert [key for key in keys if key.startswith("metrics.")] == ["metrics.k", "metrics.monitor"]
    folder = finished(*toy_job, "model=popularity")
    assert not folder.result.keys() & {"custom_metrics", "outside_code"}
    assert np.load(folder.predictions).files == ["labels", "scores"]
